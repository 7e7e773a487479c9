/** Restarts a board, and waits until its new boot is synced. */
import { setTimeout as sleep } from "node:timers/promises";
import { BootWatch } from "./boot-watch.js";
import { FlashFailure } from "./failure.js";
import type { Link } from "./link.js";
import type { FlashJob, Installed } from "./platform.js";
import type { Row, StatusWatch } from "./status-watch.js";

/** Two of the gateway's ticks, after which the old boot's last row has arrived. */
const SETTLE_MS = 500;
const POLL_MS = 100;

export interface Wait {
  job: FlashJob;
  link: Link;
  installed: Installed;
  watch: StatusWatch;
  isPeer: boolean;
  timeoutMs: number;
}

/** Says how the board ended up. */
export async function restartAndAwaitSync({
  job,
  link,
  installed,
  watch,
  isPeer,
  timeoutMs,
}: Wait): Promise<string> {
  await sleep(SETTLE_MS);
  const oldHeardMs = watch.latest?.lastHeardMs;
  const freshRow = (): Row | undefined =>
    watch.latest?.lastHeardMs === oldHeardMs ? undefined : watch.latest;
  // A board that sleeps, or has left its telnet session, cannot be asked.
  const askBoard = async (): Promise<string | undefined> =>
    installed.status?.().catch(() => undefined);

  async function outcome(): Promise<string | undefined> {
    if (isPeer) {
      const status = await askBoard();
      if (status === "holdover") return "running, with no neighbour in step yet";
      return status === "synced" ? "synced with its peers" : undefined;
    }
    const row = freshRow();
    if (!row || row.clash) return undefined;
    if (row.asleepUntilMs) return "reached the gateway, and went to sleep";
    // A row names no boot, so it could be of another board with this id.
    if (row.status !== "synced" || (await askBoard()) === "unsynced") return undefined;
    return `synced to within ${row.boundMs?.toPrecision(3)} ms`;
  }

  const boot = new BootWatch(link, job.bench);
  await installed.restart();
  const endMs = performance.now() + timeoutMs;
  while (performance.now() < endMs) {
    await sleep(POLL_MS);
    const ended = boot.fatal ? undefined : await outcome();
    if (boot.fatal) throw boot.fatal;
    if (ended) return ended;
  }
  throw explain(freshRow(), boot, job, timeoutMs);
}

function explain(
  row: Row | undefined,
  boot: BootWatch,
  { node, bench }: FlashJob,
  timeoutMs: number,
): FlashFailure {
  const late = `The board was flashed, but did not sync within ${timeoutMs / 1000} s`;
  if (row?.clash || row?.status === "synced") {
    return new FlashFailure(
      `Another running board has the id ${node.id}.`,
      "Give each board its own id.",
    );
  }
  if (row) {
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
