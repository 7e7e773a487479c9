/** From a throwing app on the real interpreter to its line, by the commands that a user runs. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { spawnCommand } from "../../cli/command.js";
import { startRig } from "../../gateway/rig.js";
import { temporaryFolder } from "../../support/espruino.js";
import { eventually } from "../../support/scratch.js";
import { describeOnConsole, startRealBoard, withModule } from "./real-board.js";
import { CONNECT, sideBySide } from "./rig.js";

const APPS = {
  tick: `${CONNECT}\n\nclock.every(500, () => {\n  throw new Error("no sensor");\n});`,
  top: `// It never connects.\nconst { pin } = require("Storage").readJSON("absent");`,
};

describeOnConsole("an app that throws", () => {
  sideBySide("is named with its line", {
    "by flash, by its row and by status": async () => {
      const folder = temporaryFolder({ "tick.js": APPS.tick, "top.js": APPS.top });
      const { gateway, dataDir, rows } = await startRig();
      const nodes = await Promise.all(
        Object.keys(APPS).map(async (id) => {
          const { cable } = await startRealBoard(withModule());
          return { id, device: cable.device, app: `${id}.js` };
        }),
      );
      const broker = `mqtt://127.0.0.1:${gateway.mqttPort}`;
      writeFileSync(join(folder, "bench.yaml"), JSON.stringify({ broker, nodes }));

      const flash = await spawnCommand(["flash", "--data", dataDir], folder);
      expect(flash.stderr).toMatch(/error: tick: The app threw .*tick.js:4:\d+: .*no sensor/);
      expect(flash.stderr).toMatch(/error: top: The app threw .*top.js:2:\d+: .*'pin'/);
      expect(flash.code).toBe(1);

      const throwing = { status: "synced", app: expect.any(String), diagnoses: ["throwing"] };
      await eventually(async () => expect(await rows()).toMatchObject([throwing, throwing]));
      const status = await spawnCommand(["status", "--url", gateway.dashboardUrl], folder);
      expect(status.stdout).toMatch(/^tick: \d+ uncaught .*tick.js:4:\d+: Error: no sensor$/m);
      expect(status.stdout).toMatch(/^top: 1 uncaught error, .*top.js:2:\d+: .*'pin'/m);
      expect(status.code).toBe(1);
    },
  });
});
