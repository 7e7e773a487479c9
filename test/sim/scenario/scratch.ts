import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";

/** A folder that lasts for one test file. The function writes a file in it, and gives its path. */
export function scratchFolder(): (name: string, contents: string | Buffer) => string {
  const folder = mkdtempSync(join(tmpdir(), "driftlock-"));
  afterAll(() => rmSync(folder, { recursive: true }));
  return (name, contents) => {
    writeFileSync(join(folder, name), contents);
    return join(folder, name);
  };
}
