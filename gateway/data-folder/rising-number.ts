/**
 * A number that only rises, kept in a folder of its own. It is a file's name, which only one process
 * can create, so processes never share one, and a crash leaves no lock behind. Each is a new name for
 * the last one's file. That takes no block and no inode, so the number rises on a full disk too.
 */
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { createStored, linkStored, makeFolder, readStored, removeStored } from "./stored-file.js";

const FILE_NAME = /^([1-9]\d{0,14})\.json$/;

/** 0 if there is none. */
export function highestNumber(folder: string): number {
  return existsSync(folder) ? Math.max(0, ...listNumbers(folder)) : 0;
}

/** Durably takes a number from `least` up, above every earlier one. */
export function reserveNumber(folder: string, least: number): number {
  const pathOf = (number: number): string => join(folder, `${number}.json`);
  makeFolder(folder);
  for (;;) {
    const newest = highestNumber(folder);
    // It refuses a damaged file, or one of another format.
    const hasFile = readStored(pathOf(newest), z.object({})) !== undefined;
    const number = Math.max(newest + 1, least);
    const path = pathOf(number);
    if (!(hasFile ? linkStored(pathOf(newest), path) : createStored(path, {}))) continue;
    const numbers = listNumbers(folder);
    // Below a higher number, the name may have been free only because it was used and then removed.
    if (numbers.some((other) => other > number)) continue;
    for (const older of numbers.filter((other) => other < number)) removeStored(pathOf(older));
    return number;
  }
}

function listNumbers(folder: string): number[] {
  return readdirSync(folder).flatMap((name) => FILE_NAME.exec(name)?.slice(1).map(Number) ?? []);
}
