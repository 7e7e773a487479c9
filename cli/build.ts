/** `driftlock build`: one script that installs driftlock on a board and runs an app. */
import { join } from "node:path";
import type { Command } from "commander";
import type { Settings } from "../firmware/core/api.js";
import { NODEMCU_BOARD } from "../toolchain/bench/types.js";
import { boardSettings, chipFiles, moduleFiles } from "../toolchain/install/board-files.js";
import { findBoardBroker } from "../toolchain/bench/board-broker.js";
import { InputError } from "../input/input-error.js";
import { hasOpenUpdater } from "../toolchain/install/console-guard.js";
import { COMPACT_EARLY, compactsEarly } from "../toolchain/install/early-compaction.js";
import { lfsAdvice, luaFolder } from "../toolchain/install/lua-folder.js";
import { checkFolder, writeFolder } from "../toolchain/install/write-folder.js";
import { BOARD_NAMES, type BoardProfile, findProfile } from "../toolchain/boards/profiles.js";
import { layoutOf } from "../toolchain/boards/variables.js";
import { SETTINGS_FILE, settingsFile } from "../toolchain/install/settings.js";
import { callsSntp, SNTP_HARM } from "../toolchain/install/sntp.js";
import { formatSizes, type Size } from "../toolchain/install/sizes.js";
import { checkScriptPath, writeScript } from "../toolchain/install/write-script.js";
import { checkGrants } from "./granted-topics.js";
import { parseBoardId, parseNonEmpty } from "./options.js";
import { CONSOLE_PASSWORD_NAME } from "../gateway/data-folder/names.js";
import { consolePasswordFor, loginFor, refuseGatewayLogin } from "./passwords.js";
import { peerSettingsFor } from "./peer-options.js";
import { addSettingOptions, type SettingOptions } from "./setting-options.js";

interface BuildOptions extends SettingOptions {
  board: BoardProfile;
  id: string;
  out: string;
}

interface Built {
  sizes: Size[];
  warning: string | undefined;
}

export function defineBuild(command: Command): void {
  command
    .argument("<app>", "a JavaScript or TypeScript file; for NODEMCU_LUA, Lua or TypeScript")
    .requiredOption("--board <name>", BOARD_NAMES.join(", "), findProfile)
    .requiredOption("--id <id>", "the board's id", parseBoardId)
    .requiredOption("--out <file>", "the script, or Lua's folder; it holds secrets", parseNonEmpty)
    .action(build);
  addSettingOptions(command);
}

/** The compilers are slow to load, so each is imported only once the options have been checked. */
async function build(appPath: string, options: BuildOptions): Promise<void> {
  const write = options.board.name === NODEMCU_BOARD ? buildFolder : buildScript;
  const { broker, note } = (await findBoardBroker(options.broker))(options.board);
  const { id, prefix, data, board } = options;
  const node = { id, device: "", app: appPath, board: board.name, config: {} };
  await checkGrants(data, { broker: options.broker, prefix, nodes: [node] });
  const { sizes, warning } = await write(appPath, { ...options, broker });
  console.log(formatSizes(sizes));
  if (note) console.error(note);
  console.error(`Wrote ${options.out}. It holds the board's passwords: keep it private.`);
  for (const text of [...warningsFor(options), warning]) {
    if (text) console.error(`warning: ${text}`);
  }
}

async function buildFolder(appPath: string, options: BuildOptions): Promise<Built> {
  if (peerSettingsFor(options, [])) throw new InputError(`${NODEMCU_BOARD} needs a gateway.`);
  checkFolder(options.out, appPath);
  const { buildLuaApp } = await import("../toolchain/app/lua/app.js");

  const app = await buildLuaApp(appPath);
  const sizes = writeFolder(options.out, luaFolder(app, settingsFor(options, true)));
  return { sizes, warning: lfsAdvice(app) };
}

async function buildScript(appPath: string, options: BuildOptions): Promise<Built> {
  const { board, ssid, out } = options;
  if (ssid !== undefined && board.wifi === "none") {
    throw new InputError(`${board.name} has no Wi-Fi of its own. Leave out --ssid.`);
  }
  checkScriptPath(out, appPath);
  const { buildApp } = await import("../toolchain/app/espruino/app.js");
  const { installerScript } = await import("../toolchain/install/installer.js");
  const { variablesNeeded } = await import("../toolchain/install/memory.js");

  const app = await buildApp(appPath);
  if (board.wifi === "esp" && callsSntp(app.code)) {
    throw new InputError(`The app ${SNTP_HARM} Remove the call.`);
  }
  const peer = peerSettingsFor(options, app.modules);
  const files = [
    ...moduleFiles(app.modules, peer !== undefined),
    ...chipFiles(board),
    { name: SETTINGS_FILE, text: settingsFile({ ...settingsFor(options, !peer), ...peer }) },
  ];
  const guarding =
    board.wifi === "esp"
      ? {
          password: consolePasswordFor(options.data)(),
          closesAccessPoint: hasOpenUpdater(board) && ssid !== undefined,
        }
      : undefined;
  const code = compactsEarly(board) ? `${COMPACT_EARLY};${app.code}` : app.code;
  writeScript(out, installerScript(files, code, guarding));
  if (guarding) {
    console.error(
      `If the board has Bluetooth on, or you paste over telnet, the script locks its console with ${process.env.DRIFTLOCK_CONSOLE_PASSWORD ? "DRIFTLOCK_CONSOLE_PASSWORD" : `the password in ${join(options.data, CONSOLE_PASSWORD_NAME)}`}.`,
    );
  }

  const stored = files.map(({ text, ...file }) => ({ ...file, bytes: text.length }));
  const storedBytes = stored.reduce((sum, size) => sum + size.bytes, 0);
  const needed = variablesNeeded(files, app.code, layoutOf(board.variables));
  return {
    sizes: [
      ...stored,
      { name: "Storage in all", bytes: storedBytes, bytesMax: board.storageBytes },
      { name: "app, in RAM", bytes: app.code.length },
    ],
    warning:
      needed > board.variables
        ? `the app needs about ${needed} variables, and ${board.name} has ${board.variables}.`
        : undefined,
  };
}

function settingsFor(options: BuildOptions, hasGateway: boolean): Settings {
  const { board, id, broker, prefix, ssid, tolerancePpm, stabilityPpm } = options;
  refuseGatewayLogin([id], prefix);
  return boardSettings(board, {
    id,
    broker,
    ...loginFor(options, id, hasGateway),
    prefix,
    ...(ssid !== undefined && { ssid, wifiPassword: process.env.DRIFTLOCK_WIFI_PASSWORD }),
    rating: { tolerancePpm, stabilityPpm },
    intervalMs: options.interval,
    zone: options.timezone,
  });
}

function warningsFor({ ssid, username }: BuildOptions): string[] {
  const warnings = [];
  if (ssid !== undefined && !process.env.DRIFTLOCK_WIFI_PASSWORD) {
    warnings.push(`DRIFTLOCK_WIFI_PASSWORD is not set, so "${ssid}" must be an open network.`);
  }
  if (username !== undefined && !process.env.DRIFTLOCK_MQTT_PASSWORD) {
    warnings.push(`DRIFTLOCK_MQTT_PASSWORD is not set, so "${username}" has no password.`);
  }
  return warnings;
}
