/** Compiles driftlock's own board modules, as small as they will go. It needs the source tree. */
import { minify } from "terser";
import { useArrows } from "./arrows.js";
import { bundle, checkBundle } from "./bundle.js";
import { inlineConstants } from "./inline-constants.js";
import { mendForEspruino, printScript, toEs5 } from "./lower.js";
import { reservedNames } from "./reserved-names.js";
import { parseScript } from "./syntax-tree.js";

/** The text of one module. The entry assigns to `exports` by hand. */
export async function compileModule(entryPath: string): Promise<string> {
  const [code] = await compileModules([entryPath]);
  return code;
}

/** Modules that are compiled together agree on the short names of private properties. */
export async function compileModules(entryPaths: string[]): Promise<string[]> {
  const [reserved, ...lowered] = await Promise.all([reservedNames(), ...entryPaths.map(lower)]);
  const exported = lowered.flatMap((code) => code.match(/(?<=\bexports\.)[\w$]+/g) ?? []);
  const nameCache: { vars?: object } = {};
  const modules: string[] = [];
  for (const code of lowered) {
    // Each module has its own scope, so only the properties' names carry over.
    delete nameCache.vars;
    const minified = await minify(code, {
      ecma: 5,
      toplevel: true,
      nameCache,
      compress: { passes: 2, inline: 1 },
      mangle: {
        properties: { builtins: true, keep_quoted: true, reserved: [...reserved, ...exported] },
      },
    });
    const program = parseScript(minified.code as string);
    mendForEspruino(program);
    useArrows(program);
    modules.push((await printScript(program)).code);
  }
  return modules;
}

async function lower(entryPath: string): Promise<string> {
  const script = await bundle(entryPath, { packages: "external" });
  checkBundle(script, ["exports"]);
  const program = parseScript((await toEs5(script)).code);
  inlineConstants(program);
  return (await printScript(program)).code;
}
