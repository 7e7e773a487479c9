/** The files of a NodeMCU: what `build` writes, `flash` uploads and the emulated board boots from. */
import { readFileSync } from "node:fs";
import type { Settings } from "../../firmware/core/api.js";
import { BUILD_FILE } from "../../firmware/core/desk-wire.js";
import { packagePath } from "../package-path.js";
import { type Build, identifyBuild } from "./build-id.js";
import { CALENDAR_MODULE, EDGES_PART, withErasPart, withReplicaPart } from "./espruino-modules.js";
import { luaLiteral } from "./lua-literal.js";
import {
  buildLiteral,
  filesOf,
  LUA_MODULES,
  LUA_ORDER_PARTS,
  loadBytecode,
} from "./lua-modules.js";

export interface LuaApp {
  /** One character for each byte. */
  code: string;
  sourceMap?: string;
  /** The driftlock modules that it loads. */
  modules: string[];
}

export const KEEP_TIME: LuaApp = { code: 'require("driftlock").connect()\n', modules: [] };

/** The first words of our init.lua. */
export const INIT_MARK = "-- driftlock's init.lua";
export const LUA_SETTINGS_FILE = "driftlock-settings.lua";

/** The time module, those that the app loads, and what they need. */
export function modulesFor(app: LuaApp): string[] {
  const loaded = withReplicaPart(app.modules, app.code);
  const wanted = LUA_MODULES.filter(({ name }) => loaded.includes(name));
  const names = ["driftlock", ...wanted.flatMap(({ name, needs = [] }) => [...needs, name])];
  if (names.includes("driftlock-order") && /\btrig\b/.test(app.code)) names.push(EDGES_PART);
  return withErasPart([...new Set(names)], app.code);
}

export function lfsAdvice(app: LuaApp): string | undefined {
  const names = modulesFor(app).filter((name) => !LUA_ORDER_PARTS.includes(name));
  if (names.length === 1) return undefined;
  return `${names.join(", ")} do not fit in an ESP8266's heap together. \`flash\` puts them in LFS, given the firmware's luac.cross: --luac-cross PATH, or \`luacCross\` in a bench.`;
}

export function buildOf(app: LuaApp): Build {
  return identifyBuild(app, [{ text: buildLiteral() }]);
}

/** Text by file name. init.lua comes last, since it starts the rest. */
export function luaFolder(app: LuaApp, settings: Settings): Map<string, string> {
  const names = modulesFor(app);
  const init = readFileSync(packagePath("firmware", "nodemcu", "init.lua"), "latin1")
    .replace('"BUILD"', buildLiteral())
    .replace("MODULES", names.filter((name) => !LUA_ORDER_PARTS.includes(name)).join(" "))
    .replace("NEEDS_LFS", String(lfsAdvice(app) !== undefined));
  // Only the calendar reads the zone, and the heap has no room for what is not used.
  const zone = names.includes(CALENDAR_MODULE) ? settings.zone : undefined;
  return new Map([
    ...filesOf(names).map((name) => [`${name}.lc`, loadBytecode(name)] as const),
    [LUA_SETTINGS_FILE, `return ${luaLiteral({ format: 1, ...settings, zone })}\n`],
    ["app.lua", app.code],
    [BUILD_FILE, buildOf(app).id],
    ["init.lua", init],
  ]);
}
