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
const OVERSHOOT_MS = 1 / 500;

/**
 * `ms` is the period for `EVERY`, and otherwise the time.
 * @build part alarms
 */
export function setAlarm(
  state: Timekeeper,
  kind: number,
  ms: number,
  fn: (this: void, scheduledMs: number) => void,
): Cancel {
  // Before the first sync, `now() + 1000` is NaN.
  if (!(ms > 0)) throw `driftlock: bad time ${ms}`;
  const timer: Timer = {};
  // No tick is due until the first look has found the present one.
  let nextTick = Infinity;
  let isCancelled = false;

  const look = (): void => {
    const rawMs = state.port.rawMs();
    const bounds = boundsAt(state, rawMs);
    const nowMs = kind === WHEN_PAST ? bounds && bounds.earliest : steeredAt(state, rawMs);
    // Reading the clock can raise a fault, whose handler may cancel.
    if (nowMs === undefined || isCancelled) return;
    const tick = Math.floor(nowMs / ms);
    const isDue = kind === EVERY ? tick >= nextTick : nowMs > ms;
    // A step back is waited out, so that no tick repeats, unless the old date was plainly wrong.
    if (isDue || (nextTick - tick - 1) * ms > HORIZON_MS) nextTick = tick + 1;
    const rateMax = state.lineRate + (rawMs < state.kneeRawMs ? SLEW_FRACTION : 0);
    const waitMs = (kind === EVERY ? nextTick * ms : ms) - nowMs;
    state.port.setTimer(timer, look, Math.min(waitMs / rateMax + OVERSHOOT_MS, HORIZON_MS));
    if (isDue) {
      const scheduledMs = kind === EVERY ? tick * ms : ms;
      if (kind !== EVERY) cancel();
      fn(scheduledMs);
    }
  };
  const unlisten = listen(state, STEERED, look);
  const cancel = (): void => {
    isCancelled = true;
    unlisten();
    state.port.setTimer(timer);
  };
  state.port.setTimer(timer, look, 0);
  return cancel;
}
