import { existsSync, readdirSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { z } from "zod";
import type { ClockMemory } from "../services/clock-memory.js";
import { CLOCK_NAME, ERAS_NAME } from "./names.js";
import {
  createStored,
  makeFolder,
  readStored,
  removeStored,
  replaceStored,
} from "./stored-file.js";

const ERA_FILE = z.object({ era: z.int().positive() });
const ERA_FILE_NAME = /^([1-9]\d{0,14})\.json$/;

const CLOCK_FILE = z.object({
  host: z.string(),
  eras: z.array(
    z.object({
      era: z.int().positive(),
      startMs: z.number(),
      lastServedMs: z.number(),
      ratePpm: z.number(),
      nextOffsetMs: z.number().optional(),
    }),
  ),
  servedMsMax: z.number(),
  rawRun: z.string(),
  rawMs: z.number(),
  ratePpm: z.number(),
  hostRatePpm: z.number(),
  datedEra: z.int().positive(),
});

/** Undefined before a folder's first run. */
export function loadClockMemory(dataDir: string): ClockMemory | undefined {
  const stored = readStored(join(dataDir, CLOCK_NAME), CLOCK_FILE);
  // A folder that has moved to another machine has another crystal to learn.
  return stored && { ...stored, hostRatePpm: stored.host === hostname() ? stored.hostRatePpm : 0 };
}

export function saveClockMemory(dataDir: string, memory: ClockMemory): Promise<void> {
  return replaceStored(join(dataDir, CLOCK_NAME), { host: hostname(), ...memory });
}

/** 0 if the folder has none. */
export function highestEra(dataDir: string): number {
  const folder = folderOf(dataDir);
  return existsSync(folder) ? Math.max(0, ...listEras(folder)) : 0;
}

/**
 * Durably takes an era from `least` up, above every earlier one. An era is a file that only one process
 * can create, so gateways on one folder never share one, and a crash leaves no lock behind.
 */
export function reserveEra(dataDir: string, least = 1): number {
  const folder = folderOf(dataDir);
  makeFolder(folder);
  for (;;) {
    const newest = highestEra(dataDir);
    // Read only to refuse a damaged file, or one of another format.
    readStored(pathOf(folder, newest), ERA_FILE);
    const era = Math.max(newest + 1, least);
    if (!createStored(pathOf(folder, era), { era })) continue;
    const eras = listEras(folder);
    // Below a higher era, the name may have been free only because it was used and then removed.
    if (eras.some((other) => other > era)) continue;
    for (const older of eras.filter((other) => other < era)) removeStored(pathOf(folder, older));
    return era;
  }
}

function folderOf(dataDir: string): string {
  return join(dataDir, ERAS_NAME);
}

function pathOf(folder: string, era: number): string {
  return join(folder, `${era}.json`);
}

function listEras(folder: string): number[] {
  return readdirSync(folder).flatMap(
    (name) => ERA_FILE_NAME.exec(name)?.slice(1).map(Number) ?? [],
  );
}
