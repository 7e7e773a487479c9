/** The files of a NodeMCU that takes updates: those that one may replace, and those that only `flash` writes. */
import { readFileSync } from "node:fs";
import type { Settings } from "../../firmware/core/api.js";
import * as names from "../../firmware/core/update/nodemcu-files.js";
import { packagePath } from "../package-path.js";
import { CALENDAR_MODULE } from "./espruino-modules.js";
import { LUA_SETTINGS_FILE, type LuaApp, luaFolder } from "./lua-folder.js";
import { luaLiteral } from "./lua-literal.js";
import { LUA_UPDATER_PARTS, loadBytecode } from "./lua-modules.js";

/** Text by file name. None has a secret. */
export function replaceableFiles(app: LuaApp, settings: Settings): Map<string, string> {
  const files = luaFolder(app, settings);
  files.set(names.START_FILE, files.get("init.lua") as string);
  files.delete("init.lua");
  const { rating, resolutionMs, intervalMs, packetBytesMax, config, zone } = settings;
  const open = luaLiteral({ format: 1, rating, resolutionMs, intervalMs, packetBytesMax, config });
  const lines = [
    `local settings = ${open}`,
    // A later app may use the calendar and keep these settings. Any other has no heap for a zone.
    ...(zone
      ? [`if package.loaded["${CALENDAR_MODULE}"] then settings.zone = ${luaLiteral(zone)} end`]
      : []),
    `for name, value in pairs(dofile("${names.LINK_FILE}")) do settings[name] = value end`,
    "return settings\n",
  ];
  return files.set(LUA_SETTINGS_FILE, lines.join("\n"));
}

/** In place of `luaFolder`. init.lua comes last, since it starts the rest. */
export function updatableFolder(app: LuaApp, settings: Settings, key: string): Map<string, string> {
  const { id, broker, prefix, username, password, ssid, wifiPassword } = settings;
  const link = luaLiteral({ id, broker, prefix, username, password, ssid, wifiPassword });
  return new Map([
    ...LUA_UPDATER_PARTS.map((name) => [`${name}.lc`, loadBytecode(name)] as const),
    [names.LINK_FILE, `return ${link}\n`],
    [names.KEY_FILE, names.KEY_FORMAT + key],
    ...replaceableFiles(app, settings),
    ["init.lua", readFileSync(packagePath("firmware", "nodemcu", "update", "init.lua"), "latin1")],
  ]);
}

/** With it, the board takes no update that was signed before it was flashed. */
export function flashedNote(counter: number): [name: string, text: string] {
  return [`${names.NOTE_PREFIX}${counter}.${names.FLASHED_NOTE}`, "\0"];
}
