import { existsSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { z } from "zod";
import type { ClockMemory } from "../services/clock-memory.js";
import { CLOCK_NAME, ERAS_NAME } from "./names.js";
import { highestNumber, reserveNumber } from "./rising-number.js";
import { overwriteStored, readStored, replaceStored } from "./stored-file.js";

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

/** A disk may stay full for months, and a host with no battery clock would then start that far back. */
export async function saveClockMemory(dataDir: string, memory: ClockMemory): Promise<void> {
  const [path, content] = [join(dataDir, CLOCK_NAME), { host: hostname(), ...memory }];
  try {
    await replaceStored(path, content);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if ((code !== "ENOSPC" && code !== "EDQUOT") || !existsSync(path)) throw error;
    await overwriteStored(path, content);
  }
}

/** 0 if the folder has none. */
export function highestEra(dataDir: string): number {
  return highestNumber(join(dataDir, ERAS_NAME));
}

/** Durably takes an era from `least` up, above every earlier one. */
export function reserveEra(dataDir: string, least = 1): number {
  return reserveNumber(join(dataDir, ERAS_NAME), least);
}
