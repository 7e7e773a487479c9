/** `driftlock build`: one script that installs driftlock on a board and runs an app. */
import {
  closeSync,
  existsSync,
  fchmodSync,
  fstatSync,
  openSync,
  realpathSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import type { Command } from "commander";
import type { Settings } from "../firmware/core/api.js";
import { NODEMCU_BOARD } from "../firmware/toolchain/bench/types.js";
import { boardSettings, isThisMachine, moduleFiles } from "../firmware/toolchain/board-files.js";
import { parseBrokerUrl } from "../firmware/toolchain/broker-url.js";
import { InputError } from "../firmware/toolchain/input-error.js";
import { BOARD_PROFILES, type BoardProfile, findProfile } from "../firmware/toolchain/profiles.js";
import { SETTINGS_FILE, settingsFile } from "../firmware/toolchain/settings.js";
import { formatSizes } from "../firmware/toolchain/sizes.js";
import { parseBoardId, parseNonEmpty } from "./options.js";
import { loginFor } from "./passwords.js";
import { peerSettingsFor } from "./peer-options.js";
import { addSettingOptions, type SettingOptions } from "./setting-options.js";

interface BuildOptions extends SettingOptions {
  board: BoardProfile;
  id: string;
  broker: string;
  out: string;
}

const OWNER_ONLY = 0o600;

/** An ESP32's. The larger the variable, the fewer an app's arrays take. */
const VARIABLE_BYTES_MAX = 14;

export function defineBuild(command: Command): void {
  const boards = BOARD_PROFILES.map((profile) => profile.name).join(", ");
  command
    .argument("<app>", "a JavaScript or TypeScript file; for NODEMCU_LUA, Lua or TypeScript")
    .requiredOption("--board <name>", boards, findProfile)
    .requiredOption("--id <id>", "the board's id", parseBoardId)
    .requiredOption("--broker <url>", "mqtt://HOST:PORT, as the board reaches it", parseBrokerUrl)
    .requiredOption("--out <file>", "the script, or Lua's folder; it holds secrets", parseNonEmpty)
    .action(build);
  addSettingOptions(command);
}

async function buildFolder(appPath: string, options: BuildOptions): Promise<void> {
  const { buildLuaApp } = await import("../firmware/toolchain/lua/app.js");
  const { lfsAdvice, luaFolder } = await import("../firmware/toolchain/lua/folder.js");
  const { checkFolder, writeFolder } = await import("../firmware/toolchain/lua/write-folder.js");
  if (peerSettingsFor(options, [])) throw new InputError(`${NODEMCU_BOARD} needs a gateway.`);
  checkFolder(options.out, appPath);
  const app = await buildLuaApp(appPath);
  console.log(formatSizes(writeFolder(options.out, luaFolder(app, settingsFor(options, true)))));
  console.error(`Wrote ${options.out}. It holds the board's passwords: keep it private.`);
  for (const warning of [...warningsFor(options), lfsAdvice(app)]) {
    if (warning) console.error(`warning: ${warning}`);
  }
}

async function build(appPath: string, options: BuildOptions): Promise<void> {
  if (options.board.name === NODEMCU_BOARD) return buildFolder(appPath, options);
  checkOptions(appPath, options);
  // The compilers are slow to load, and neither --help nor a refusal should wait for them.
  const { buildApp } = await import("../firmware/toolchain/app.js");
  const { installerScript } = await import("../firmware/toolchain/installer.js");

  const app = await buildApp(appPath);
  const peer = peerSettingsFor(options, app.modules);
  const files = [
    ...moduleFiles(app.modules, peer !== undefined),
    { name: SETTINGS_FILE, text: settingsFile({ ...settingsFor(options, !peer), ...peer }) },
  ];
  writePrivately(options.out, installerScript(files, app.code));

  const sizes = files.map(({ text, ...file }) => ({ ...file, bytes: text.length }));
  const storedBytes = sizes.reduce((sum, size) => sum + size.bytes, 0);
  console.log(
    formatSizes([
      ...sizes,
      { name: "Storage in all", bytes: storedBytes, bytesMax: options.board.storageBytes },
      { name: "app, in RAM", bytes: app.code.length },
    ]),
  );
  console.error(`Wrote ${options.out}. It holds the board's passwords: keep it private.`);
  for (const warning of warningsFor(options)) console.error(`warning: ${warning}`);
  const { variablesNeeded } = await import("../firmware/toolchain/flash/espruino/memory.js");
  const { name, variables } = options.board;
  const names = files.map((file) => file.name);
  const needed = variablesNeeded(names, app.code, VARIABLE_BYTES_MAX);
  if (needed > variables) {
    console.error(
      `warning: the app needs about ${needed} variables, and ${name} has ${variables}.`,
    );
  }
}

function checkOptions(appPath: string, { board, ssid, out }: BuildOptions): void {
  if (ssid !== undefined && board.wifi === "none") {
    throw new InputError(`${board.name} has no Wi-Fi of its own. Leave out --ssid.`);
  }
  if (!existsSync(dirname(out))) throw new InputError(`--out: no folder "${dirname(out)}".`);
  if (!existsSync(out)) return;
  if (statSync(out).isDirectory()) throw new InputError(`--out: "${out}" is a folder.`);
  if (existsSync(appPath) && realpathSync(appPath) === realpathSync(out)) {
    throw new InputError(`--out would overwrite the app, "${appPath}".`);
  }
}

function settingsFor(options: BuildOptions, hasGateway: boolean): Settings {
  const { board, id, broker, prefix, ssid, tolerancePpm, stabilityPpm } = options;
  return boardSettings(board, {
    id,
    broker,
    ...loginFor(options, id, hasGateway),
    prefix,
    ...(ssid !== undefined && { ssid, wifiPassword: process.env.DRIFTLOCK_WIFI_PASSWORD }),
    rating: { tolerancePpm, stabilityPpm },
    intervalMs: options.interval,
  });
}

function warningsFor({ board, broker, ssid, username }: BuildOptions): string[] {
  const warnings = [];
  if (ssid !== undefined && !process.env.DRIFTLOCK_WIFI_PASSWORD) {
    warnings.push(`DRIFTLOCK_WIFI_PASSWORD is not set, so "${ssid}" must be an open network.`);
  }
  if (username !== undefined && !process.env.DRIFTLOCK_MQTT_PASSWORD) {
    warnings.push(`DRIFTLOCK_MQTT_PASSWORD is not set, so "${username}" has no password.`);
  }
  if (board.name !== "LINUX" && isThisMachine(broker)) {
    warnings.push(`A board cannot reach ${broker}. Give the gateway's address on the network.`);
  }
  return warnings;
}

/** A file that exists already keeps its mode, so that is changed before the secrets go in. */
function writePrivately(path: string, text: string): void {
  const file = openSync(path, "w", OWNER_ONLY);
  if (fstatSync(file).isFile()) fchmodSync(file, OWNER_ONLY);
  writeFileSync(file, text);
  closeSync(file);
}
