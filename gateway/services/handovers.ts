/** What the gateway can prove of each change of era. firmware/core/order/eras.ts has the argument. */
import type { Handover } from "../../firmware/core/order/wire.js";
import { WIRE_FORMAT } from "../../firmware/core/wire.js";
import type { PastEra } from "./clock-memory.js";
import { STEERING_PPM_MAX } from "./era-line.js";

/** A board keeps them in RAM, and parses them all at once. */
export const PUBLISHED_HANDOVERS_MAX = 6;
/** Without one raw clock through both eras, only this is sure: neither runs twice as fast. */
const UNRELATED_RATES_PPM = 1_000_000;

/** `eras` are oldest first, and so is the result. */
export function handoversOf(eras: PastEra[]): Handover[] {
  return eras.slice(1).map((next, index): Handover => {
    const { era, lastServedMs, nextOffsetMs, ratePpm } = eras[index];
    const endMs = Math.round(lastServedMs);
    if (nextOffsetMs === undefined) {
      return [era, next.era, endMs, Math.round(next.startMs), UNRELATED_RATES_PPM];
    }
    const fastest = 1e6 + Math.max(ratePpm, next.ratePpm) + STEERING_PPM_MAX;
    const slowest = 1e6 + Math.min(ratePpm, next.ratePpm) - STEERING_PPM_MAX;
    const ratesPpm = Math.ceil(((fastest - slowest) / slowest) * 1e6);
    // A step forward looks just like a paused virtual machine, whose raw clock missed that time.
    const gapMs = Math.ceil(Math.max(nextOffsetMs, 0));
    // The eras are joined at the last save: the older may have been steered since, unrecorded.
    const sinceEndMs = next.startMs - nextOffsetMs - lastServedMs;
    const startMs = next.startMs - (sinceEndMs * (1e6 + next.ratePpm)) / (1e6 + ratePpm);
    return [era, next.era, endMs, Math.round(startMs), ratesPpm, gapMs];
  });
}

/** The payload of `<prefix>/eras`. It changes only when an era begins. */
export function formatEras(eras: PastEra[]): string {
  return JSON.stringify([WIRE_FORMAT, handoversOf(eras).slice(-PUBLISHED_HANDOVERS_MAX)]);
}
