/** Builds the NodeMCU modules from the core and firmware/nodemcu. It needs the source tree. */
import { readFileSync } from "node:fs";
import { transpileLua } from "../../app/lua/compile-lua.js";
import { packagePath } from "../../package-path.js";
import { cutFunctions, moveErrors } from "./cut-functions.js";
import { declareVariables, dropUnused, inlineConstants } from "../../app/lua/definitions.js";
import { inlineCalls } from "./inline-calls.js";
import { findBreaches } from "../../app/lua/limits.js";
import { type Linked, link } from "../../app/lua/link.js";
import { type MarkedFunction, markedFunctionsIn, partMark } from "../marks.js";
import { mergeFunctions, mergeInFlash } from "./merge-functions.js";
import {
  ENDINGS_PART,
  KEPT_PARTS,
  LUA_MODULES,
  LUA_UPDATER_PARTS,
  type LuaModule,
  RARE_PART,
  TIME_PARTS,
} from "../../install/lua-modules.js";
import { numberFieldsOf, numberMarkedFields } from "./records.js";
import { listVariables, printBuild, shareVariables } from "./share-variables.js";
import { dropPortArgument, unifyState } from "./single-state.js";
import { type Block, nodesOf, parseLua } from "../../app/lua/syntax.js";

const CORE_ENTRIES = [
  "clock.ts",
  "desk-wire.ts",
  "update/wire.ts",
  "update/nodemcu-files.ts",
  "order/order.ts",
  "order/causal.ts",
  "order/eras.ts",
  "order/eviction.ts",
  "order/options.ts",
  "order/reports.ts",
  "group/group.ts",
  "replica/replica.ts",
  "values/decimal.ts",
  "values/port.ts",
  "pins/pins.ts",
  "calendar/calendar.ts",
  "calendar/zone.ts",
  "outbox/outbox.ts",
];

const portPath = (name: string): string => packagePath("firmware", "nodemcu", name);
const readPort = (name: string): string => readFileSync(`${portPath(name)}.lua`, "latin1");

/** Text by file name, without `.lua`. */
export function compileLuaModules(): Map<string, string> {
  const core = transpileLua(CORE_ENTRIES.map((entry) => packagePath("firmware", "core", entry)));
  return new Map(LUA_MODULES.flatMap((module) => [...compileModule(module, core)]));
}

/** The same, for the updater. */
export function compileLuaUpdater(): Map<string, string> {
  const entries = ["wire.ts", "desk-wire.ts", "update/wire.ts", "update/nodemcu-files.ts"];
  const core = transpileLua(entries.map((entry) => packagePath("firmware", "core", entry)));
  const read = (path: string): string => core.get(path) ?? readFileSync(`${path}.lua`, "latin1");
  const blocks = LUA_UPDATER_PARTS.map((name): [string, Block] => {
    const linked = link(portPath(`update/${name}`), undefined, read);
    inlineConstants(linked);
    dropUnused(linked);
    inlineCalls(linked);
    return [name, declareVariables(linked)];
  });
  return new Map(blocks.flatMap((block) => [...printChecked(new Map([block]))]));
}

function compileModule(module: LuaModule, core: Map<string, string>): Map<string, string> {
  const { name, port, records = [] } = module;
  const sources: string[] = [];
  const linked = link(portPath(name), portPath(port), (path) => {
    sources.push(`${path}.${core.has(path) ? "ts" : "lua"}`);
    return core.get(path) ?? readFileSync(`${path}.lua`, "latin1");
  });
  const marked = sources.flatMap(markedFunctionsIn);
  dropPortArgument(linked);
  inlineConstants(linked);
  dropUnused(linked);
  numberMarkedFields(linked.body);
  for (const record of ["state", ...records]) numberFieldsOf(linked.body, record);
  dropUnused(linked);
  return printChecked(
    name === "driftlock" ? mergeTimeModule(linked, marked) : buildForFlash(module, linked),
  );
}

function printChecked(blocks: Map<string, Block>): Map<string, string> {
  const texts = printBuild(blocks);
  for (const [file, text] of texts) {
    const [breach] = findBreaches(parseLua(text));
    if (breach) throw new Error(`${file}.lua has ${breach.cause}`);
  }
  return texts;
}

/** The time module must fit in the heap. */
function mergeTimeModule(linked: Linked, marked: MarkedFunction[]): Map<string, Block> {
  const namesWith = (wanted: string): string[] =>
    marked.filter(({ mark }) => mark === wanted).map(({ name }) => name);
  const namesByPart = Object.fromEntries(
    TIME_PARTS.map((part) => [part, namesWith(partMark(part))]),
  );
  const state = unifyState(linked);
  // A marked method takes in the port's function of the same name.
  const methods = nodesOf(linked.body).map(
    (node) => node.type === "TableKeyString" && node.key.name,
  );
  const apart = [...Object.values(namesByPart).flat(), ...namesWith("resident")];
  inlineCalls(
    linked,
    apart.filter((name) => !methods.includes(name)),
  );
  moveErrors(
    linked,
    KEPT_PARTS.flatMap((part) => namesByPart[part]),
    namesByPart[RARE_PART],
  );
  const takingTurns = TIME_PARTS.filter((part) => !KEPT_PARTS.includes(part));
  cutFunctions(
    linked,
    takingTurns.map((part) => namesByPart[part]),
    namesByPart[ENDINGS_PART],
  );
  const parts = shareVariables(linked, mergeFunctions(linked, namesByPart, KEPT_PARTS), state);
  const guard = parseLua(readPort("check-build"));
  return new Map([["driftlock", [...guard, ...declareVariables(linked)]], ...parts]);
}

/** The other modules run from LFS, where code costs no heap. */
function buildForFlash({ name, isMerged }: LuaModule, linked: Linked): Map<string, Block> {
  inlineCalls(linked);
  if (isMerged) listVariables(linked, mergeInFlash(linked));
  return new Map([[name, declareVariables(linked)]]);
}
