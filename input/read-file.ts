import { readFile, stat } from "node:fs/promises";
import { InputError } from "./input-error.js";

/** Refuses a file that is too large before reading any of it. */
export async function readInputFile(path: string, megabytesMax: number): Promise<Buffer> {
  const unreadable = (error: NodeJS.ErrnoException): never => {
    throw new InputError(`${path}: ${error.code === "ENOENT" ? "No such file" : error.message}`);
  };
  const stats = await stat(path).catch(unreadable);
  if (!stats.isFile()) throw new InputError(`${path}: Not a file`);
  if (stats.size > megabytesMax * 1e6) {
    throw new InputError(`${path}: Larger than the limit of ${megabytesMax} MB`);
  }
  return readFile(path).catch(unreadable);
}
