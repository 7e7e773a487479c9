/** The order module as an app meets it: built, beside the clock, on a broker. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { reported, startInterpreter } from "../../../../benchmarks/rig/interpreter.js";
import { withRig } from "../../../../benchmarks/rig/rig.js";
import { REALISTIC_ID } from "../../../../benchmarks/rig/variables.js";
import { eventually, startRig } from "../../../gateway/rig.js";
import { runCommand, userProject } from "../../client/user-project.js";
import { describeOnEspruino } from "../../../support/espruino.js";
import { around, TestBoard } from "./rig.js";

const VARIABLES_MAX = 850;
const PEERS = 8;
const READINGS = 20;

describeOnEspruino("on the real interpreter, with the real gateway", () => {
  test(`with ${PEERS} peers heard, at most ${VARIABLES_MAX} variables are in use`, async () => {
    const { gateway, dataDir, login } = await startRig();
    // The budget is for no app, so the handler is a built-in and the probe is text.
    const folder = userProject({
      "app.js": `require("driftlock-order").attach(require("driftlock").connect())
        .subscribe("door", print);
        setInterval('print("used",process.memory().usage)', 50);`,
    });
    await runCommand(folder, [
      ...["build", "app.js", "--board", "LINUX", "--id", REALISTIC_ID, "--out", "out.js"],
      ...["--broker", `mqtt://127.0.0.1:${gateway.mqttPort}`, "--data", dataDir],
    ]);
    const { client, inbox } = await login("watcher");
    await client.subscribeAsync("driftlock/status/#");
    await withRig(async (rig) => {
      const board = startInterpreter(rig, readFileSync(join(folder, "out.js"), "utf8"));
      await eventually(() => expect(inbox.at(-1)?.text).toContain('"synced"'));
      for (let index = 1; index <= PEERS; index++) {
        const peer = new TestBoard(`greenhouse-vent-0${index}`);
        // Counts too large for Espruino to keep inside their names' variables.
        peer.files.set("driftlock.order0", "[1,5000000]");
        peer.boot();
        peer.bounds = around(gateway.nowMs(), 2, gateway.era);
        client.publish("door", peer.send("door", "heard").text);
      }
      await eventually(() =>
        expect(board.lines.filter((line) => line.startsWith("heard {"))).toHaveLength(PEERS),
      );
      const earlier = reported(board, "used").length;
      // The budget is for a board at rest. Bytes that wait in its socket take variables too.
      await eventually(() => {
        const readings = reported<number>(board, "used").slice(earlier).slice(-READINGS);
        expect(readings).toHaveLength(READINGS);
        expect(Math.max(...readings)).toBeLessThanOrEqual(VARIABLES_MAX);
        console.log(`Variables with ${PEERS} peers: ${Math.max(...readings)}`);
      });
      expect(board.lines.filter((line) => /refused|Uncaught/.test(line))).toEqual([]);
      expect(inbox.at(-1)?.text).toContain('"online":true');
    });
  });
});
