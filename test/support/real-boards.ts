import { readFileSync } from "node:fs";
import { join } from "node:path";
import { startRig } from "../gateway/rig.js";
import { runCommand, userProject } from "../firmware/client/user-project.js";

/** Starts a gateway on loopback, and gives the output of `driftlock build` for each id. */
export async function buildForGateway(app: string, ids: string[]) {
  const { gateway, dataDir } = await startRig();
  const folder = userProject({ "app.js": app });
  const scripts: string[] = [];
  for (const id of ids) {
    await runCommand(folder, [
      ...["build", "app.js", "--board", "LINUX", "--id", id, "--out", "out.js"],
      ...["--broker", `mqtt://127.0.0.1:${gateway.mqttPort}`, "--data", dataDir],
    ]);
    scripts.push(readFileSync(join(folder, "out.js"), "utf8"));
  }
  return scripts;
}
