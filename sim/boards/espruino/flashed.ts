/** Storage as `driftlock flash` leaves it, with the code first, and as its boot code keeps it. */
import { chipOf } from "../../../toolchain/boards/chips.js";
import { APP_FILE, BOOT_FILE, bootCode } from "../../../toolchain/flash/espruino/boot-code.js";
import { chipFiles, moduleFiles } from "../../../toolchain/install/board-files.js";
import { PEER_FORWARDER } from "../../../toolchain/install/peer-mode.js";
import { SETTINGS_FILE, settingsFile } from "../../../toolchain/install/settings.js";
import { COMPACT_CHECK_MS, compactsEarly } from "../../../toolchain/install/early-compaction.js";
import type { Boot } from "./boot.js";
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

export function flashedStorage(options: BoardOptions): Storage {
  const { profile, settings, app } = options;
  const files = new Map([
    ...modulesOf(options),
    [BOOT_FILE, bootCode({ profile, turnsTelnetOff: true, hasNetworkScript: false })],
  ]);
  if (app?.code) files.set(APP_FILE, app.code);
  files.set(SETTINGS_FILE, settingsFile(settings));
  return new Storage(files, profile.storageBytes, chipOf(profile).flashPageBytes);
}

/** Why no board could be flashed with these files, if none could. */
export function describeOverflow(storage: Storage): string | undefined {
  const { freeBytes, fileBytes, totalBytes } = storage.stats();
  return freeBytes < 0
    ? `The app and its modules take ${fileBytes} bytes of Storage, and the board has ${totalBytes}`
    : undefined;
}

/** Does what `COMPACT_EARLY` does, on a board whose boot code has it. */
export function compactEarly(boot: Boot): void {
  const { storage, options } = boot.board;
  if (!compactsEarly(options.profile)) return;
  const { trashBytes, freeBytes } = storage.stats();
  if (trashBytes > freeBytes) storage.compact();
  boot.timers.addHardware(COMPACT_CHECK_MS, () => compactEarly(boot));
}
