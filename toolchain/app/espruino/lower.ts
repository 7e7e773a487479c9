/** The later stages: modern JavaScript becomes the part of ES5 that Espruino runs correctly. */
import { type JscConfig, transform } from "@swc/core";
import type { Program } from "acorn";
import { type MinifyOptions, minify } from "terser";
import type { Script } from "./bundle.js";
import { hoistDeclarations } from "./hoist.js";
import { guardLeadingStrings } from "./leading-strings.js";
import { spellNumbers } from "./spell-numbers.js";
import { foldPowers } from "./mend/numbers.js";
import { repairScript } from "./repair.js";

/** Stand-ins for the swc helpers that call built-ins which Espruino lacks. */
const HELPERS: Record<string, string> = {
  _inherits: `(child, parent) {
    child.prototype = Object.create(parent.prototype);
    child.prototype.constructor = child;
    for (var key in parent) if (key !== "prototype") child[key] = parent[key];
  }`,
  _object_without_properties_loose: `(source, taken) {
    var rest = {};
    for (var key of Object.keys(source)) if (taken.indexOf(key) < 0) rest[key] = source[key];
    return rest;
  }`,
};

const SWC_HELPER = new RegExp(`^function (${Object.keys(HELPERS).join("|")})\\(.*?^}$`, "gms");

/** For our own modules, which keep to what swc's small, loose forms get right. */
export async function toEs5(script: Script): Promise<Script> {
  const { code, sourceMap } = await runSwc(script, { loose: true });
  return { code: code.replace(SWC_HELPER, standInFor), sourceMap };
}

export async function runSwc({ code, sourceMap }: Script, jsc: JscConfig): Promise<Script> {
  const output = await transform(code, {
    swcrc: false,
    isModule: false,
    sourceMaps: true,
    inputSourceMap: sourceMap,
    env: {
      targets: "ie 11",
      loose: jsc.loose,
      exclude: [
        // These only serve symbols and `Function.name`, which Espruino lacks.
        "transform-typeof-symbol",
        "transform-instanceof",
        "transform-function-name",
        // Espruino has these, and lowering them costs bytes and time.
        "transform-for-of",
        "transform-nullish-coalescing-operator",
      ],
    },
    jsc,
  });
  return { code: output.code, sourceMap: output.map as string };
}

/** Keeping the helper's line count keeps the source map. */
function standInFor(helper: string, name: string): string {
  return `function ${name}${HELPERS[name].replaceAll("\n", "")}${helper.replace(/[^\n]/g, "")}`;
}

/** It must follow any minifying, which would undo it. */
export function mendForEspruino(program: Program): void {
  foldPowers(program);
  hoistDeclarations(program);
  repairScript(program);
}

/** One line of ASCII, so that no line break can change its meaning. */
export async function printScript(program: Program, sourceMap?: string): Promise<Script> {
  spellNumbers(program);
  guardLeadingStrings(program);
  const output = await minify(program as never, {
    parse: { spidermonkey: true } as MinifyOptions["parse"],
    compress: false,
    mangle: false,
    format: { ecma: 5, ascii_only: true, inline_script: false, keep_numbers: true },
    sourceMap: sourceMap !== undefined && { content: sourceMap },
  });
  return { code: output.code as string, sourceMap: output.map as string };
}
