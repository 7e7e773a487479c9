/** One run: every board is checked before any is changed, and every board listens before one drives. */
import { setTimeout as sleep } from "node:timers/promises";
import { formatDuration } from "../../input/duration.js";
import { RoundJoiner, type Sighting } from "./matching.js";
import { LEASE_MS, Stamper } from "./stamper.js";
import type { Tally } from "./tally.js";
import { type Failure, judgeEvidence, judgePairs } from "./verdict.js";
import type { Wiring } from "./wiring.js";

/** Long enough to hear a source that pulses once a second. */
const LISTEN_MS = 1100;
const PULSE_WIDTH_MS = 20;
const OUTSIDE_POLL_MS = 50;
/** A run in which nothing is matched for this long has failed, and need not go on. */
const SILENCE_MS_MAX = 15_000;

export interface VerifyOptions {
  durationMs: number;
  /** Between the pulses of a board that drives. */
  periodMs: number;
  maxSkewMs: number;
  /** How long the boards have to be synced. */
  timeoutMs: number;
  signal: AbortSignal;
  consolePassword(): string;
  onPulse(elapsedMs: number): void;
  onWarning(text: string): void;
}

/** Ends the run at once. */
class Halt extends Error {
  constructor(readonly failures: Failure[]) {
    super();
  }
}

export async function verifyBench(
  { ends, driverId }: Wiring,
  tally: Tally,
  options: VerifyOptions,
): Promise<Failure[]> {
  const boards = ends.map(({ node, pin }) => new Stamper(node, pin, node.id === driverId));
  const failures = await measure(boards, tally, options)
    .catch((error): Failure[] => {
      if (options.signal.aborted) {
        const message = "The run was interrupted. To pass, it must reach its end.";
        return [{ kind: "interrupted", nodes: [], message }];
      }
      if (error instanceof Halt) return error.failures;
      throw error;
    })
    .finally(() => Promise.all(boards.map((board) => clean(board, options))));
  return [...failures, ...judgePairs(tally, options.maxSkewMs)];
}

async function clean(board: Stamper, { onWarning }: VerifyOptions): Promise<void> {
  if (await board.close()) return;
  onWarning(
    `${board.node.id} did not confirm the clean-up. Any stamping code removes itself within ${formatDuration(LEASE_MS)}.`,
  );
}

async function measure(
  boards: Stamper[],
  tally: Tally,
  options: VerifyOptions,
): Promise<Failure[]> {
  const { signal, durationMs } = options;
  await onEach(boards, (board) => board.open(options.consolePassword, options.timeoutMs, signal));
  const peers = boards.filter(({ isPeer }) => isPeer);
  if (peers.length > 0 && peers.length < boards.length) {
    throw halt(
      peers,
      "A peer keeps another time than the gateway's boards. Verify each kind apart, with --only.",
    );
  }
  signal.throwIfAborted();
  await onEach(boards, (board) => board.install());
  const driver = boards.find(({ isDriver }) => isDriver);
  if (driver) await takeWire(boards, driver, signal);

  const edgesBefore = boards.map(({ edges }) => edges);
  const joiner = new RoundJoiner();
  const startMs = performance.now();
  const elapsedMs = (): number => performance.now() - startMs;
  let matchedAtMs = 0;
  let silenceMs: number | undefined;
  for (let atMs = 0; atMs < durationMs && silenceMs === undefined; atMs = elapsedMs()) {
    if (driver) await onEach([driver], pulse);
    const round = await collect(boards);
    const sighting = driver ? round : joiner.add(round);
    if (sighting) {
      if (tally.add(sighting, atMs)) matchedAtMs = atMs;
      options.onPulse(atMs);
    }
    if (atMs - matchedAtMs > SILENCE_MS_MAX) silenceMs = SILENCE_MS_MAX;
    const nextMs = Math.min(atMs + (driver ? options.periodMs : OUTSIDE_POLL_MS), durationMs);
    await sleep(Math.max(Math.ceil(nextMs - elapsedMs()) + 1, 0), undefined, { signal });
  }
  // A board that has failed since the last pulse fails the run too.
  await collect(boards);
  const sawEdges = boards.map(({ edges }, index) => edges > edgesBefore[index]);
  return judgeEvidence(tally, { sawEdges, hasBounds: peers.length === 0, silenceMs });
}

/** The pull-ups hold an idle wire still, so any edge means that something else drives it. */
async function takeWire(boards: Stamper[], driver: Stamper, signal: AbortSignal): Promise<void> {
  await collect(boards);
  const edgesBefore = boards.map(({ edges }) => edges);
  await sleep(LISTEN_MS, undefined, { signal });
  await collect(boards);
  const disturbed = boards.filter(({ edges }, index) => edges > edgesBefore[index]);
  if (disturbed.length > 0) {
    throw halt(
      disturbed,
      "Something else drives the wire, so no board did. Disconnect it, or use its pulses with --outside.",
    );
  }
  await onEach([driver], () => driver.drive(0));
  await collect(boards);
}

async function pulse(driver: Stamper): Promise<void> {
  await driver.drive(1);
  await sleep(PULSE_WIDTH_MS);
  await driver.drive(0);
}

function collect(boards: Stamper[]): Promise<Sighting> {
  return onEach(boards, (board) => board.collect());
}

/** Waits for all, so that every board's trouble is reported and no console is left in mid-question. */
async function onEach<Value>(
  boards: Stamper[],
  step: (board: Stamper) => Promise<Value>,
): Promise<Value[]> {
  const results = await Promise.allSettled(boards.map(step));
  const failures = results.flatMap((result, index) =>
    result.status === "rejected" ? halt([boards[index]], result.reason.message).failures : [],
  );
  if (failures.length > 0) throw new Halt(failures);
  return results.map((result) => (result as PromiseFulfilledResult<Value>).value);
}

function halt(boards: Stamper[], text: string): Halt {
  const nodes = boards.map(({ node }) => node.id);
  return new Halt([{ kind: "board", nodes, message: `${nodes.join(", ")}: ${text}` }]);
}
