/** What a test needs that has no gateway in its process, and so should not load one. */
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";

/** Only ends a wait that will never be over. */
export const PATIENTLY = { timeout: 60_000, interval: 50 };

export const eventually = (check: () => unknown) => vi.waitFor(check, PATIENTLY);

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "driftlock-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/**
 * A free port for a server that must be told one, or that starts twice. It is below those that the
 * system hands out, so another test cannot be given it while nothing listens.
 */
export async function lastingPort(): Promise<number> {
  const port = randomInt(10_000, 32_768);
  const server = createServer().listen(port, "127.0.0.1");
  const [listening] = await Promise.allSettled([once(server, "listening")]);
  if (listening.status === "rejected") return lastingPort();
  await once(server.close(), "close");
  return port;
}
