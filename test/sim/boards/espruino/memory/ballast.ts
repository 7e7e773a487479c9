/**
 * An app's peak on the real interpreter, with nothing of the simulator's in its pool. When the pool
 * is full, Espruino drops its console's history an item at a time. So the history is the ballast.
 */
import { issueCredentials } from "../../../../../gateway/data-folder/credentials.js";
import type { BuiltApp } from "../../../../../toolchain/app/espruino/app.js";
import { findProfile } from "../../../../../toolchain/boards/profiles.js";
import { boardSettings, moduleFiles } from "../../../../../toolchain/install/board-files.js";
import { SETTINGS_FILE, settingsFile } from "../../../../../toolchain/install/settings.js";
import { startRig } from "../../../../gateway/rig.js";
import { runEspruino, temporaryFolder } from "../../../../support/espruino.js";

const CONNECTED_MS = 5000;
/** Enough to start the app with. */
const FREE_MIN = 12;

/** It runs from Storage, where its text takes no variables. */
function loader(free: number, isConnected: boolean): string {
  return `var $own = process.memory().usage, $items = 0.5, $list = global["\\xff"].history = [];
    E.on("kill", function () { print("peak", $own, $items, $items - $list.indexOf(0)); });
    ${isConnected ? `setTimeout(quit, ${CONNECTED_MS});` : ""}
    $own = process.memory().usage - $own;
    for ($items = process.memory().free - ${free}; $list.length < $items; ) $list.push(0);
    $own = process.memory().total - $own;
    eval(require("Storage").read("app"));`;
}

export async function peakByBallast({ code, modules }: BuiltApp): Promise<number> {
  const isConnected = modules.length > 0;
  const files = [{ name: "app", text: code }];
  if (isConnected) {
    const { gateway, dataDir } = await startRig();
    const broker = `mqtt://127.0.0.1:${gateway.mqttPort}`;
    const choices = { id: "a", prefix: "driftlock", broker, ...issueCredentials(dataDir, "a") };
    const settings = settingsFile(boardSettings(findProfile("LINUX"), choices));
    files.push(...moduleFiles(modules, false), { name: SETTINGS_FILE, text: settings });
  }

  async function runWith(free: number) {
    const folder = temporaryFolder();
    const writes = [...files, { name: "loader", text: loader(free, isConnected) }].map(
      ({ name, text }) => `require("Storage").write("${name}", ${JSON.stringify(text)});`,
    );
    await runEspruino(writes.join("\n"), { folder });
    const lines = await runEspruino('eval(require("Storage").read("loader"))', { folder });
    const report = lines.find((line) => line.startsWith("peak "));
    if (!report || lines.some((line) => line.includes("Uncaught")))
      throw new Error(lines.join("\n"));
    const [room, items, left] = report.split(" ").slice(1).map(Number);
    return { peak: room - left, isTouched: left < items, beyondFree: room - items - free };
  }

  const { peak, beyondFree } = await runWith(FREE_MIN);
  if (isConnected) return peak;
  // Among ballast a typed array finds no stretch of its own, and takes more. So leave it room.
  let [tooFew, enough] = [Math.floor(0.7 * (peak - beyondFree)), peak - beyondFree];
  while (enough - tooFew > 4) {
    const free = (tooFew + enough) >> 1;
    if ((await runWith(free)).isTouched) tooFew = free;
    else enough = free;
  }
  return enough + beyondFree;
}
