/** What a test needs that has no gateway in its process, and so should not load one. */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";

/** Only ends a wait that will never be over. */
export const PATIENTLY = { timeout: 60_000, interval: 50 };

export const eventually = <Result>(check: () => Result) => vi.waitFor(check, PATIENTLY);

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "driftlock-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
