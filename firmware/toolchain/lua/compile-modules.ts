/** Builds the NodeMCU modules from the core and firmware/nodemcu. It needs the source tree. */
import { readFileSync } from "node:fs";
import { transpileLua } from "../compile-lua.js";
import { packagePath } from "../package-path.js";
import { declareVariables, dropUnused, inlineConstants } from "./definitions.js";
import { inlineCalls } from "./inline-calls.js";
import { findBreaches } from "./limits.js";
import { link } from "./link.js";
import { LUA_MODULES, type LuaModule } from "./modules.js";
import { printLua } from "./print.js";
import { numberFields, numberPackedFields, numberStateFields } from "./records.js";
import { parseLua } from "./syntax.js";

const CORE_ENTRIES = ["clock.ts", "order/order.ts", "group/group.ts"];

/** A snapshot goes up in one message. Escaped, and with its envelope, it must fit in 1460 bytes. */
const STATE_BYTES_MAX = 560;

/** The fields of `Exchange` and `Interval`. */
const SHORT_LIVED_FIELDS = [
  "arrivedRawMs",
  "tripRawMs",
  "askedMs",
  "repliedMs",
  "fromMs",
  "untilMs",
];

const portPath = (name: string): string => packagePath("firmware", "nodemcu", name);
const readPort = (name: string): string => readFileSync(`${portPath(name)}.lua`, "latin1");

/** Text by file name, without `.lua`. */
export function compileLuaModules(): Map<string, string> {
  const core = transpileLua(CORE_ENTRIES.map((entry) => packagePath("firmware", "core", entry)));
  return new Map(LUA_MODULES.map((module) => [module.name, compileModule(module, core)]));
}

function compileModule({ name, port }: LuaModule, core: Map<string, string>): string {
  const read = (path: string): string => core.get(path) ?? readFileSync(`${path}.lua`, "latin1");
  const linked = link(portPath(name), portPath(port), read);
  inlineConstants(linked, name === "driftlock-group" ? { STATE_BYTES_MAX } : {});
  dropUnused(linked);
  numberPackedFields(linked.body);
  numberStateFields(linked.body);
  if (name === "driftlock") numberFields(linked.body, SHORT_LIVED_FIELDS);
  dropUnused(linked);
  inlineCalls(linked);
  const guard = name === "driftlock" ? parseLua(readPort("check-build")) : [];
  const text = printLua([...guard, ...declareVariables(linked)]);
  const [breach] = findBreaches(parseLua(text));
  if (breach) throw new Error(`${name}.lua has ${breach.cause}`);
  return text;
}
