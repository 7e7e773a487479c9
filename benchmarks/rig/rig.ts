import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

/** Owns the processes and folders of one run. */
export interface Rig {
  makeFolder(): string;
  /** Clean-ups run last first. */
  defer(cleanUp: () => unknown): void;
}

export async function withRig<Result>(run: (rig: Rig) => Promise<Result>): Promise<Result> {
  const root = mkdtempSync(join(tmpdir(), "driftlock-rig-"));
  const cleanUps: (() => unknown)[] = [() => rmSync(root, { recursive: true, force: true })];
  async function cleanUpAll(): Promise<void> {
    while (cleanUps.length > 0) await cleanUps.shift()?.();
  }
  // An interpreter outlives Ctrl-C, and would keep a core busy for good.
  const interrupt = (): void => void cleanUpAll().then(() => process.exit(1));
  process.once("SIGINT", interrupt);
  try {
    return await run({
      makeFolder: () => mkdtempSync(join(root, "part-")),
      defer: (cleanUp) => cleanUps.unshift(cleanUp),
    });
  } finally {
    await cleanUpAll();
    process.off("SIGINT", interrupt);
  }
}

/** What the progress promise allows. */
const PATIENCE_MS = 60_000;
const POLL_MS = 20;

/** `describe` says what did not happen. */
export async function waitUntil(holds: () => boolean, describe: () => string): Promise<void> {
  const deadlineMs = performance.now() + PATIENCE_MS;
  while (!holds()) {
    if (performance.now() > deadlineMs) throw new Error(describe());
    await sleep(POLL_MS);
  }
}
