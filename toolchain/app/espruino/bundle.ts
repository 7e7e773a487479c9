/** The first stage: TypeScript and local files become one flat script that Espruino can be given. */
import { readFileSync } from "node:fs";
import { dirname, relative, resolve } from "node:path";
import { originalPositionFor, TraceMap } from "@jridgewell/trace-mapping";
import { type BuildFailure, type BuildOptions, build, type Message, type Metafile } from "esbuild";
import { findProblems } from "./check-script.js";
import { InputError, PROBLEMS_SHOWN_MAX } from "../../../input/input-error.js";
import { parseScript, startOf } from "../../syntax-tree.js";

/** Characters outside ASCII are spelt as bytes before parsing, which stops at one that is in code. */
const SPELT_BYTE = /^.?\\x[c-f][\da-f]/;
const NOT_ASCII =
  'Espruino takes only ASCII outside text and comments. Rename it, or quote a key: object["größe"].';

export interface Script {
  code: string;
  /** Its sources are absolute paths. */
  sourceMap: string;
}

export async function bundle(
  entryPath: string,
  options: BuildOptions = {},
): Promise<Script & { metafile: Metafile }> {
  const folder = dirname(resolve(entryPath));
  const result = await build({
    entryPoints: [resolve(entryPath)],
    absWorkingDir: folder,
    outfile: "bundle.out.js",
    bundle: true,
    // The one format that adds no wrapper and leaves `require` as it is.
    format: "cjs",
    platform: "neutral",
    mainFields: ["module", "main"],
    target: "es2022",
    tsconfigRaw: { compilerOptions: { useDefineForClassFields: false } },
    sourcemap: "external",
    sourcesContent: false,
    logLevel: "silent",
    ...options,
    metafile: true,
    write: false,
  }).catch((error: BuildFailure) => {
    if (!error.errors) throw error;
    throw problemsError(error.errors.map((each) => describeMessage(each, folder)));
  });
  const [mapFile, codeFile] = result.outputFiles;
  const map = JSON.parse(mapFile.text);
  map.sources = map.sources.map((source: string) => resolve(folder, decodeURIComponent(source)));
  return { code: codeFile.text, sourceMap: JSON.stringify(map), metafile: result.metafile };
}

/** Throws an InputError that lists what Espruino cannot run, by source file and line. */
export function checkBundle({ code, sourceMap }: Script, extraGlobals: string[]): void {
  const map = new TraceMap(sourceMap);
  const lines = findProblems(parseScript(code), extraGlobals)
    .sort((a, b) => a.node.start - b.node.start)
    .flatMap(({ node, cause }) => {
      const { source, line, name } = originalPositionFor(map, startOf(node));
      if (node.type === "Identifier" && isDroppedImport(source, name ?? node.name)) return [];
      // The bundler's own helpers have no source.
      return source === null ? [] : [describe(source, line, cause)];
    });
  if (lines.length > 0) throw problemsError([...new Set(lines)]);
}

/** esbuild drops a TypeScript import that only unreachable code uses, and keeps that code. */
function isDroppedImport(path: string | null, name: string): boolean {
  if (!path?.endsWith("ts")) return false;
  const imports = readFileSync(path, "utf8").match(/\bimport\s(?!type\s)[\w$\s,{}*]+\bfrom\b/g);
  return imports?.some((each) => each.split(/[^\w$]+/).includes(name)) ?? false;
}

function describeMessage({ location, text }: Message, folder: string): string {
  if (!location) return text;
  const { file, line, lineText, column } = location;
  const isSpelt = SPELT_BYTE.test(lineText.slice(Math.max(column - 1, 0)));
  return describe(resolve(folder, file), line, isSpelt ? NOT_ASCII : text);
}

function describe(path: string, line: number, cause: string): string {
  const nearby = relative(".", path);
  return `${nearby.startsWith("..") ? path : nearby}:${line}: ${cause}`;
}

function problemsError(lines: string[]): InputError {
  const hidden = lines.splice(PROBLEMS_SHOWN_MAX).length;
  return new InputError([...lines, ...(hidden > 0 ? [`and ${hidden} more`] : [])].join("\n"));
}
