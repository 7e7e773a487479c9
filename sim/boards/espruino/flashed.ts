/** Storage as `driftlock flash` leaves it, and as its boot code keeps it. */
import { chipOf } from "../../../toolchain/boards/chips.js";
import { APP_FILE, BOOT_FILE, bootCode } from "../../../toolchain/flash/espruino/boot-code.js";
import { chipFiles, moduleFiles } from "../../../toolchain/install/board-files.js";
import { PEER_FORWARDER } from "../../../toolchain/install/peer-mode.js";
import { SETTINGS_FILE, settingsFile } from "../../../toolchain/install/settings.js";
import type { BoardOptions } from "./board.js";
import { Storage } from "./storage.js";

/** A fleet reads each set of modules once. */
const moduleSets = new Map<string, [name: string, text: string][]>();

function modulesOf({ app, modules, profile }: BoardOptions): [string, string][] {
  const needs = [app?.modules ?? [], modules?.driftlock === PEER_FORWARDER] as const;
  const key = [profile.name, ...needs].join();
  const files =
    moduleSets.get(key) ??
    [...moduleFiles(...needs), ...chipFiles(profile)].map(({ name, text }) => [name, text]);
  moduleSets.set(key, files);
  return files;
}

/** `print` is given what the interpreter itself prints. */
export function flashedStorage(options: BoardOptions, print: (line: string) => void): Storage {
  const { profile, settings, app } = options;
  const files = new Map([
    ...modulesOf(options),
    [SETTINGS_FILE, settingsFile(settings)],
    [BOOT_FILE, bootCode({ profile, turnsTelnetOff: true, hasNetworkScript: false })],
  ]);
  if (app?.code) files.set(APP_FILE, app.code);
  const storage = new Storage(files, profile.storageBytes, chipOf(profile).flashPageBytes);
  storage.onCompact = () => print("Compacting...");
  return storage;
}

/** Does what the boot code does before it starts the app, or says why no board could be flashed. */
export function prepareStorage(storage: Storage): string | undefined {
  const { trashBytes, freeBytes, fileBytes, totalBytes } = storage.stats();
  if (freeBytes < 0) {
    return `The app and its modules take ${fileBytes} bytes of Storage, and the board has ${totalBytes}`;
  }
  if (trashBytes > freeBytes) storage.compact(false);
  return undefined;
}
