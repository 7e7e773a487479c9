import { spawn } from "node:child_process";
import { once } from "node:events";
import { onTestFinished } from "vitest";
import { packagePath } from "../../../toolchain/package-path.js";
import { scratchFolder } from "../../support/scratch.js";

export { PATIENTLY, scratchFolder } from "../../support/scratch.js";

/** Runs the built `driftlock demo` on free ports, with a temporary folder of its own. */
export function runDemo(...args: string[]) {
  const temporaryDir = scratchFolder();
  const command = [packagePath("dist/cli/main.js"), "demo", "--port", "0", "--http", "0", ...args];
  const child = spawn(process.execPath, command, { env: { ...process.env, TMPDIR: temporaryDir } });
  const exitCode = once(child, "close").then(([code]) => code);
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].on("data", (chunk) => (output[name] += chunk));
  }
  const firstOutput = once(child.stdout, "data");
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await exitCode;
  });

  return {
    temporaryDir,
    output,
    exitCode,
    async url() {
      await Promise.race([firstOutput, exitCode]);
      const url = /http:\S+/.exec(output.stdout)?.[0];
      if (url === undefined) throw new Error(`The demo gave no address: ${output.stderr}`);
      return url;
    },
    interrupt() {
      child.kill("SIGINT");
      return exitCode;
    },
  };
}
