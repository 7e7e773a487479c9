/** Compiles the core's subset of TypeScript to one Lua 5.1 chunk. It needs the source tree. */
import { dirname, resolve } from "node:path";
import ts from "typescript";
import tstl from "typescript-to-lua";

/** Node's ESM names each import `.js`, which typescript-to-lua does not map back. */
const resolveSources: tstl.Plugin = {
  moduleResolution: (path, importer) => resolve(dirname(importer), path.replace(/\.js$/, ".ts")),
};

/** The chunk returns the entry's exports. */
export function compileLua(entryPath: string): string {
  let lua = "";
  const { diagnostics } = tstl.transpileFiles(
    [entryPath],
    {
      target: ts.ScriptTarget.ESNext,
      module: ts.ModuleKind.ESNext,
      moduleResolution: ts.ModuleResolutionKind.Bundler,
      lib: ["lib.es2020.d.ts"],
      types: [],
      strict: true,
      luaTarget: tstl.LuaTarget.Lua51,
      luaLibImport: tstl.LuaLibImportKind.None,
      luaBundle: "bundle.lua",
      luaBundleEntry: entryPath,
      luaPlugins: [{ plugin: resolveSources }],
      noImplicitSelf: true,
      noHeader: true,
    },
    (_path, text) => {
      lua = text;
    },
  );
  if (diagnostics.length > 0) {
    throw new Error(ts.formatDiagnostics(diagnostics, ts.createCompilerHost({})));
  }
  // Without its library, the compiler still emits calls to it, and says nothing.
  const helper = /__TS__\w+/.exec(lua);
  if (helper) throw new Error(`${entryPath} needs ${helper[0]}, which is outside the Lua subset`);
  return lua;
}
