/** Restarts a board, and waits until its new boot is synced. */
import { setTimeout as sleep } from "node:timers/promises";
import { appThrew, BootWatch, type Locate } from "./boot-watch.js";
import { FlashFailure } from "./console/failure.js";
import type { Link } from "./console/link.js";
import type { FlashJob, Installed } from "./console/platform.js";
import type { Row, StatusWatch } from "./status-watch.js";

/** Two of the gateway's ticks, after which the old boot's last row has arrived. */
const SETTLE_MS = 500;
const POLL_MS = 250;

export interface Wait {
  job: FlashJob;
  /** As the board was given it. */
  broker: string;
  link: Link;
  installed: Installed;
  watch: StatusWatch;
  isPeer: boolean;
  timeoutMs: number;
  steadyMs: number;
  locate: Locate;
}

/** Says how the board ended up. */
export async function restartAndAwaitSync({
  job,
  broker,
  link,
  installed,
  watch,
  isPeer,
  timeoutMs,
  steadyMs,
  locate,
}: Wait): Promise<string> {
  watch.announceRestart();
  await sleep(SETTLE_MS);
  watch.row = undefined;
  const boot = new BootWatch(link, { ...job.bench, broker }, locate);
  const restartMs = performance.now();
  await installed.restart();
  const endMs = performance.now() + timeoutMs;
  do {
    await sleep(POLL_MS);
    const ended =
      isPeer && !boot.fatal ? await peerOutcome(installed) : outcomeOf(watch.row, restartMs);
    // The stack may still be on its way.
    if (boot.thrown) await sleep(POLL_MS);
    if (boot.fatal) throw boot.fatal;
    if (ended) {
      await awaitSteady(boot, watch, steadyMs);
      return ended;
    }
  } while (performance.now() < endMs);
  throw explain(watch.row, boot, job, timeoutMs);
}

/** An app's first tick comes only after the sync. A console on TCP may have gone with the restart. */
async function awaitSteady(boot: BootWatch, watch: StatusWatch, steadyMs: number): Promise<void> {
  for (const endMs = performance.now() + steadyMs; ; await sleep(POLL_MS)) {
    if (boot.thrown) throw boot.thrown;
    if (watch.row?.diagnoses?.includes("throwing")) throw appThrew(`${watch.row.lastError}`);
    if (performance.now() >= endMs) return;
  }
}

/**
 * A row names no boot, and another running board may have this id. Every boot starts unsynced, so
 * the new one is that which has become synced since the restart.
 */
function outcomeOf(row: Row | undefined, restartMs: number): string | undefined {
  if (!row || row.clash) return undefined;
  if (row.asleepUntilMs) return "reached the gateway, and went to sleep";
  const isNewBoot = row.takenAtMs - (row.lastHeardMs - row.conditionSinceMs) >= restartMs;
  return isSynced(row) && isNewBoot ? describeSync(row) : undefined;
}

function describeSync({ errorBoundMs, errorBoundUntilMs }: Row): string {
  if (!errorBoundMs) return "synced";
  const roundedUpMs = (Math.ceil(errorBoundMs * 10) / 10).toFixed(1);
  return `synced to within ${roundedUpMs} ms${errorBoundUntilMs ? "" : " when heard"}`;
}

/** The old boot's will may come late, and its row keeps the status that it last reported. */
function isSynced({ online, status }: Row): boolean {
  return online && status === "synced";
}

/** No gateway reports on a peer, so it is asked. */
async function peerOutcome(installed: Installed): Promise<string | undefined> {
  const status = await installed.status?.().catch(() => undefined);
  if (status === "holdover") return "running, with no neighbour in step yet";
  return status === "synced" ? "synced with its peers" : undefined;
}

function explain(
  row: Row | undefined,
  boot: BootWatch,
  { node, bench }: FlashJob,
  timeoutMs: number,
): FlashFailure {
  const late = `The board was flashed, but did not sync within ${timeoutMs / 1000} s`;
  if (row && (row.clash || isSynced(row))) {
    return new FlashFailure(
      `Another running board has the id ${node.id}.`,
      "Give each board its own id.",
    );
  }
  if (row?.online) {
    return new FlashFailure(
      `${late}: the gateway last saw it ${row.status}.`,
      "Check its signal, and that its rating covers its oscillator.",
    );
  }
  return (
    boot.likely ??
    new FlashFailure(
      `${late}, and gave no reason.`,
      `Check that the app calls connect(), that the board's network is up, and that the gateway's prefix is "${bench.prefix}". --timeout waits longer.`,
    )
  );
}
