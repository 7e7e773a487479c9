import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../gateway/rig.js";
import { runInProcess } from "./command.js";

const BENCH = `broker: mqtt://127.0.0.1:1
nodes: [{ id: lamp, device: /dev/driftlock-absent, board: LINUX, app: app.js }]
`;
const BUILD = "build app.js --board LINUX --id lamp --broker mqtt://127.0.0.1:1 --out out.js";

test("an app whose topic Mosquitto would drop is refused, until the ACL is made again", async () => {
  const folder = scratchFolder();
  const run = (line: string) => runInProcess([...line.split(" "), "--data", "data"], folder);
  const publishOn = (topic: string) =>
    writeFileSync(join(folder, "app.js"), `require("driftlock").connect().publish("${topic}", 1);`);
  writeFileSync(join(folder, "bench.yaml"), BENCH);
  publishOn("lamps/on");
  expect((await run("credentials --mosquitto bench.yaml")).code).toBe(0);

  publishOn("alarm/fire");
  for (const command of ["flash bench.yaml", "update bench.yaml", BUILD]) {
    const { code, stderr } = await run(command);
    expect([code, stderr]).toEqual([2, expect.stringContaining("does not grant alarm/#")]);
  }

  publishOn('" + Math.random() + "');
  expect((await run("flash bench.yaml --no-wait")).stderr).toMatch(
    /cannot tell.*drops all but lamps/,
  );

  publishOn("alarm/fire");
  for (const grant of ["", " --topics alarm/fire", " --unshared"]) {
    expect((await run(`credentials --mosquitto bench.yaml${grant}`)).code).toBe(0);
    expect((await run("flash bench.yaml --no-wait")).stderr).toContain("driftlock-absent");
  }
});
