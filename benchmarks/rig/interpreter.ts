/** The real interpreter: Espruino's Linux target, given by ESPRUINO_BIN. */
import { spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { stripVTControlCharacters } from "node:util";
import type { Rig } from "./rig.js";

export interface Interpreter {
  /** What it has printed since its banner, a character for each byte. */
  lines: string[];
  /** `performance.now()` before the process existed, and at its first line. */
  started: { fromMs: number; untilMs: number };
  stop(): Promise<void>;
}

const BANNER_END = "end of banner";
const CTRL_D = "\x04";
const EXIT_WAIT_MS = 5000;

/** Runs `script` as a file, with Storage empty. */
export function startInterpreter(
  rig: Rig,
  script: string,
  env: NodeJS.ProcessEnv = {},
): Interpreter {
  const binary = process.env.ESPRUINO_BIN;
  if (!binary) throw new Error("Set ESPRUINO_BIN to Espruino's Linux build.");
  const cwd = rig.makeFolder();
  writeFileSync(join(cwd, "script.js"), `print("${BANNER_END}");\n${script}`);
  const started = { fromMs: performance.now(), untilMs: Infinity };
  const child = spawn(resolve(binary), ["script.js"], { cwd, env: { ...process.env, ...env } });
  const ended = new Promise((done) => child.on("close", done));
  const lines: string[] = [];
  for (const stream of [child, child.stdin]) stream.on("error", (error) => lines.push(`${error}`));

  createInterface(child.stderr).on("line", (line) => {
    if (!line.startsWith("espruino: ")) lines.push(line);
  });
  const output = createInterface(child.stdout.setEncoding("latin1"));
  output.on("line", (printed) => {
    const line = stripVTControlCharacters(printed).replace(/^>+/, "");
    if (line.endsWith(BANNER_END)) started.untilMs = performance.now();
    else if (started.untilMs < Infinity && line !== "") lines.push(line);
  });

  async function stop(): Promise<void> {
    // The last line may be cut short.
    output.removeAllListeners("line");
    // It ignores SIGTERM, and SIGKILL would leave libfaketime's shared memory behind.
    if (child.stdin.writable) child.stdin.end(CTRL_D);
    const deadline = setTimeout(() => child.kill("SIGKILL"), EXIT_WAIT_MS);
    await ended;
    clearTimeout(deadline);
  }
  rig.defer(stop);
  return { lines, started, stop };
}

/** The values of the lines that read `TAG <JSON>`. */
export function reported<Value>({ lines }: Pick<Interpreter, "lines">, tag: string): Value[] {
  return lines
    .filter((line) => line.startsWith(`${tag} `))
    .map((line) => JSON.parse(line.slice(tag.length)) as Value);
}
