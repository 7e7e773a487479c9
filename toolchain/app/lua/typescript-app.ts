/** Compiles a TypeScript app, with the files that it imports, to one Lua chunk. */
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { toByteString } from "../../byte-string.js";
import { LUA_OPTIONS, resolveSources, ts, tstl } from "./compile-lua.js";
import { InputError, PROBLEMS_SHOWN_MAX } from "../../../input/input-error.js";
import { packagePath } from "../../package-path.js";
import { declareVariables, dropUnused, inlineConstants } from "./definitions.js";
import { ARITHMETIC, link } from "./link.js";
import { LUA_MODULES } from "../../install/lua-modules.js";
import { printLua } from "./print.js";

function typesOf(importPath: string): string {
  const name = `${importPath.replace("driftlock/", "")}.d.ts`;
  return packagePath("dist", "firmware", "entries", name);
}

export function compileTypeScriptApp(path: string): string {
  const entry = resolve(path);
  const importPaths = LUA_MODULES.map(({ importPath }) => importPath);
  const options = {
    ...LUA_OPTIONS,
    skipLibCheck: true,
    paths: Object.fromEntries(importPaths.map((each) => [each, [typesOf(each)]])),
    luaLibImport: tstl.LuaLibImportKind.RequireMinimal,
    luaBundle: "app.lua",
    luaBundleEntry: entry,
    luaPlugins: [{ plugin: resolveSources }] as never,
    noResolvePaths: importPaths,
  };
  const host = ts.createCompilerHost(options);
  const entryTypes = importPaths.map(typesOf);
  // A package's functions would otherwise be called with a `self`.
  host.readFile = (name) =>
    entryTypes.includes(resolve(name))
      ? `/** @noSelfInFile */\n${readFileSync(name, "utf8")}`
      : ts.sys.readFile(name);
  const program = ts.createProgram(
    [entry, packagePath("firmware", "nodemcu", "globals.d.ts")],
    options,
    host,
  );

  let lua = "";
  const { diagnostics } = new tstl.Transpiler().emit({
    program,
    writeFile: (_name, text) => {
      lua = toByteString(text);
    },
  });
  const problems = [...ts.getPreEmitDiagnostics(program), ...diagnostics];
  if (problems.length > 0) {
    throw new InputError(ts.formatDiagnostics(problems.slice(0, PROBLEMS_SHOWN_MAX), host).trim());
  }
  for (const { importPath, name } of LUA_MODULES) {
    lua = lua.replaceAll(`require("${importPath}")`, `require("${name}")`);
  }

  // Linking gives `Math.floor` and `%` the arithmetic that works on dates.
  const linked = link(entry, undefined, (file) =>
    file === entry ? lua : readFileSync(`${ARITHMETIC}.lua`, "latin1"),
  );
  inlineConstants(linked);
  dropUnused(linked);
  return printLua(declareVariables(linked));
}
