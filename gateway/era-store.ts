import { readdirSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { createStored, makeFolder, readStored, removeStored } from "./stored-file.js";

const ERA_FILE = z.object({ era: z.int().positive() });
const ERA_FILE_NAME = /^([1-9]\d{0,14})\.json$/;

/**
 * Durably takes an era above every earlier one. An era is a file that only one process can create,
 * so gateways on one folder never share one, and a crash leaves no lock behind.
 */
export function reserveEra(dataDir: string): number {
  const folder = join(dataDir, "eras");
  const pathOf = (era: number): string => join(folder, `${era}.json`);
  makeFolder(folder);
  for (;;) {
    const newest = Math.max(0, ...listEras(folder));
    // Read only to refuse a damaged file, or one of another format.
    readStored(pathOf(newest), ERA_FILE);
    const era = newest + 1;
    if (!createStored(pathOf(era), { era })) continue;
    const eras = listEras(folder);
    // Below a higher era, the name may have been free only because it was used and then removed.
    if (eras.some((other) => other > era)) continue;
    for (const older of eras.filter((other) => other < era)) removeStored(pathOf(older));
    return era;
  }
}

function listEras(folder: string): number[] {
  return readdirSync(folder).flatMap(
    (name) => ERA_FILE_NAME.exec(name)?.slice(1).map(Number) ?? [],
  );
}
