/** `at`, `whenPast` and `every`. A timer only says when to look; the clock says when to fire. */
import type { Cancel } from "./api.js";
import { listen } from "./events.js";
import { HORIZON_MS } from "./limits.js";
import type { Timer } from "./port.js";
import { SLEW_FRACTION, steeredAt } from "./steering.js";
import { boundsAt, STEERED, type Timekeeper } from "./timekeeper.js";

export const AT = 0;
export const WHEN_PAST = 1;
export const EVERY = 2;

/** Aims just past the moment, so that one look is enough. */
const OVERSHOOT_MS = 0.002;

/** `ms` is the period for `EVERY`, and otherwise the time. */
export function setAlarm(
  keeper: Timekeeper,
  kind: number,
  ms: number,
  fn: (this: void, scheduledMs: number) => void,
): Cancel {
  // Before the first sync, `now() + 1000` is NaN.
  if (!(kind === EVERY ? ms > 0 : ms >= 0)) throw `driftlock: bad time ${ms}`;
  const port = keeper.port;
  const timer: Timer = {};
  const unlisten = listen(keeper, STEERED, look);
  let nextTick = Infinity;

  function cancel(): void {
    unlisten();
    port.setTimer(timer);
  }

  function look(): void {
    const rawMs = port.rawMs();
    const steering = keeper.steering;
    if (steering === undefined) return;
    const nowMs =
      kind === WHEN_PAST ? boundsAt(keeper, rawMs)?.earliest : steeredAt(steering, rawMs);
    if (nowMs === undefined) return;
    let dueMs = ms;
    let firedMs = nowMs > ms ? ms : undefined;
    if (kind === EVERY) {
      const tick = Math.floor(nowMs / ms);
      firedMs = tick >= nextTick ? tick * ms : undefined;
      // A step back is waited out, so that no tick repeats, unless the old date was plainly wrong.
      if (firedMs !== undefined || (nextTick - tick - 1) * ms > HORIZON_MS) nextTick = tick + 1;
      dueMs = nextTick * ms;
    }
    if (kind === EVERY || firedMs === undefined) {
      const rateMax = steering.rate * (rawMs < steering.kneeRawMs ? 1 + SLEW_FRACTION : 1);
      port.setTimer(timer, look, (dueMs - nowMs) / rateMax + OVERSHOOT_MS);
    } else {
      cancel();
    }
    if (firedMs !== undefined) fn(firedMs);
  }

  port.setTimer(timer, look, 0);
  return cancel;
}
