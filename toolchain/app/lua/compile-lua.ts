/** Compiles the core's subset of TypeScript to Lua 5.1. It needs the source tree. */
import { createRequire } from "node:module";
import { dirname, resolve } from "node:path";
import type * as TypeScript from "typescript";
import type * as Tstl from "typescript-to-lua";

// An `import` would first scan these large files for their exports, which takes a second.
const require = createRequire(import.meta.url);
export const ts: typeof TypeScript = require("typescript");
export const tstl: typeof Tstl = require("typescript-to-lua");

/** Node's ESM names each import `.js`, which typescript-to-lua does not map back. */
export const resolveSources: Tstl.Plugin = {
  moduleResolution: (path, importer) =>
    path.endsWith(".js") ? resolve(dirname(importer), path.replace(/\.js$/, ".ts")) : undefined,
};

export const LUA_OPTIONS = {
  target: ts.ScriptTarget.ESNext,
  module: ts.ModuleKind.ESNext,
  moduleResolution: ts.ModuleResolutionKind.Bundler,
  lib: ["lib.es2020.d.ts"],
  types: [],
  strict: true,
  luaTarget: tstl.LuaTarget.Lua51,
  luaLibImport: tstl.LuaLibImportKind.None,
  noImplicitSelf: true,
  noHeader: true,
} satisfies Tstl.CompilerOptions;

function checkSubset(path: string, lua: string): string {
  // Without its library, the compiler still emits calls to it, and says nothing.
  const helper = /__TS__\w+/.exec(lua);
  if (helper) throw new Error(`${path} needs ${helper[0]}, which is outside the Lua subset`);
  return lua;
}

function checkDiagnostics(diagnostics: readonly TypeScript.Diagnostic[]): void {
  if (diagnostics.length === 0) return;
  throw new Error(ts.formatDiagnostics(diagnostics, ts.createCompilerHost({})));
}

/** One chunk, which returns the entry's exports. */
export function compileLua(entryPath: string): string {
  let lua = "";
  const { diagnostics } = tstl.transpileFiles(
    [entryPath],
    {
      ...LUA_OPTIONS,
      skipDefaultLibCheck: true,
      luaBundle: "bundle.lua",
      luaBundleEntry: entryPath,
      luaPlugins: [{ plugin: resolveSources }],
    },
    (_path, text) => {
      lua = text;
    },
  );
  checkDiagnostics(diagnostics);
  return checkSubset(entryPath, lua);
}

/** Each file that the entries reach, by its path without the extension, for lua/link.ts. */
export function transpileLua(entryPaths: string[]): Map<string, string> {
  const program = ts.createProgram(entryPaths, { ...LUA_OPTIONS, lib: ["lib.es5.d.ts"] });
  const { diagnostics, transpiledFiles } = tstl.getProgramTranspileResult(ts.sys, () => {}, {
    program,
  });
  checkDiagnostics(diagnostics);
  return new Map(
    transpiledFiles.map(({ fileName, code }) => [
      resolve(fileName.replace(/\.ts$/, "")),
      checkSubset(fileName, code),
    ]),
  );
}
