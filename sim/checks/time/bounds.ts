import { formatMs, type Reading } from "../common/reading.js";

/** Like each check, it returns what is wrong, if anything. Its comparisons all fail on NaN. */
export function checkBounds(reading: Reading, isWaived: boolean): string | undefined {
  const { nowMs, earliestMs: earliest, latestMs: latest, era, eraTimeMs } = reading;
  if (!reading.hasBounds) return undefined;
  if (Number.isNaN(eraTimeMs)) return `the bounds name era ${era}, which the gateway never began`;
  if (!(reading.hasNow && earliest <= nowMs && nowMs <= latest))
    return "now() is outside the bounds";
  if (isWaived || (earliest <= eraTimeMs && eraTimeMs <= latest)) return undefined;
  return eraTimeMs < earliest
    ? `the time of era ${era} is ${formatMs(earliest - eraTimeMs)} before the earliest bound`
    : `the time of era ${era} is ${formatMs(eraTimeMs - latest)} after the latest bound`;
}
