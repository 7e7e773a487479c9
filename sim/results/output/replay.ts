/** Tells the reader how to see a failure again. */
import { stringify } from "yaml";
import { distinctFailuresOf, type Shrunk } from "../failure.js";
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

/** The fewest faults that cause one kind of failure, in words. */
export interface Fewest {
  kind: string;
  summary: string;
  /** As a scenario would list them. */
  faults: string[];
  /** The command, unless every fault is needed. */
  replay?: string;
}

export function describeShrunk(given: Given, full: RunResult, shrunk: Shrunk): Fewest {
  const {
    result,
    failure: { kind },
  } = shrunk;
  const faults = result.faults.map((fault) => stringify(fault, FLOW_STYLE).trimEnd());
  if (faults.length === full.faults.length)
    return { kind, summary: "It needs every fault:", faults };
  const faultNumbers = shrunk.faultNumbers.map((each) => given.faultNumbers?.[each - 1] ?? each);
  const summary =
    faults.length === 0
      ? "It needs no fault:"
      : `It needs only ${faults.length} of the ${counted(full.faults.length, "fault")}:`;
  return { kind, summary, faults, replay: replayCommand({ ...given, faultNumbers }, result.seed) };
}

export function formatFewest({ summary, faults, replay }: Fewest, shrunk: Shrunk): string {
  // As the replay will print it.
  const failure =
    distinctFailuresOf(shrunk.result).find(
      ({ kind, nodes }) => kind === shrunk.failure.kind && nodes.includes(shrunk.failure.nodes[0]),
    ) ?? shrunk.failure;
  const rest = replay === undefined ? [] : [`  ${failure.text}`, `Replay that: ${replay}`];
  return [summary, ...faults.map((fault) => `  - ${fault}`), ...rest].join("\n");
}

const FLOW_STYLE = { collectionStyle: "flow", lineWidth: 0 } as const;

function shellWord(text: string): string {
  return /^[\w./:@+-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
