/**
 * The part `driftlock-date`, which the build loads first in an app that asks `Date` for the present.
 * Replacing the global `Date` would cost dates their methods, so the build has `new Date()` call `now`.
 */
import type { Cancel } from "../core/api.js";
import type { ClockLink } from "../core/clock.js";
import { warn } from "./library.js";

/** A board's own clock starts in 1970, so a cue that was made from it is earlier than this. */
const YEAR_1972_MS = 63_072_000_000;

type SetAlarm = (timeMs: number, fn: () => void, options?: never) => Cancel;

let clock: ClockLink | undefined;
/** Until the app has been told of the jump. */
let wasReadEarly: boolean | undefined;

/** A cue of 1970 would fire at the first sync. Only an app that may have made one pays for the check. */
function guardAlarms(guarded: ClockLink): void {
  const refuse = (timeMs: number): void => {
    // Peers may share a time of 1970.
    if (timeMs < YEAR_1972_MS && !((guarded.now() as number) < YEAR_1972_MS)) {
      throw new Error("driftlock: a time in 1970, since Date was read before the first sync");
    }
  };
  const guard =
    (setAlarm: SetAlarm): SetAlarm =>
    (timeMs, fn, options) => {
      refuse(timeMs);
      return setAlarm(timeMs, fn, options);
    };
  guarded.refuseEarlyDate = refuse;
  guarded.at = guard(guarded.at) as ClockLink["at"];
  guarded.whenPast = guard(guarded.whenPast);
}

exports.now = Date.now = (): number => {
  const nowMs = clock && clock.now();
  if (nowMs === undefined) {
    if (clock && !clock.refuseEarlyDate) guardAlarms(clock);
    wasReadEarly = true;
    return getTime() * 1000;
  }
  if (wasReadEarly) {
    wasReadEarly = false;
    warn("Date was read before the first sync, and has jumped. Time a duration with getTime()");
  }
  return nowMs;
};

global.driftlockDate = (started: ClockLink): void => {
  delete global.driftlockDate;
  clock = started;
  if (wasReadEarly) Date.now();
};
