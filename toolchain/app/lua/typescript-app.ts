/** Compiles a TypeScript app, with the files that it imports, to one Lua chunk. */
import { readFileSync } from "node:fs";
import { SourceMap } from "node:module";
import { basename, dirname, resolve } from "node:path";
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
import { link } from "./link.js";
import { mendLua } from "./mend-lua.js";
import { mendTypeScript } from "./mend-typescript.js";
import { printLua } from "./print.js";
import { findRefusals } from "./refusals.js";
import { type Block, nodesOf, parseLua, type Variable, variableOf } from "./syntax.js";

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

function transpile(entry: string): { lua: string; map: SourceMap } {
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
  return { lua, map: new SourceMap(JSON.parse(map)) };
}

function linkWithHelpers(lua: string): Block {
  // On the first line, so that the source map still holds.
  const block = parseLua(`local ${HELPERS_NAME} = require("./${basename(HELPERS)}") ${lua}`);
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

/** The source of the first line of Lua, from `luaLine` on, that has one. */
function placeOf(luaLine: number, lineCount: number, map: SourceMap): [string, number] | undefined {
  for (let line = luaLine - 1; line < lineCount; line++) {
    const place = map.findEntry(line, Infinity);
    if ("originalSource" in place && place.originalSource && place.generatedLine === line) {
      return [place.originalSource, place.originalLine + 1];
    }
  }
  return undefined;
}

export function compileTypeScriptApp(path: string): string {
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
  const chunk = linkWithHelpers(lua);
  refuse(findBreaches(chunk).map(describe));
  return printLua(chunk);
}
