/** Espruino has one clock, and anyone can set it. This makes a monotonic count of it. */

/** A step back by less than this is rounding. */
const STEP_MS_MIN = 0.01;

let offsetMs = 0;
let lastRawMs = -Infinity;
let onStepBack: () => void;

/** The last `setTime`, as `getTime()` read before and after it. */
let setFromS = -Infinity;
let setToS = -Infinity;

export function rawMs(stampS?: number): number {
  if (stampS !== undefined) {
    // A stamp that the clock has not shown since it was set is from before.
    const isOld = stampS <= setFromS && (stampS < setToS || stampS > getTime());
    return (isOld ? stampS + (setToS - setFromS) : stampS) * 1000 + offsetMs;
  }
  const backMs = lastRawMs - (lastRawMs = getTime() * 1000 + offsetMs);
  if (backMs > 0) {
    offsetMs += backMs;
    lastRawMs += backMs;
    if (backMs > STEP_MS_MIN) onStepBack();
  }
  return lastRawMs;
}

/** Wraps the global `setTime`, and names who hears of it and of any other step back. */
export function guardClock(onSet: () => void, onOtherStep: () => void): void {
  const setTime = global.setTime;
  onStepBack = onOtherStep;
  global.setTime = (seconds) => {
    setFromS = getTime();
    setTime(seconds);
    setToS = getTime();
    offsetMs -= (setToS - setFromS) * 1000;
    onSet();
  };
}
