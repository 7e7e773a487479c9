/**
 * Learns how much faster than the raw clock the wall clock runs: the crystal's error, as the time
 * daemon corrects it. A slew must not be taken for that, and a long one is just as steady. But a
 * daemon counts what it has yet to slew in the error that it states. So a steady gain well beyond
 * the error stated before it is no slew.
 */
import type { HostReading } from "./host-clocks.js";

const BLOCK_MS = 300_000;
/** Blocks are steady while each is this near to the mean of those before. */
const STEADY_PPM = 3;
const STEADY_MS_MIN = 3 * BLOCK_MS;
const STATED_ERROR_MARGIN = 2;
/** Where no error is stated, a rate must last longer, and be one that a common crystal can have. */
const UNVOUCHED_MS_MIN = 3_600_000;
const UNVOUCHED_PPM_MAX = 60;

interface Block {
  start: HostReading;
  /** The least that was stated in it. */
  errorMs: number;
}

interface Stretch {
  start: HostReading;
  /** That of its second block. The first may have begun just before a slew, with nothing to state. */
  errorMs?: number;
}

export function ratePpmBetween(earlier: HostReading, later: HostReading): number {
  return ((later.wallMs - earlier.wallMs) / (later.rawMs - earlier.rawMs) - 1) * 1e6;
}

export class HostRate {
  #block: Block | undefined;
  /** The steady blocks that end where the present one starts. */
  #steady: Stretch | undefined;

  constructor(public ratePpm: number) {}

  /** Call it when the wall clock has jumped. */
  restart(): void {
    this.#block = this.#steady = undefined;
  }

  add(reading: HostReading, statedErrorMs: number | null): void {
    const errorMs = statedErrorMs ?? Infinity;
    const block = (this.#block ??= { start: reading, errorMs });
    block.errorMs = Math.min(block.errorMs, errorMs);
    if (reading.rawMs - block.start.rawMs < BLOCK_MS) return;
    this.#block = { start: reading, errorMs };
    const blockPpm = ratePpmBetween(block.start, reading);
    const steady = this.#steady;
    if (steady && Math.abs(blockPpm - ratePpmBetween(steady.start, block.start)) <= STEADY_PPM) {
      steady.errorMs ??= block.errorMs;
      this.#learn(steady.start, reading, steady.errorMs);
    } else {
      this.#steady = { start: block.start };
    }
  }

  #learn(start: HostReading, end: HostReading, errorMs: number): void {
    const spanMs = end.rawMs - start.rawMs;
    const ratePpm = ratePpmBetween(start, end);
    const gainMs = (Math.abs(ratePpm - this.ratePpm) * (spanMs - 2 * BLOCK_MS)) / 1e6;
    const isNoSlew =
      errorMs === Infinity
        ? spanMs >= UNVOUCHED_MS_MIN && Math.abs(ratePpm) <= UNVOUCHED_PPM_MAX
        : spanMs >= STEADY_MS_MIN && gainMs > STATED_ERROR_MARGIN * errorMs;
    if (isNoSlew) this.ratePpm = ratePpm;
  }
}
