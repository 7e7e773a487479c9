/** Storage as `driftlock flash` leaves it, with the code first, and as its boot code keeps it. */
import { existsSync } from "node:fs";
import { chipOf } from "../../../toolchain/boards/chips.js";
import {
  APP_FILE,
  BOOT_FILE,
  BOOT_MODULE,
  bootCode,
  UPDATER_MARKS,
} from "../../../toolchain/flash/espruino/boot-code.js";
import {
  journalFile,
  runsInUpdate,
  updaterFiles,
} from "../../../toolchain/flash/espruino/updater-files.js";
import { chipFiles, moduleFiles } from "../../../toolchain/install/board-files.js";
import { BUILD_FILE, identifyBuild } from "../../../toolchain/install/build-id.js";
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
  const { profile, settings, app, updates } = options;
  const hasUpdater = updates !== undefined;
  const own = updates ? [...updaterFiles(updates.key), journalFile(updates.counter)] : [];
  const entries = (isFirst: boolean): [string, string][] =>
    own.filter(({ name }) => runsInUpdate(name) === isFirst).map(({ name, text }) => [name, text]);
  const files = new Map([
    [BOOT_FILE, bootCode({ profile, turnsTelnetOff: true, hasNetworkScript: false, hasUpdater })],
    ...entries(true),
    ...modulesOf(options),
  ]);
  if (app && updates) {
    const modules = moduleFiles(app.modules ?? [], false);
    const build = identifyBuild(app, modules, existsSync(app.path) ? app.path : undefined);
    files.set(BUILD_FILE, build.id);
    updates.keepBuild?.(build);
  }
  if (app?.code) files.set(APP_FILE, app.code);
  files.set(SETTINGS_FILE, settingsFile(settings));
  for (const [name, text] of entries(false)) files.set(name, text);
  return new Storage(files, profile.storageBytes, chipOf(profile).flashPageBytes);
}

/** Why no board could be flashed with these files, if none could. */
export function describeOverflow(storage: Storage): string | undefined {
  const { freeBytes, fileBytes, totalBytes } = storage.stats();
  return freeBytes < 0
    ? `The app and its modules take ${fileBytes} bytes of Storage, and the board has ${totalBytes}`
    : undefined;
}

/** Whether the boot code asks the updater first. */
export function isUpdating({ files }: Storage): boolean {
  return files.has(BOOT_MODULE) && UPDATER_MARKS.some((name) => files.has(name));
}

/** Asks it, and says whether the app is to start. Until then the app's files may move. */
export function bootUpdate({ modules }: Boot): boolean {
  modules.runningFiles.delete(APP_FILE);
  const startsApp = (modules.require(BOOT_MODULE) as { bootUpdate(): unknown }).bootUpdate();
  if (startsApp) modules.runningFiles.add(APP_FILE);
  return Boolean(startsApp);
}

/** Does what `COMPACT_EARLY` does, on a board whose boot code has it. */
export function compactEarly(boot: Boot): void {
  const { storage, options } = boot.board;
  if (!compactsEarly(options.profile)) return;
  const { trashBytes, freeBytes } = storage.stats();
  if (trashBytes > freeBytes) storage.compact();
  boot.timers.addHardware(COMPACT_CHECK_MS, () => compactEarly(boot));
}
