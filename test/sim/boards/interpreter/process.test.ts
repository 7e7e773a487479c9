import { chmodSync, readdirSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { simulate } from "../../../../sim/index.js";
import { CLI, runInProcess, spawnCommand, startNode } from "../../../cli/command.js";
import { describeOnEspruino, temporaryFolder } from "../../../support/espruino.js";
import { eventually } from "../../../support/scratch.js";
import { interpreter } from "./engines.js";

test.each([
  ["missing", "does not exist"],
  ["text", "is not executable"],
  ["other", "is not Espruino"],
  ["old", "is Espruino 2v10"],
])("--interpreter %s is refused in one line", async (name, cause) => {
  const folder = temporaryFolder({
    text: "",
    other: "#!/bin/sh\necho hello",
    old: "#!/bin/sh\necho espruino.com 2v10",
  });
  for (const program of ["other", "old"]) chmodSync(join(folder, program), 0o755);
  const { code, stdout, stderr } = await runInProcess(
    ["sim", "quiet", "--interpreter", name],
    folder,
  );
  expect([code, stdout]).toEqual([2, ""]);
  expect(stderr).toMatch(
    new RegExp(`^.*"${name}" ${cause}\\..* https://github.com/espruino/Espruino\n$`),
  );
  await expect(simulate("quiet", { interpreter: join(folder, name) })).rejects.toThrow(cause);
});

/** The programs that run in a folder under this one. */
function programsIn(folder: string) {
  return readdirSync("/proc").flatMap((pid) => {
    try {
      return readlinkSync(`/proc/${pid}/cwd`).startsWith(folder)
        ? readlinkSync(`/proc/${pid}/exe`)
        : [];
    } catch {
      return [];
    }
  });
}

const scenario = (code: string, more = "") =>
  temporaryFolder({
    "app.js": code,
    "scenario.yaml": `duration: 5s\nnodes: [{ id: a, board: ESP32C3, app: app.js }]\n${more}`,
  });

describeOnEspruino("the interpreter's processes", () => {
  test.each(["SIGINT", "SIGKILL"] as const)(
    "leave nothing after %s, even in a loop",
    async (signal) => {
      const TMPDIR = temporaryFolder();
      const words = [CLI, "sim", "--interpreter", interpreter];
      const { child, ended } = startNode(words, scenario('eval("for(;;);")'), { TMPDIR });
      await eventually(() => expect(programsIn(TMPDIR).join()).toContain("espruino"));
      child.kill(signal);
      await ended;
      await eventually(() => expect([...programsIn(TMPDIR), ...readdirSync(TMPDIR)]).toEqual([]));
    },
  );

  test("serve many seeds and a shrink, whose replay keeps the option", async () => {
    const TMPDIR = temporaryFolder();
    const code =
      'if (require("Storage").read("x")) throw "again"; require("Storage").write("x", "1");';
    const faults = "faults: [{ at: 1s, kind: outage, for: 1s }, { at: 3s, kind: reboot }]";
    const words = ["sim", "--interpreter", interpreter, "--seeds", "2", "--jobs", "2"];
    const outcome = await spawnCommand(words, scenario(code, faults), { TMPDIR });
    expect(outcome.code).toBe(1);
    expect(outcome.stdout).toContain(`--seed 1 --faults 2 --interpreter ${interpreter}\n`);
    expect([...programsIn(TMPDIR), ...readdirSync(TMPDIR)]).toEqual([]);
  });
});
