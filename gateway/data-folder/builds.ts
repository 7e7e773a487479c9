/** The source map of each build that has been put on a board, so that an error can name its line. */
import { readdirSync, rmSync, statSync } from "node:fs";
import { utimes } from "node:fs/promises";
import { join } from "node:path";
import { originalPositionFor, TraceMap } from "@jridgewell/trace-mapping";
import { z } from "zod";
import { NO_COLUMN } from "../../firmware/core/desk-wire.js";
import { type AppReport, type Position, withPlace } from "../services/fleet/app-report.js";
import { BUILDS_NAME } from "./names.js";
import { makeFolder, readStored, replaceStored } from "./stored-file.js";

/** Those that were last installed, or last heard of from a board, stay. */
export const BUILDS_MAX = 200;
const OPEN_MAPS_MAX = 16;
const NOTE_GAP_MS = 3_600_000;
/** What a place is called when the build's map is not here. */
const BUILT_APP = "driftlock.app";
const BUILT_LUA_APP = "app.lua";

const BUILD = z.object({ sourceMap: z.string() });

export async function keepBuild(
  dataDir: string,
  { id, sourceMap }: { id: string; sourceMap?: string },
): Promise<void> {
  if (sourceMap === undefined) return;
  const folder = join(dataDir, BUILDS_NAME);
  makeFolder(folder);
  await replaceStored(pathOf(dataDir, id), { sourceMap });
  const newestFirst = readdirSync(folder)
    .filter((name) => name.endsWith(".json"))
    .map((name) => join(folder, name))
    .map((path) => ({ path, usedMs: statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0 }))
    .sort((one, other) => other.usedMs - one.usedMs);
  for (const { path } of newestFirst.slice(BUILDS_MAX)) rmSync(path, { force: true });
}

/** A report's last error, as `app.js:12:5: Error: boom`. */
export function describeError(dataDir: string, report?: AppReport): string | undefined {
  if (report?.lastError === undefined) return undefined;
  const { positions, text } = report.lastError;
  return withPlace(new BuildMaps(dataDir).locate(report.build, positions), text);
}

export class BuildMaps {
  readonly #dataDir: string;
  readonly #open = new Map<string, TraceMap>();
  readonly #notedMs = new Map<string, number>();

  constructor(dataDir: string) {
    this.#dataDir = dataDir;
  }

  keep(build: { id: string; sourceMap?: string }): Promise<void> {
    return keepBuild(this.#dataDir, build);
  }

  /** The build's helpers have no source, and are passed over for the user's line that called them. */
  locate(build: string | null, positions: Position[]): string | undefined {
    if (positions.length === 0) return undefined;
    try {
      const map = build === null ? undefined : this.#mapOf(build);
      for (const { line, column } of positions) {
        const found = map && originalPositionFor(map, { line, column: Math.max(column - 1, 0) });
        if (!found?.source) continue;
        return `${found.source}:${found.line}${column === NO_COLUMN ? "" : `:${found.column + 1}`}`;
      }
    } catch {
      // A damaged map, or a place that cannot be, must not hide the error itself.
    }
    const [{ line, column }] = positions;
    return column === NO_COLUMN ? `${BUILT_LUA_APP}:${line}` : `${BUILT_APP}:${line}:${column}`;
  }

  /** Spares a build that still runs from being pruned. */
  noteRunning(build: string): void {
    if (Date.now() - (this.#notedMs.get(build) ?? 0) < NOTE_GAP_MS) return;
    if (this.#notedMs.size >= BUILDS_MAX) this.#notedMs.clear();
    const now = new Date();
    this.#notedMs.set(build, +now);
    // Another data folder may have installed it.
    utimes(pathOf(this.#dataDir, build), now, now).catch(() => {});
  }

  #mapOf(build: string): TraceMap | undefined {
    if (!this.#open.has(build)) {
      const stored = readStored(pathOf(this.#dataDir, build), BUILD);
      if (stored === undefined) return undefined;
      if (this.#open.size >= OPEN_MAPS_MAX) this.#open.clear();
      this.#open.set(build, new TraceMap(stored.sourceMap));
    }
    return this.#open.get(build);
  }
}

function pathOf(dataDir: string, id: string): string {
  return join(dataDir, BUILDS_NAME, `${id}.json`);
}
