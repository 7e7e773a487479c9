/** Espruino has one clock, and anyone can set it. This makes a monotonic count of it. */
import { MISSED_MS_UNKNOWN } from "../core/limits.js";
import { running } from "./running.js";

/** A step back by less than this is rounding. */
const STEP_MS_MIN = 1 / 99;

let offsetMs = 0;
let lastRawMs = 0;

/** The last `setTime`, as `getTime()` read before and after it. */
let setFromS = 0;
let setToS = 0;

export function rawMs(stampS?: number | null): number {
  const readMs = (stampS ?? getTime()) * 1000 + offsetMs;
  // The common case leaves first, because Espruino takes time even over code that it skips.
  if (stampS === undefined && readMs >= lastRawMs) return (lastRawMs = readMs);
  if (stampS !== undefined) {
    // A stamp that the clock has not shown since it was set is from before.
    const isOld = stampS !== null && stampS <= setFromS && (stampS < setToS || stampS > getTime());
    return isOld ? readMs + (setToS - setFromS) * 1000 : readMs;
  }
  offsetMs += lastRawMs - readMs;
  if (lastRawMs - readMs > STEP_MS_MIN) running.port.takeBrokenClock(running.state);
  return lastRawMs;
}

const setHardwareTime = global.setTime;

/** Replaces the global `setTime`. */
export function setTimeSafely(seconds: number): void {
  setFromS = getTime();
  setHardwareTime(seconds);
  setToS = getTime();
  // Linux ignores the call, yet moves every timer by it. This moves them back.
  if (Math.abs(setToS - seconds) > 1) setHardwareTime(setToS);
  offsetMs -= (setToS - setFromS) * 1000;
  // No clock can time the call, and the board may have been interrupted in it.
  running.port.takeLostTime(running.state, MISSED_MS_UNKNOWN);
}
