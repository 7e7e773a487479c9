/** Builds the NodeMCU modules from the core and firmware/nodemcu. It needs the source tree. */
import { readFileSync } from "node:fs";
import { transpileLua } from "../../app/lua/compile-lua.js";
import { packagePath } from "../../package-path.js";
import { declareVariables, dropUnused, inlineConstants } from "../../app/lua/definitions.js";
import { inlineCalls } from "./inline-calls.js";
import { findBreaches } from "../../app/lua/limits.js";
import { type Linked, link } from "../../app/lua/link.js";
import { mergeFunctions } from "./merge-functions.js";
import { LUA_MODULES, type LuaModule, TIME_PARTS } from "../../install/lua-modules.js";
import { numberFields, numberPackedFields, numberStateFields } from "./records.js";
import { printBuild, shareVariables } from "./share-variables.js";
import { unifyState } from "./single-state.js";
import { type Block, parseLua } from "../../app/lua/syntax.js";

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
  return new Map(LUA_MODULES.flatMap((module) => [...compileModule(module, core)]));
}

function compileModule({ name, port }: LuaModule, core: Map<string, string>): Map<string, string> {
  const read = (path: string): string => core.get(path) ?? readFileSync(`${path}.lua`, "latin1");
  const linked = link(portPath(name), portPath(port), read);
  inlineConstants(linked, name === "driftlock-group" ? { STATE_BYTES_MAX } : {});
  dropUnused(linked);
  numberPackedFields(linked.body);
  numberStateFields(linked.body);
  if (name === "driftlock") numberFields(linked.body, SHORT_LIVED_FIELDS);
  dropUnused(linked);
  const texts = printBuild(
    name === "driftlock" ? mergeTimeModule(linked) : keepFunctions(name, linked),
  );
  for (const [file, text] of texts) {
    const [breach] = findBreaches(parseLua(text));
    if (breach) throw new Error(`${file}.lua has ${breach.cause}`);
  }
  return texts;
}

/** The time module must fit in the heap. */
function mergeTimeModule(linked: Linked): Map<string, Block> {
  const state = unifyState(linked);
  inlineCalls(linked);
  const parts = shareVariables(linked, mergeFunctions(linked, TIME_PARTS), state);
  const guard = parseLua(readPort("check-build"));
  return new Map([["driftlock", [...guard, ...declareVariables(linked)]], ...parts]);
}

/** The other modules run from LFS, where code costs no heap. */
function keepFunctions(name: string, linked: Linked): Map<string, Block> {
  inlineCalls(linked);
  return new Map([[name, declareVariables(linked)]]);
}
