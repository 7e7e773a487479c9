/** Builds a user's app into one script, for a board or for the simulator. */
import { existsSync, realpathSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { originalPositionFor, TraceMap } from "@jridgewell/trace-mapping";
import type { BuildOptions } from "esbuild";
import { appFiles } from "./app-files.js";
import { bundle, checkBundle, type Script } from "./bundle.js";
import { type DateUse, rewritePresentDates, SET_ZONE, useOfDate } from "./dates.js";
import { InputError } from "../../../input/input-error.js";
import { mendLocalDates } from "./local-dates.js";
import { mendApp } from "./mend-app.js";
import {
  CALENDAR_MODULE,
  DATE_PART,
  EDGES_PART,
  SLEEP_PART,
  withDependencies,
  withErasPart,
  withReplicaPart,
} from "../../install/espruino-modules.js";
import { analyseScopes, memberName, nodesOf, parseScript, startOf } from "../../syntax-tree.js";
import { trimHelpers } from "./trim-helpers.js";

export interface BuiltApp extends Script {
  /** The driftlock modules that it needs, dependencies first. */
  modules: string[];
}

export interface AppOptions {
  /** Globals that something else defines, such as a scenario's stubs. */
  extraGlobals?: string[];
  /** Modules that something else provides. Their `require` calls are left alone. */
  extraModules?: string[];
  /** For a script that runs beside the app: it neither sets the zone nor changes `Date`. */
  leavesDate?: boolean;
}

/** It comes first, since between the parts of a long sleep it does not return. */
const LOAD_SLEEP_PART = `if (global.ESP32) require("${SLEEP_PART}");`;

/** Names are kept and statements are not merged, so that an error on the board can be read. */
export async function buildApp(path: string, options: AppOptions = {}): Promise<BuiltApp> {
  if (!existsSync(path) || !statSync(path).isFile()) {
    throw new InputError(`Cannot find the app "${path}".`);
  }
  const appPath = realpathSync(path);
  const { imports, modulePaths, dates, ...bundled } = await bundleApp(appPath, options);
  const script = restoreGlobalNames(bundled, appPath);
  // esbuild leaves `__super` undeclared in a TypeScript constructor that can never run.
  checkBundle(script, ["__super", ...(options.extraGlobals ?? [])]);
  const program = parseScript(script.code);
  trimHelpers(program, script.sourceMap);
  if (dates === "present") rewritePresentDates(program);
  if (dates !== "none") mendLocalDates(program);
  const names = withDependencies(imports).map((module) => module.name);
  const modules = withErasPart(
    withDependencies(withReplicaPart(names, script.code)).map((module) => module.name),
    script.code,
  );
  return { ...(await mendApp(program, script, modulePaths)), modules };
}

async function bundleApp(
  path: string,
  { extraGlobals = [], extraModules = [], leavesDate }: AppOptions,
): Promise<Script & { imports: string[]; modulePaths: string[]; dates: DateUse }> {
  const options: BuildOptions = {
    plugins: [appFiles(path, extraModules)],
    define: { this: "global" },
    // Espruino calls `onInit`, and the console may call anything.
    treeShaking: false,
  };
  let result = await bundle(path, options);
  if (Object.values(result.metafile.inputs).at(-1)?.format === "esm") {
    // Importing the app drops its exports, for which a board has no use or place.
    const stdin = { contents: `import ${JSON.stringify(path)}`, resolveDir: dirname(path) };
    Object.assign(options, { entryPoints: [], stdin });
    result = await bundle(path, options);
  }
  const loaded = Object.values(result.metafile.outputs).flatMap((output) =>
    output.imports.map((each) => each.path),
  );
  const sleeps = !extraGlobals.includes("ESP32") && sleepsOnEsp32(result.code);
  const dates = leavesDate || extraGlobals.includes("Date") ? "none" : useOfDate(result.code);
  const stampsEdges =
    result.code.includes("setWatch") &&
    withDependencies(loaded).some(({ name }) => name === "driftlock-order");
  const prelude = [
    ...(stampsEdges ? [`require("${EDGES_PART}");`] : []),
    ...(sleeps ? [LOAD_SLEEP_PART] : []),
    ...(dates !== "none" || loaded.includes(CALENDAR_MODULE) ? [SET_ZONE] : []),
    ...(dates === "present" ? [`require("${DATE_PART}");`] : []),
  ].join("");
  if (prelude) result = await bundle(path, { ...options, banner: { js: prelude } });
  const { code, sourceMap, metafile } = result;
  const imports = loaded.concat(
    sleeps ? SLEEP_PART : [],
    dates === "present" ? DATE_PART : [],
    stampsEdges ? EDGES_PART : [],
  );
  const modulePaths = Object.entries(metafile.inputs)
    .filter(([, { format }]) => format === "esm")
    .map(([input]) => resolve(dirname(path), input));
  return { code, sourceMap, imports, modulePaths, dates };
}

/** The object may reach the call under another name, so the two are looked for apart. */
function sleepsOnEsp32(code: string): boolean {
  if (!code.includes("deepSleep")) return false;
  const names = nodesOf(parseScript(code)).map((node) =>
    node.type === "Identifier" ? node.name : memberName(node),
  );
  return names.includes("ESP32") && names.includes("deepSleep");
}

/**
 * On Espruino a module sees the app's globals. The bundler keeps the two apart, by renaming the
 * app's `clock` to `clock2`, so this puts the name back. Padding keeps the source map.
 */
function restoreGlobalNames({ code, sourceMap }: Script, appPath: string): Script {
  const { top } = analyseScopes(parseScript(code));
  const map = new TraceMap(sourceMap);
  const undeclared = new Set(top.through.map((each) => each.identifier.name));
  let restored = code;
  for (const { identifiers, references } of top.variables) {
    if (identifiers.length === 0) continue;
    const { name, source } = originalPositionFor(map, startOf(identifiers[0]));
    // An imported file's own variables stay private.
    if (source !== appPath || !name || !undeclared.has(name)) continue;
    for (const { start, end } of [...identifiers, ...references.map((each) => each.identifier)]) {
      restored = restored.slice(0, start) + name.padEnd(end - start) + restored.slice(end);
    }
  }
  return { code: restored, sourceMap };
}
