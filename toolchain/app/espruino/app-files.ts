/** Tells the bundler where an app's files and modules are. Nothing is fetched. */
import { readFile } from "node:fs/promises";
import { dirname, extname } from "node:path";
import type { OnLoadResult, OnResolveArgs, OnResolveResult, Plugin, PluginBuild } from "esbuild";
import { spellSourceAsBytes } from "../../byte-string.js";
import { BUILT_IN_MODULES } from "../../boards/espruino-library.js";
import { BOARD_MODULES } from "../../install/espruino-modules.js";
import { didYouMean } from "../../../input/nearest.js";

/** Marks this plugin's own lookups, which esbuild answers. */
const OWN_LOOKUP = Symbol("own lookup");

export function appFiles(appPath: string, extraModules: string[]): Plugin {
  const external = [...BUILT_IN_MODULES, ...extraModules];
  return {
    name: "app-files",
    setup(build) {
      build.onResolve({ filter: /./ }, (request) => {
        if (request.pluginData === OWN_LOOKUP) return undefined;
        const { path } = request;
        const own = BOARD_MODULES.find((each) => each.name === path || each.importPath === path);
        if (own || external.includes(path)) return { path: own?.name ?? path, external: true };
        return findFile(build, request, dirname(appPath));
      });
      build.onLoad({ filter: /\.([cm]?[jt]s|json)$/ }, ({ path }) => loadFile(path));
    },
  };
}

async function findFile(
  build: PluginBuild,
  { path, kind, resolveDir }: OnResolveArgs,
  appFolder: string,
): Promise<OnResolveResult> {
  const isName = !path.startsWith(".") && kind !== "entry-point";
  if (isName && /^driftlock(\/|$)/.test(path)) return missing(path, "It is not a board module.");
  const places = isName ? [`./modules/${path}`, `./${path}`] : [];
  const lookups = [...places.map((place) => [place, appFolder]), [path, resolveDir]];
  for (const [place, folder] of lookups) {
    const found = await build.resolve(place, { kind, resolveDir: folder, pluginData: OWN_LOOKUP });
    // The path alone: a package.json's "type" must not turn an Espruino script into a module.
    if (found.path && !found.external) return { path: found.path };
  }
  if (!isName) return { errors: [{ text: `Cannot find the file "${path}".` }] };
  return missing(path, "Nothing is downloaded: save it in a modules folder beside the app.");
}

function missing(name: string, advice: string): OnResolveResult {
  const known = BOARD_MODULES.flatMap(({ name, importPath }) =>
    importPath ? [name, importPath] : [],
  );
  const hint = didYouMean(name, [...known, ...BUILT_IN_MODULES]);
  return { errors: [{ text: `Cannot find the module "${name}".${hint} ${advice}` }] };
}

async function loadFile(path: string): Promise<OnLoadResult> {
  const source = spellSourceAsBytes(await readFile(path));
  const extension = extname(path);
  // JSON has no \x escapes.
  if (extension === ".json") return { contents: `module.exports = ${source}`, loader: "js" };
  return { contents: source, loader: extension.endsWith("ts") ? "ts" : "js" };
}
