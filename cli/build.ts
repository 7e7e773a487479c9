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
import { type Command, InvalidArgumentError } from "commander";
import type { Settings } from "../firmware/core/api.js";
import { DEFAULT_INTERVAL_MS } from "../firmware/core/wire.js";
import { parseBrokerUrl } from "../firmware/toolchain/broker-url.js";
import { InputError } from "../firmware/toolchain/input-error.js";
import { loadModule, withDependencies } from "../firmware/toolchain/modules.js";
import { PEER_FORWARDER, PEER_MODULE } from "../firmware/toolchain/peer-mode.js";
import { BOARD_PROFILES, type BoardProfile, findProfile } from "../firmware/toolchain/profiles.js";
import { SETTINGS_FILE, settingsFile } from "../firmware/toolchain/settings.js";
import { formatSizes } from "../firmware/toolchain/sizes.js";
import { issueCredentials } from "../gateway/credentials.js";
import { parseDuration } from "../sim/scenario/duration.js";
import { dataOption, parseBoardId, parseNonEmpty, prefixOption } from "./options.js";
import { addPeerOptions, type PeerOptions, peerSettingsFor } from "./peer-options.js";

interface BuildOptions extends PeerOptions {
  board: BoardProfile;
  id: string;
  broker: string;
  out: string;
  ssid?: string;
  username?: string;
  interval?: number;
  tolerancePpm?: number;
  stabilityPpm?: number;
  data: string;
  prefix: string;
}

const OWNER_ONLY = 0o600;
const SSID_BYTES_MAX = 32;
const INTERVAL_MS_MIN = 100;
const INTERVAL_MS_MAX = 600_000;
const RATING_PPM_MAX = 500_000;
const THIS_MACHINE = /^mqtt:\/\/(localhost|127\.[\d.]+|0\.0\.0\.0):/;

export function addBuildCommand(program: Command): void {
  const boards = BOARD_PROFILES.map((profile) => profile.name).join(", ");
  const command = program
    .command("build")
    .description("write one script that installs driftlock on a board and runs an app")
    .argument("<app>", "a JavaScript or TypeScript file")
    .requiredOption("--board <name>", boards, findProfile)
    .requiredOption("--id <id>", "the board's id", parseBoardId)
    .requiredOption("--broker <url>", "mqtt://HOST:PORT, as the board reaches it", parseBrokerUrl)
    .requiredOption("--out <file>", "where to write the script, which holds secrets", parseNonEmpty)
    .option("--ssid <name>", "join this Wi-Fi network, with DRIFTLOCK_WIFI_PASSWORD", parseSsid)
    .option(
      "--username <name>",
      "for an outside broker, with DRIFTLOCK_MQTT_PASSWORD",
      parseNonEmpty,
    )
    .option(
      "--interval <duration>",
      "mean time between sync requests (default: 16s)",
      parseInterval,
    )
    .option("--tolerance-ppm <ppm>", "the most that the rate differs from nominal", parsePpm)
    .option("--stability-ppm <ppm>", "the most that the rate differs between two moments", parsePpm)
    .addOption(dataOption())
    .addOption(prefixOption())
    .action(build);
  addPeerOptions(command);
}

async function build(appPath: string, options: BuildOptions): Promise<void> {
  checkOptions(appPath, options);
  // The compilers are slow to load, and no other command should wait for them.
  const { buildApp } = await import("../firmware/toolchain/app.js");
  const { installerScript } = await import("../firmware/toolchain/installer.js");

  const app = await buildApp(appPath);
  const peer = peerSettingsFor(options, app.modules);
  const clockModules = peer ? ["driftlock", PEER_MODULE] : ["driftlock"];
  const files = [
    ...withDependencies([...clockModules, ...app.modules]).map(({ name, bytesMax }) => ({
      name,
      text: peer && name === "driftlock" ? PEER_FORWARDER : loadModule(name),
      bytesMax,
    })),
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
  const { board, id, broker, prefix, ssid, username } = options;
  const login =
    username === undefined
      ? hasGateway && issueCredentials(options.data, id)
      : { username, password: process.env.DRIFTLOCK_MQTT_PASSWORD };
  return {
    id,
    broker,
    ...login,
    prefix,
    ...(ssid !== undefined && { ssid, wifiPassword: process.env.DRIFTLOCK_WIFI_PASSWORD }),
    rating: {
      tolerancePpm: options.tolerancePpm ?? board.rating.tolerancePpm,
      stabilityPpm: options.stabilityPpm ?? board.rating.stabilityPpm,
    },
    resolutionMs: board.resolutionUs / 1000,
    intervalMs: options.interval ?? DEFAULT_INTERVAL_MS,
    packetBytesMax: board.packetBytesMax,
    config: {},
  };
}

function warningsFor({ board, broker, ssid, username }: BuildOptions): string[] {
  const warnings = [];
  if (ssid !== undefined && !process.env.DRIFTLOCK_WIFI_PASSWORD) {
    warnings.push(`DRIFTLOCK_WIFI_PASSWORD is not set, so "${ssid}" must be an open network.`);
  }
  if (username !== undefined && !process.env.DRIFTLOCK_MQTT_PASSWORD) {
    warnings.push(`DRIFTLOCK_MQTT_PASSWORD is not set, so "${username}" has no password.`);
  }
  if (board.name !== "LINUX" && THIS_MACHINE.test(broker)) {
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

function parseSsid(text: string): string {
  if (Buffer.byteLength(parseNonEmpty(text)) > SSID_BYTES_MAX) {
    throw new InvalidArgumentError(`An SSID is at most ${SSID_BYTES_MAX} bytes.`);
  }
  return text;
}

function parseInterval(text: string): number {
  const intervalMs = parseDuration(text);
  if (intervalMs < INTERVAL_MS_MIN || intervalMs > INTERVAL_MS_MAX) {
    throw new InvalidArgumentError("The interval is 100ms to 10min.");
  }
  return intervalMs;
}

function parsePpm(text: string): number {
  const ppm = Number(text);
  if (!(ppm > 0 && ppm <= RATING_PPM_MAX)) {
    throw new InvalidArgumentError(`It is a number above 0 and up to ${RATING_PPM_MAX}.`);
  }
  return ppm;
}
