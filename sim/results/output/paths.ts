/** Checks the output files before a run that may take hours. */
import { accessSync, constants, statSync, truncateSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { InputError } from "../../../input/input-error.js";

/**
 * `outputs` are paths by what they hold. Once all can be written, old ones are emptied, so that an
 * interrupted run does not leave an earlier verdict behind.
 */
export function claimOutputs(outputs: Record<string, string | undefined>, inputs: string[]): void {
  const owners = new Map(inputs.map((path) => [identityOf(path), "an input of the run"]));
  const stale: string[] = [];
  for (const [what, path] of Object.entries(outputs)) {
    if (path === undefined) continue;
    try {
      const stats = statSync(path, { throwIfNoEntry: false });
      if (stats?.isDirectory() || /[/\\]$/.test(path)) throw new Error(`${path} is a folder`);
      accessSync(stats ? path : `${dirname(path)}/.`, constants.W_OK);
      // Anything may share /dev/null, or a pipe.
      if (stats && !stats.isFile()) continue;
      const owner = owners.get(identityOf(path));
      if (owner) throw new Error(`${path} is also ${owner}`);
      owners.set(identityOf(path), `the ${what}`);
      if (stats) stale.push(path);
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      const cause = code === "ENOENT" ? `there is no folder ${dirname(path)}` : message;
      throw new InputError(`Cannot write the ${what}: ${cause}`);
    }
  }
  for (const path of stale) truncateSync(path);
}

/** The same for every name of one file. */
function identityOf(path: string): string {
  const stats = statSync(path, { throwIfNoEntry: false, bigint: true });
  return stats ? `${stats.dev} ${stats.ino}` : resolve(path);
}
