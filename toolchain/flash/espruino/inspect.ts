/** Asks a board what it is and what it holds. Nothing here changes it. */
import { BUILD_FILE } from "../../../firmware/core/desk-wire.js";
import { STORAGE } from "../../install/installer.js";
import { BOARD_MODULES } from "../../install/espruino-modules.js";
import { BOARD_NAMES, BOARD_PROFILES, type BoardProfile } from "../../boards/profiles.js";
import { SETTINGS_FILE } from "../../install/settings.js";
import { FlashFailure } from "../console/failure.js";
import {
  COPY_FILE,
  KEY_FILE,
  MOVER_FILE,
  MOVING_FILE,
  UPDATING_FILE,
} from "../../../firmware/espruino/update/layout.js";
import {
  BOOT_MARK,
  GUARD_FILE,
  GUARD_FILES,
  IS_BLUETOOTH_ON,
} from "../../install/console-guard.js";
import { APP_FILE, BOOT_FILE, NETWORK_FILE, UNFINISHED_FILE } from "./boot-code.js";
import type { EspruinoConsole } from "./console.js";

/** The modules use `catch` with no binding, which came in this version. */
const VERSION_MIN = "2v20";

/** Espruino runs the first in place of BOOT_FILE, and restores the second, from `save()`, before it. */
const RIVAL_BOOT_FILES = [".bootrst", ".varimg"];
/** These run before BOOT_FILE, and are the user's to keep. */
const EARLY_BOOT_FILES = [".bootPowerOn", ...GUARD_FILES];
const ERASED_BYTE = 255;
const SWAPPED_PORTS = "Ports can swap when boards are plugged in again: check the device";

export interface StoredFile {
  bytes: number;
  crc: number;
}

export interface Inspection {
  profile: BoardProfile;
  hasTelnet: boolean;
  hasTimerModule: boolean;
  /** Null if it has none. */
  isBluetoothOn: boolean | null;
  /** The early boot file that is ours or free, if any is. */
  guardFile: string | null;
  variables: number;
  variableBytes: number;
  /** Counting what compacting would give back. */
  freeBytes: number;
  /** Those that a flash may replace or erase. */
  files: Map<string, StoredFile>;
  /** The largest of the rest, or chunk of one. */
  largestOther: { name: string; bytes: number };
  foreignBootFiles: string[];
  sntpBootFiles: string[];
}

export async function inspect(board: EspruinoConsole, expectedBoard?: string): Promise<Inspection> {
  const [name, version] = await board.greet<string[]>("[process.env.BOARD,process.env.VERSION]");
  const profile = profileOf(String(name), expectedBoard, SWAPPED_PORTS);
  const { versionToFloat } = board.tools.Utils;
  if (!(versionToFloat(String(version)) >= versionToFloat(VERSION_MIN))) {
    throw new FlashFailure(
      `The board runs Espruino ${version}, and driftlock needs ${VERSION_MIN} or later.`,
      "Update its firmware.",
    );
  }

  const [modules, variables, variableBytes, freeBytes] = await board.evaluate<
    [string, number, number, number]
  >(
    `(function(m,s){return[process.env.MODULES,m.total,m.blocksize,s.totalBytes-s.fileBytes]})(process.memory(),${STORAGE}.getStats())`,
  );
  const [isBluetoothOn, guardFile] = await board.evaluate<[boolean | null, string | null]>(
    `[${IS_BLUETOOTH_ON},${GUARD_FILE}]`,
  );
  const wayBack = await board.evaluate<string[]>(`${STORAGE}.list(/^driftlock\\.old/)`);
  const files = await readFiles(board, [
    ...[MOVER_FILE, KEY_FILE, UPDATING_FILE, ...wayBack],
    ...BOARD_MODULES.map((module) => module.name),
    ...[SETTINGS_FILE, BUILD_FILE, APP_FILE, NETWORK_FILE, BOOT_FILE, ...RIVAL_BOOT_FILES],
    ...[UNFINISHED_FILE, COPY_FILE, MOVING_FILE, ...(guardFile ? [guardFile] : [])],
  ]);
  // Power that is cut as the boot code is made leaves it blank.
  const isBootForeign =
    files.has(BOOT_FILE) &&
    (await board.evaluate<boolean>(
      `(function(t){return t!="${BOOT_MARK}"&&t.charCodeAt(0)!=${ERASED_BYTE}})(${STORAGE}.read("${BOOT_FILE}",0,${BOOT_MARK.length}))`,
    ));
  return {
    profile,
    hasTelnet: modules.split(",").includes("TelnetServer"),
    hasTimerModule: modules.split(",").includes("timer"),
    isBluetoothOn,
    guardFile,
    variables,
    variableBytes,
    freeBytes,
    files,
    largestOther: await board.evaluate(
      `${STORAGE}.list().reduce(function(l,n){var b=${STORAGE}.read(n).length;return b>l.bytes&&${JSON.stringify([...files.keys()])}.indexOf(n)<0?{name:n,bytes:b}:l},{name:"",bytes:0})`,
    ),
    foreignBootFiles: [
      ...(isBootForeign ? [BOOT_FILE] : []),
      ...RIVAL_BOOT_FILES.filter((each) => files.has(each)),
    ],
    sntpBootFiles: await board.evaluate(
      `${JSON.stringify(EARLY_BOOT_FILES)}.filter(function(n){return(${STORAGE}.read(n)||"").indexOf("setSNTP")>=0})`,
    ),
  };
}

/** Those of the names that exist. */
export async function readFiles(
  board: EspruinoConsole,
  names: string[],
): Promise<Map<string, StoredFile>> {
  const found = await board.evaluate<([number, number] | 0)[]>(
    `${JSON.stringify(names)}.map(function(n){n=${STORAGE}.read(n);return n?[n.length,E.CRC32(n)]:0})`,
  );
  return new Map(
    found.flatMap((file, index) =>
      file ? [[names[index], { bytes: file[0], crc: file[1] }]] : [],
    ),
  );
}

/** `mixUp` says how another board may have come to answer. */
export function profileOf(
  reported: string,
  expected: string | undefined,
  mixUp: string,
): BoardProfile {
  // Some builds carry their SDK's version, as ESP32C3_IDF4 does.
  const name = reported.replace(/_IDF\d+$/, "");
  const profile = BOARD_PROFILES.find((each) => each.name === name);
  if (!profile) {
    throw new FlashFailure(
      `The board says that it is ${JSON.stringify(reported)}, for which there is no profile.`,
      `Use one of: ${BOARD_NAMES.join(", ")}.`,
    );
  }
  if (expected !== undefined && expected !== name) {
    throw new FlashFailure(
      `The board says that it is ${name}, not ${expected}.`,
      `${mixUp}, or correct the board's name.`,
    );
  }
  return profile;
}
