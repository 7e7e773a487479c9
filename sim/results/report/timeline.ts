/** One board's run, in a fixed number of slots. A slot keeps its extremes, so no peak is lost. */
import type { Sample } from "../figures/sample.js";

/** Slot `i` covers the time after `i * slotMs`, up to the next. NaN means no answer in all of it. */
export interface Timeline {
  slotMs: number;
  errorLowMs: Float32Array;
  errorHighMs: Float32Array;
  /** The board's claim about its own error, at its widest. */
  boundLowMs: Float32Array;
  boundHighMs: Float32Array;
  /** The gravest status of the slot, as a place in `STATUSES`. */
  status: Uint8Array;
}

export const STATUSES: Sample["status"][] = ["synced", "holdover", "off", "unsynced", "fault"];

export function emptyTimeline(slotMs: number, slots: number): Timeline {
  const unknown = (): Float32Array => new Float32Array(slots).fill(NaN);
  return {
    slotMs,
    errorLowMs: unknown(),
    errorHighMs: unknown(),
    boundLowMs: unknown(),
    boundHighMs: unknown(),
    status: new Uint8Array(slots),
  };
}

export function addSample(timeline: Timeline, sample: Sample): void {
  const { errorMs = NaN, earliestMs = NaN, latestMs = NaN } = sample;
  const slot = Math.ceil(sample.atMs / timeline.slotMs) - 1;
  lower(timeline.errorLowMs, slot, errorMs);
  raise(timeline.errorHighMs, slot, errorMs);
  lower(timeline.boundLowMs, slot, errorMs - latestMs);
  raise(timeline.boundHighMs, slot, errorMs - earliestMs);
  raise(timeline.status, slot, STATUSES.indexOf(sample.status));
}

export function coarsen(timeline: Timeline, slotsMax: number): Timeline {
  const slots = timeline.status.length;
  if (slots <= slotsMax) return timeline;
  const factor = Math.ceil(slots / slotsMax);
  const coarse = emptyTimeline(timeline.slotMs * factor, Math.ceil(slots / factor));
  for (let from = 0; from < slots; from++) {
    const slot = Math.floor(from / factor);
    lower(coarse.errorLowMs, slot, timeline.errorLowMs[from]);
    raise(coarse.errorHighMs, slot, timeline.errorHighMs[from]);
    lower(coarse.boundLowMs, slot, timeline.boundLowMs[from]);
    raise(coarse.boundHighMs, slot, timeline.boundHighMs[from]);
    raise(coarse.status, slot, timeline.status[from]);
  }
  return coarse;
}

function lower(column: Float32Array, slot: number, value: number): void {
  if (value < column[slot] || Number.isNaN(column[slot])) column[slot] = value;
}

function raise(column: Float32Array | Uint8Array, slot: number, value: number): void {
  if (value > column[slot] || Number.isNaN(column[slot])) column[slot] = value;
}
