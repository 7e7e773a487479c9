/** Compiles driftlock's own board modules, as small as they will go. It needs the source tree. */
import type { AnyNode, Program } from "acorn";
import { minify } from "terser";
import { useArrows } from "./arrows.js";
import { bundle, checkBundle, type Script } from "../../app/espruino/bundle.js";
import { gatherCold } from "./cold-functions.js";
import { declareHotNamesFirst } from "./hot-names.js";
import { inlineConstants } from "./inline-constants.js";
import { mendForEspruino, printScript, toEs5 } from "../../app/espruino/lower.js";
import { markedNames } from "./marked-names.js";
import { packRecords } from "./pack-records.js";
import { reservedNames } from "./reserved-names.js";
import {
  aliasMath,
  aliasParts,
  aliasPrefix,
  PARTS_ALIAS,
  PREFIX_ALIAS,
  aliasUndefined,
  dropForwarders,
  giveBusyNamesOneLetter,
  UNDEFINED_ALIAS,
} from "./shorten.js";
import { sinkCalls } from "./sink-calls.js";
import { dissolveSingletons } from "./singletons.js";
import { packagePath } from "../../package-path.js";
import { memberName, nodesOf, objectName, parseScript } from "../../syntax-tree.js";

/** The text of one module. The entry assigns to `exports` by hand. */
export async function compileModule(entryPath: string): Promise<string> {
  const [code] = await compileModules([entryPath]);
  return code;
}

/** How one build has named private properties, and the names that it has left alone. */
export interface ShortNames {
  reserved?: string[];
  nameCache: { vars?: object };
}

/** The app modules' own, with which one of them can be compiled again by itself. */
export const SHORT_NAMES_PATH = packagePath("dist", "toolchain", "short-names.json");

/** Modules that are compiled with the same `names` agree on them. It adds to those. */
export async function compileModules(
  entryPaths: string[],
  names: ShortNames = { nameCache: {} },
): Promise<string[]> {
  const [known, ...lowered] = await Promise.all([
    names.reserved ?? reservedNames(),
    ...entryPaths.map(lower),
  ]);
  const kept = lowered.flatMap(({ code }) => nodesOf(parseScript(code)).flatMap(nameKeptBy));
  const reserved = (names.reserved = [...new Set([...known, ...kept])]);
  const { nameCache } = names;
  const modules: string[] = [];
  for (const { code, hot } of lowered) {
    // Each module has its own scope, so only the properties' names carry over.
    delete nameCache.vars;
    const minified = await minify(code, {
      ecma: 5,
      toplevel: true,
      nameCache,
      // Early returns stay, since Espruino still has to read a branch that it does not take.
      // sinkCalls has already moved the functions that are worth moving.
      compress: {
        passes: 3,
        inline: 1,
        if_return: false,
        reduce_funcs: false,
        keep_fargs: false,
        pure_funcs: ["getTime"],
      },
      mangle: {
        reserved: [UNDEFINED_ALIAS, PREFIX_ALIAS, PARTS_ALIAS],
        properties: { builtins: true, reserved },
      },
    });
    const program = parseScript(minified.code as string);
    mendForEspruino(program);
    useArrows(program);
    aliasUndefined(program);
    declareHotNamesFirst(program, hot);
    aliasPrefix(program);
    aliasParts(program);
    giveBusyNamesOneLetter(program);
    modules.push((await printScript(program)).code);
  }
  return modules;
}

async function lower(entryPath: string): Promise<{ code: string; hot: string[] }> {
  const script = await bundle(entryPath, { packages: "external" });
  checkBundle(script, ["exports"]);
  const flat = await rewrite(script, inlineConstants, packRecords, dissolveSingletons);
  const unmoved = markedNames(script, "unmoved");
  const copied = markedNames(script, "copied");
  const lean = await rewrite(flat, dropForwarders, (program) =>
    sinkCalls(program, unmoved, copied),
  );
  const gathered = await rewrite(lean, (program) =>
    gatherCold(program, markedNames(script, "cold")),
  );
  const { code } = await rewrite(await toEs5(gathered), inlineConstants, aliasMath);
  return { code, hot: markedNames(script, "hot") };
}

function rewrite({ code }: Script, ...passes: ((program: Program) => void)[]): Promise<Script> {
  const program = parseScript(code);
  for (const pass of passes) pass(program);
  return printScript(program);
}

/** An export is public, and any string may be used as a key, as lowered getters are. */
function nameKeptBy(node: AnyNode): string[] {
  if (node.type === "Literal" && typeof node.value === "string") return [node.value];
  const member = memberName(node);
  return member !== undefined && objectName(node) === "exports" ? [member] : [];
}
