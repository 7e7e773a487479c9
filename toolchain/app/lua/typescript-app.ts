/** Compiles a TypeScript app, with the files that it imports, to one Lua chunk. */
import { readFileSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { LEAST_UPPER_BOUND, originalPositionFor, TraceMap } from "@jridgewell/trace-mapping";
import type { Node } from "luaparse";
import type { CompilerHost, Diagnostic, SourceFile } from "typescript";
import { InputError, PROBLEMS_SHOWN_MAX } from "../../../input/input-error.js";
import { toByteString } from "../../byte-string.js";
import { LUA_MODULES } from "../../install/lua-modules.js";
import { packagePath } from "../../package-path.js";
import { LUA_OPTIONS, resolveSources, ts, tstl } from "./compile-lua.js";
import { declareVariables, dropUnused, inlineConstants } from "./definitions.js";
import { HELPERS, HELPERS_NAME, replacementOf } from "./library.js";
import { liftLibrary } from "./lift-library.js";
import { findBreaches, type Problem } from "./limits.js";
import { type SourceLine, mapLines } from "./line-map.js";
import { link } from "./link.js";
import { mendLua } from "./mend-lua.js";
import { mendTypeScript } from "./mend-typescript.js";
import { printLuaInLines } from "./print.js";
import { findRefusals } from "./refusals.js";
import { type Block, nodesOf, parseLua, type Variable, variableOf } from "./syntax.js";

interface CompiledApp {
  code: string;
  sourceMap: string;
}

/** The compiler's warning that 0 is true in Lua, which is mended. */
const MENDED_WARNING = /^Only false and nil evaluate to 'false'/;

/** The bundle holds each file as a function. */
const STARTS_FILE = /^\[".*"\] = function\(\.\.\.\)/;

/** The standard library's declarations, which take longer to parse than an app to compile. */
const parsedLibraries = new Map<string, SourceFile | undefined>();

function typesOf(importPath: string): string {
  const name = `${importPath.replace("driftlock/", "")}.d.ts`;
  return packagePath("dist", "firmware", "entries", name);
}

function createHost(): CompilerHost {
  const host = ts.createCompilerHost(LUA_OPTIONS);
  const { getSourceFile } = host;
  // A package's functions would otherwise be called with a `self`.
  host.readFile = (name) =>
    name.endsWith(".d.ts") && resolve(name).startsWith(packagePath("dist", "firmware"))
      ? `/** @noSelfInFile */\n${readFileSync(name, "utf8")}`
      : ts.sys.readFile(name);
  host.getSourceFile = (name, version) => {
    if (dirname(name) !== host.getDefaultLibLocation?.()) return getSourceFile(name, version);
    if (!parsedLibraries.has(name)) parsedLibraries.set(name, getSourceFile(name, version));
    return parsedLibraries.get(name);
  };
  return host;
}

function refuse(problems: string[]): void {
  if (problems.length === 0) return;
  throw new InputError([...new Set(problems)].slice(0, PROBLEMS_SHOWN_MAX).join("\n"));
}

function transpile(entry: string): { lua: string; map: TraceMap } {
  const importPaths = LUA_MODULES.flatMap(({ importPath }) => importPath ?? []);
  const options = {
    ...LUA_OPTIONS,
    skipLibCheck: true,
    sourceMap: true,
    // A script's variables would be globals, and could replace NodeMCU's own.
    moduleDetection: ts.ModuleDetectionKind.Force,
    paths: Object.fromEntries(importPaths.map((each) => [each, [typesOf(each)]])),
    luaLibImport: tstl.LuaLibImportKind.RequireMinimal,
    luaBundle: "app.lua",
    luaBundleEntry: entry,
    luaPlugins: [{ plugin: resolveSources }, { plugin: mendTypeScript }] as never,
    noResolvePaths: importPaths,
  };
  const host = createHost();
  const globals = packagePath("firmware", "nodemcu", "globals.d.ts");
  const program = ts.createProgram([entry, globals], options, host);
  const describe = (problem: Diagnostic): string => ts.formatDiagnostic(problem, host).trim();
  refuse(ts.getPreEmitDiagnostics(program).map(describe));
  const sources = program.getSourceFiles().filter((file) => !file.isDeclarationFile);
  refuse(findRefusals(program, sources));

  let [lua, map] = ["", ""];
  const readFile = (name: string): string | undefined =>
    replacementOf(name) ?? ts.sys.readFile(name);
  const { diagnostics } = new tstl.Transpiler({ emitHost: { ...ts.sys, readFile } }).emit({
    program,
    writeFile: (name, text) => {
      if (name.endsWith(".map")) map = text;
      else lua = toByteString(text);
    },
  });
  refuse(diagnostics.filter((each) => !MENDED_WARNING.test(`${each.messageText}`)).map(describe));
  for (const { importPath, name } of LUA_MODULES) {
    lua = lua.replaceAll(`require("${importPath}")`, `require("${name}")`);
  }
  return { lua, map: new TraceMap(map) };
}

function linkWithHelpers(block: Block): Block {
  mendLua(block, variableOf(nodesOf(block)[0]) as Variable);
  const [importOfHelpers, ...bundle] = block;
  const app = resolve(dirname(HELPERS), "app");
  const linked = link(app, undefined, (file) =>
    file === app
      ? [importOfHelpers, ...liftLibrary(bundle)]
      : readFileSync(`${file}.lua`, "latin1"),
  );
  inlineConstants(linked);
  dropUnused(linked);
  return declareVariables(linked);
}

function sourceOf(start: { line: number; column: number }, map: TraceMap): SourceLine | undefined {
  const places = [start, { ...start, bias: LEAST_UPPER_BOUND } as const].map((each) =>
    originalPositionFor(map, each),
  );
  const { source, line } = places.find((place) => place.source) ?? {};
  return source && line ? [source, line] : undefined;
}

/** The source of the first line of Lua, from `luaLine` on, that has one. */
function placeOf(luaLine: number, lastLine: number, map: TraceMap): SourceLine | undefined {
  for (let line = luaLine; line <= lastLine; line++) {
    const place = sourceOf({ line, column: 0 }, map);
    if (place) return place;
  }
  return undefined;
}

/** Gives the code of each of the user's lines a line of its own, since an error names no column. */
function printMapped(chunk: Block, places: Map<Node, SourceLine | undefined>): CompiledApp {
  const known: (SourceLine | undefined)[] = [undefined];
  const numbers = new Map<string, number>();
  const { text, origins } = printLuaInLines(chunk, (node) => {
    // A constant may have come from another line, and the build replaces some statements.
    const parts = [node, ...("init" in node ? node.init : [])];
    const place = parts
      .filter((part) => !("raw" in part) && part.type !== "Identifier")
      .map((part) => places.get(part))
      .find(Boolean);
    if (!place) return node.type.endsWith("Statement") ? 0 : undefined;
    if (!numbers.has(`${place}`)) numbers.set(`${place}`, known.push(place) - 1);
    return numbers.get(`${place}`);
  });
  return { code: text, sourceMap: mapLines(origins.map((origin) => known[origin])) };
}

export function compileTypeScriptApp(path: string): CompiledApp {
  const entry = resolve(path);
  const { lua, map } = transpile(entry);
  const luaLines = lua.split("\n");
  const describe = ({ line = 1, cause }: Problem): string => {
    const [file, sourceLine] = placeOf(line, luaLines.length, map) ?? [entry, 1];
    const path = resolve(dirname(entry), file);
    return STARTS_FILE.test(luaLines[line - 1])
      ? `${path}:1: ${cause.replace("function", "file")} Move some into a function or another file.`
      : `${path}:${sourceLine}: ${cause} Move some to another function or file.`;
  };
  // On the first line, so that the source map still holds.
  const block = parseLua(`local ${HELPERS_NAME} = require("./${basename(HELPERS)}") ${lua}`);
  // A `throw` has no place of its own, but its value has.
  const placeOfNode = ({ loc }: Node): SourceLine | undefined =>
    loc && (sourceOf(loc.start, map) ?? placeOf(loc.start.line, loc.end.line, map));
  const places = new Map(nodesOf(block).map((node) => [node, placeOfNode(node)]));
  const chunk = linkWithHelpers(block);
  refuse(findBreaches(chunk).map(describe));
  return printMapped(chunk, places);
}
