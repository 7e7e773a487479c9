/** The later stages: modern JavaScript becomes the part of ES5 that Espruino runs correctly. */
import { transform } from "@swc/core";
import type { Program } from "acorn";
import { type MinifyOptions, minify } from "terser";
import type { Script } from "./bundle.js";
import { hoistDeclarations } from "./hoist.js";
import { foldPowers, repairScript } from "./repair.js";

/** swc's helper for `extends` needs the two-argument `Object.create`. */
const SWC_INHERITS = /^function _inherits\(.*?^}$/ms;
const INHERITS =
  "function _inherits(child, parent) { child.prototype = Object.create(parent.prototype); " +
  "child.prototype.constructor = child; " +
  "for (var key in parent) if (key !== 'prototype') child[key] = parent[key]; }";

export async function toEs5({ code, sourceMap }: Script): Promise<Script> {
  const output = await transform(code, {
    swcrc: false,
    isModule: false,
    sourceMaps: true,
    inputSourceMap: sourceMap,
    env: {
      targets: "ie 11",
      loose: true,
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
    jsc: { loose: true },
  });
  // Keeping the line count keeps the source map.
  const withLinesOf = (helper: string): string => INHERITS + helper.replace(/[^\n]/g, "");
  return { code: output.code.replace(SWC_INHERITS, withLinesOf), sourceMap: output.map as string };
}

/** It must follow any minifying, which would undo it. */
export function mendForEspruino(program: Program): void {
  foldPowers(program);
  hoistDeclarations(program);
  repairScript(program);
}

/** One line of ASCII, so that no line break can change its meaning. */
export async function printScript(program: Program, sourceMap?: string): Promise<Script> {
  const output = await minify(program as never, {
    parse: { spidermonkey: true } as MinifyOptions["parse"],
    compress: false,
    mangle: false,
    format: { ecma: 5, ascii_only: true, inline_script: false, keep_quoted_props: true },
    sourceMap: sourceMap !== undefined && { content: sourceMap },
  });
  return { code: output.code as string, sourceMap: output.map as string };
}
