/** The `driftlock` command, in this process or as a user starts it. */
import { execFile } from "node:child_process";
import { format } from "node:util";
import { vi } from "vitest";
import { runProgram } from "../../cli/program.js";
import { packagePath } from "../../toolchain/package-path.js";
// It keeps the folder that it was loaded in, which must outlast every test.
import "esbuild";

export const CLI = packagePath("dist", "cli", "main.js");

export interface Outcome {
  /** The exit code, or the signal that ended it. */
  code: number | string;
  stdout: string;
  stderr: string;
}

/** Node in a process of its own, which gives its outcome however it ends. */
export function startNode(words: string[], cwd: string, env: NodeJS.ProcessEnv = {}) {
  let child: ReturnType<typeof execFile>;
  const ended = new Promise<Outcome>((resolve) => {
    const options = { cwd, env: { ...process.env, ...env } };
    child = execFile(process.execPath, words, options, (error, stdout, stderr) =>
      resolve({ code: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    );
  });
  return { child, ended };
}

/** The built command. Use it for what only a process shows: its signals, and that it ends. */
export const spawnCommand = (words: string[], cwd: string, env?: NodeJS.ProcessEnv) =>
  startNode([CLI, ...words], cwd, env).ended;

/** It borrows this process's folder, environment and output, so run one at a time. */
export async function runInProcess(words: string[], cwd: string, env: NodeJS.ProcessEnv = {}) {
  const outcome: Outcome = { code: 0, stdout: "", stderr: "" };
  const spies = (
    [
      ["stdout", "log"],
      ["stderr", "error"],
    ] as const
  ).flatMap(([stream, method]) => [
    vi.spyOn(console, method).mockImplementation((...values) => {
      outcome[stream] += `${format(...values)}\n`;
    }),
    vi.spyOn(process[stream], "write").mockImplementation((text, done) => {
      outcome[stream] += text;
      if (typeof done === "function") done();
      return true;
    }),
  ]);
  const ownFolder = process.cwd();
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  process.chdir(cwd);
  try {
    await runProgram(words);
    return { ...outcome, code: process.exitCode ?? 0 };
  } finally {
    process.exitCode = undefined;
    process.chdir(ownFolder);
    vi.unstubAllEnvs();
    for (const spy of spies) spy.mockRestore();
  }
}
