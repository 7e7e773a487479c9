/** The modules that a NodeMCU loads from its file system, or from LFS. */
import { packagePath, readBuilt } from "../package-path.js";

export interface LuaModule {
  /** What an app passes to `require`. */
  name: string;
  /** What a TypeScript app imports. A part has none. */
  importPath?: string;
  /** The modules that must be on the board with it, apart from the time module. */
  needs?: string[];
  /** Its port, in firmware/nodemcu. */
  port: string;
  /** The budget for its own minified text. */
  bytesMax: number;
  /** Its functions are built as one, which saves heap and costs each call a few steps. */
  isMerged?: boolean;
  /** The names of the variables, beside `state`, whose records are built as lists. */
  records?: string[];
}

/** Order loads these when it first needs them. */
export const LUA_ORDER_PARTS = ["driftlock-options", "driftlock-causal", "driftlock-reports"];

/** Each module comes after all that it needs. */
export const LUA_MODULES: readonly LuaModule[] = [
  { name: "driftlock", importPath: "driftlock/board", port: "port", bytesMax: 13_000 },
  { name: "driftlock-json", port: "shared", bytesMax: 3200, isMerged: true },
  {
    name: "driftlock-values",
    needs: ["driftlock-json"],
    port: "shared",
    bytesMax: 8500,
    isMerged: true,
  },
  {
    name: "driftlock-replica",
    needs: ["driftlock-json", "driftlock-values"],
    port: "shared",
    bytesMax: 9500,
    isMerged: true,
    records: ["hub", "machine"],
  },
  { name: "driftlock-options", port: "shared", bytesMax: 700 },
  { name: "driftlock-causal", port: "causal-port", bytesMax: 2500, isMerged: true },
  { name: "driftlock-reports", port: "shared", bytesMax: 1200 },
  { name: "driftlock-edges", port: "shared", bytesMax: 400 },
  {
    name: "driftlock-order",
    importPath: "driftlock/board/order",
    needs: ["driftlock-json", ...LUA_ORDER_PARTS],
    port: "order-port",
    bytesMax: 8500,
    isMerged: true,
  },
  { name: "driftlock-eras", port: "order-port", bytesMax: 1200 },
  {
    name: "driftlock-group",
    importPath: "driftlock/board/group",
    needs: ["driftlock-json", ...LUA_ORDER_PARTS, "driftlock-order"],
    port: "group-port",
    bytesMax: 10_500,
    isMerged: true,
  },
  { name: "driftlock-pins", importPath: "driftlock/board/pins", port: "pins-port", bytesMax: 6500 },
  {
    name: "driftlock-calendar",
    importPath: "driftlock/board/calendar",
    port: "calendar-port",
    bytesMax: 4500,
  },
  {
    name: "driftlock-outbox",
    importPath: "driftlock/board/outbox",
    port: "outbox-port",
    bytesMax: 5000,
  },
];

export const LUA_MODULE_NAMES = LUA_MODULES.map(({ name }) => name);

/**
 * Parts that stay in the heap from their first use. A closure keeps its own code, so if a part that makes
 * large and lasting ones were loaded again, each would keep a copy.
 */
export const KEPT_PARTS = ["driftlock-alarms"];

/** No function is marked for this one. It gets what a function does after it has called another part. */
export const ENDINGS_PART = "driftlock-endings";

export const RARE_PART = "driftlock-rare";

/**
 * The files that the time module loads when it needs them. A function marked `@build part alarms`
 * goes in the first. Those that are not kept take turns in the heap, so only the largest adds to the peak.
 */
export const TIME_PARTS = [
  ...KEPT_PARTS,
  "driftlock-start",
  "driftlock-connection",
  "driftlock-prober",
  "driftlock-timekeeper",
  "driftlock-filter",
  ENDINGS_PART,
  "driftlock-publishing",
  "driftlock-messages",
  "driftlock-subscribing",
  "driftlock-asking",
  "driftlock-holding",
  "driftlock-unclaimed",
  "driftlock-trouble",
  "driftlock-saving",
  RARE_PART,
  "driftlock-desk",
  "driftlock-errors",
  "driftlock-console",
];

/** Each is built from its namesake in firmware/nodemcu/update. They outlive a build, and never go in LFS. */
export const LUA_UPDATER_PARTS = ["", "-inventory", "-boot", "-receiver", "-trial"].map(
  (ending) => `driftlock-update${ending}`,
);

/** It returns a hash of the other modules, by which an LFS image is known to be of this build. */
export const BUILD_MODULE = "driftlock-build";

/** What these modules are made of, without `.lua`. */
export function filesOf(modules: string[]): string[] {
  return [...modules, ...TIME_PARTS, BUILD_MODULE];
}

export function luaPath(name: string): string {
  return packagePath("dist", "nodemcu", `${name}.lua`);
}

export function loadLua(name: string): string {
  return readBuilt(luaPath(name));
}

export function bytecodePath(name: string): string {
  return packagePath("dist", "nodemcu", `${name}.lc`);
}

export function loadBytecode(name: string): string {
  return readBuilt(bytecodePath(name));
}

/** The hash that `BUILD_MODULE` returns, as a Lua literal. */
export function buildLiteral(): string {
  return loadLua(BUILD_MODULE).replace("return ", "");
}
