/** Names a build by what runs, so that boards with the same app and modules show the same name. */
import { createHash } from "node:crypto";
import { realpathSync } from "node:fs";
import { dirname, isAbsolute, relative, sep } from "node:path";

export { BUILD_FILE } from "../../firmware/core/desk-wire.js";

export interface Build {
  id: string;
  /** Its sources are relative to the app's folder. */
  sourceMap?: string;
}

/** In the built app, counted from 1. */
export interface Position {
  line: number;
  column: number;
}

/** Where source maps are kept. */
export interface BuildStore {
  keep(build: Build): Promise<void>;
  /** The first of these that is in the user's source, as `app.js:12:5`. */
  locate(id: string, positions: Position[]): string | undefined;
}

const ID_DIGITS = 8;

/** The map counts too: a comment that moves the lines changes no code. A board's config does not. */
export function identifyBuild(
  app: { code: string; sourceMap?: string },
  modules: { text: string }[],
  appPath?: string,
): Build {
  const sourceMap = app.sourceMap && placesOnly(app.sourceMap, appPath);
  const content = JSON.stringify([app.code, sourceMap, modules.map(({ text }) => text)]);
  return { id: createHash("sha256").update(content).digest("hex").slice(0, ID_DIGITS), sourceMap };
}

/** Neither the source's text nor the folder that it was built in is kept. */
function placesOnly(sourceMap: string, appPath?: string): string {
  const { version, sources, names, mappings } = JSON.parse(sourceMap);
  const folder = appPath === undefined ? "" : dirname(realpathSync(appPath));
  const shorten = (source: string): string =>
    isAbsolute(source) ? relative(folder, source).replaceAll(sep, "/") : source;
  return JSON.stringify({ version, sources: sources.map(shorten), names, mappings });
}
