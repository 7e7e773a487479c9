/** Runs one app, with the built module, on the real interpreter or on the emulated board. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { startInterpreter } from "../../../benchmarks/rig/interpreter.js";
import { type Rig, waitUntil, withRig } from "../../../benchmarks/rig/rig.js";
import type { Settings } from "../../../firmware/core/api.js";
import { buildApp } from "../../../toolchain/app/espruino/app.js";
import { installerScript } from "../../../toolchain/install/installer.js";
import { moduleFiles } from "../../../toolchain/install/board-files.js";
import { type BoardProfile, findProfile } from "../../../toolchain/boards/profiles.js";
import { SETTINGS_FILE, settingsFile } from "../../../toolchain/install/settings.js";
import { Board } from "../../../sim/boards/espruino/board.js";
import { LiveBackend } from "../../../sim/live/live-backend.js";
import { Random } from "../../../sim/physics/random.js";
import { resolveScenario } from "../../../sim/scenario/resolve.js";
import { startScriptedBroker } from "./scripted-broker.js";

const PROFILE = findProfile("LINUX");

/** Returns the board's console, which grows as it runs. */
export type Platform = (rig: Rig, appPath: string, settings: Settings) => Promise<string[]>;

export const realInterpreter: Platform = async (rig, appPath, settings) => {
  const files = [...moduleFiles([], false), { name: SETTINGS_FILE, text: settingsFile(settings) }];
  return startInterpreter(rig, installerScript(files, (await buildApp(appPath)).code)).lines;
};

export const emulated =
  (profile: BoardProfile): Platform =>
  async (rig, appPath, settings) => {
    const { nodes } = await resolveScenario({
      duration: "1h",
      nodes: [{ id: settings.id, board: profile.name, link: "ideal", app: appPath }],
    });
    const { hostname, port } = new URL(settings.broker);
    const lines: string[] = [];
    const random = Random.fromSeed(1);
    const backend = new LiveBackend({
      hardware: nodes[0],
      random,
      broker: { host: hostname, port: Number(port) },
      onWake: () => board.boot(),
      onLog: (text) => lines.push(text),
      onFailure: (text) => lines.push(`Uncaught ${text}`),
    });
    const options = { profile, settings, app: nodes[0].app, random: () => random.next() };
    const board: Board = new Board(options, backend);
    rig.defer(() => {
      board.powerOff();
      backend.close();
    });
    board.boot();
    return lines;
  };

export const emulatedBoard = emulated(PROFILE);

async function startCase(rig: Rig, platform: Platform, { prelude = "", app, settings }: Script) {
  const broker = await startScriptedBroker(rig);
  const appPath = join(rig.makeFolder(), "app.js");
  writeFileSync(appPath, `${prelude}\nvar clock = require("driftlock").connect();\n${app}`);
  const lines = await platform(rig, appPath, {
    id: "lamp",
    broker: `mqtt://127.0.0.1:${broker.port}`,
    prefix: "driftlock",
    rating: PROFILE.rating,
    intervalMs: 16_000,
    packetBytesMax: PROFILE.packetBytesMax,
    config: {},
    ...settings,
  });

  /** The console's lines that start so, once there are `count` of them. */
  async function printed(count: number, start = "") {
    const found = () => lines.filter((line) => line.startsWith(start));
    await waitUntil(
      () => found().length >= count,
      () => `Only ${found().length} of ${count} lines: ${lines.join(" / ")}`,
    );
    return found();
  }
  return { broker, printed };
}

interface Script {
  /** These two run before and after `var clock = require("driftlock").connect()`. */
  prelude?: string;
  app: string;
  settings?: Partial<Settings>;
}

export interface ClientCase extends Script {
  name: string;
  check(running: Awaited<ReturnType<typeof startCase>>): Promise<void>;
}

export function runCase(platform: Platform, { check, ...script }: ClientCase) {
  return withRig(async (rig) => check(await startCase(rig, platform, script)));
}
