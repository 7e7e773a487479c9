/** What an update changes on a NodeMCU: the files of `flash`, but for the updater's and for LFS. */
import { createHash } from "node:crypto";
import { LFS_ENTRY } from "../../firmware/core/update/nodemcu-files.js";
import { NODEMCU_BOARD } from "../bench/types.js";
import { findProfile } from "../boards/profiles.js";
import { FlashFailure } from "../flash/console/failure.js";
import { FULL_CURE } from "../flash/nodemcu/files.js";
import { appOf } from "../flash/nodemcu/platform.js";
import {
  buildOf,
  LUA_SETTINGS_FILE,
  type LuaApp,
  lfsAdvice,
  modulesFor,
} from "../install/lua-folder.js";
import { buildLiteral, filesOf } from "../install/lua-modules.js";
import { replaceableFiles } from "../install/lua-updater.js";
import type { Plan } from "./conversation.js";
import type { Inventory } from "./messages.js";
import { checkLink, needsFlash, type Release, settingsOf, type UpdateTarget } from "./release.js";

/** SPIFFS gives each file a page for its name, and whole pages of which it keeps 5 bytes. */
const PAGE_BYTES = 256;
const PAGE_DATA_BYTES = 251;
/** For the notes, and the list of what to undo. */
const NOTES_BYTES = 6144;

/** Reaches no board, so that bad input stops a bench before any is touched. */
export async function buildLuaRelease(target: UpdateTarget): Promise<Release> {
  return luaRelease(target, await appOf(target));
}

export function luaRelease(target: UpdateTarget, app: LuaApp): Release {
  return { build: buildOf(app), planFor: (inventory, key) => planFor(target, app, inventory, key) };
}

/** The first four bytes of SHA-1, which a NodeMCU has in C. */
export function checksumOf(bytes: Buffer): number {
  return createHash("sha1").update(bytes).digest().readUInt32BE();
}

function planFor(target: UpdateTarget, app: LuaApp, inventory: Inventory, key: string): Plan {
  if (inventory.board !== NODEMCU_BOARD) {
    throw new FlashFailure(
      `The board is ${inventory.board}, and the app is for ${NODEMCU_BOARD}.`,
      "Check the id.",
    );
  }
  const profile = findProfile(NODEMCU_BOARD);
  const files = replaceableFiles(app, settingsOf(target, profile));
  const held = new Map(inventory.files);
  if (target.keepsSettings) for (const each of [files, held]) each.delete(LUA_SETTINGS_FILE);
  else checkLink(target, inventory, { profile, key, joinsWifi: true, checksumOf });

  const modules = filesOf(modulesFor(app));
  const lfs = [...held.keys()].find((name) => name.startsWith(`${LFS_ENTRY}/`));
  if (lfs !== undefined) {
    checkLfs(lfs, modules);
    held.delete(lfs);
    for (const name of modules) files.delete(`${name}.lc`);
  } else if (lfsAdvice(app)) throw needsFlash("The app needs its modules in LFS");

  const isHeld = (name: string, text: string): boolean =>
    held.get(name)?.bytes === text.length &&
    held.get(name)?.crc === checksumOf(Buffer.from(text, "latin1"));
  const unchanged = [...files].filter((file) => isHeld(...file)).map(([name]) => name);
  const changed = [...new Set([...files.keys(), ...held.keys()])]
    .filter((name) => !unchanged.includes(name))
    .map((name) => ({ name, text: files.get(name) ?? "" }));
  // The old files are copied aside, and then the new ones take their place.
  const neededBytes =
    NOTES_BYTES +
    Math.max(
      footprint(changed.map(({ name }) => held.get(name)?.bytes ?? 0)),
      footprint(changed.map(({ text }) => text.length)),
    );
  if (changed.length > 0 && neededBytes > inventory.roomBytes) {
    throw new FlashFailure(
      `Storage is too full to hold the old files beside the new: that takes ${neededBytes} bytes, and there is room for ${inventory.roomBytes}.`,
      FULL_CURE,
    );
  }
  return { changed, unchanged, checksumOf };
}

/** LFS holds one image, so there would be no way back from a new one. */
function checkLfs(entry: string, modules: string[]): void {
  const [, build, ...endings] = entry.split("/");
  if (`"${build}"` !== buildLiteral()) {
    throw needsFlash("The board runs another version of driftlock from its LFS");
  }
  const lacking = modules.filter((name) => !endings.includes(name.replace("driftlock", "")));
  if (lacking.length > 0) throw needsFlash(`The app needs ${lacking.join(", ")} in LFS`);
}

function footprint(sizesBytes: number[]): number {
  const pages = sizesBytes.map((bytes) => 1 + Math.ceil(bytes / PAGE_DATA_BYTES));
  return PAGE_BYTES * pages.reduce((sum, count) => sum + count, 0);
}
