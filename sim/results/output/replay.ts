/** Tells the reader how to see a failure again. */
import { stringify } from "yaml";
import type { Shrunk } from "../failure.js";
import type { RunResult } from "../result.js";
import { counted } from "./table.js";

/** A scenario as the command line gave it. */
export interface Given {
  name: string;
  /** From `--faults`. */
  faultNumbers?: number[];
  interpreter?: string;
}

/** For a POSIX shell in the same folder. */
export function replayCommand({ name, faultNumbers, interpreter }: Given, seed: number): string {
  const word = shellWord(name.startsWith("-") ? `./${name}` : name);
  const faults = faultNumbers ? ` --faults ${faultNumbers.join(",") || "none"}` : "";
  const engine = interpreter ? ` --interpreter ${shellWord(interpreter)}` : "";
  return `npx driftlock sim ${word} --seed ${seed}${faults}${engine}`;
}

export function formatShrunk(given: Given, full: RunResult, shrunk: Shrunk): string {
  const { faults, seed } = shrunk.result;
  const faultNumbers = shrunk.faultNumbers.map((each) => given.faultNumbers?.[each - 1] ?? each);
  const entries = faults.map((fault) => `  - ${stringify(fault, FLOW_STYLE).trimEnd()}`);
  if (faults.length === full.faults.length) return ["It needs every fault:", ...entries].join("\n");
  return [
    faults.length === 0
      ? "It needs no fault:"
      : `It needs only ${faults.length} of the ${counted(full.faults.length, "fault")}:`,
    ...entries,
    `  ${shrunk.failure.text}`,
    `Replay that: ${replayCommand({ ...given, faultNumbers }, seed)}`,
  ].join("\n");
}

const FLOW_STYLE = { collectionStyle: "flow", lineWidth: 0 } as const;

function shellWord(text: string): string {
  return /^[\w./:@+-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
