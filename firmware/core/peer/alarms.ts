/** `at` and `every` on a clock that only ever jumps forward. */
import type { Cancel } from "../api.js";
import { listen } from "../events.js";
import { HORIZON_MS } from "../limits.js";
import type { Timer } from "../port.js";
import { type Follower, MOVED, timeAt } from "./follower.js";

/** Aims just past the moment, so that one look is enough. */
const OVERSHOOT_MS = 1 / 500;

/** `ms` is the period if it `repeats`, and otherwise the time. */
export function setPeerAlarm(
  state: Follower,
  repeats: boolean,
  ms: number,
  fn: (this: void, scheduledMs: number) => void,
): Cancel {
  if (!(ms > 0)) throw `driftlock: bad time ${ms}`;
  const timer: Timer = {};
  // A single alarm is the first tick of a period as long as its time.
  let nextTick = repeats ? Infinity : 1;

  const look = (): void => {
    const nowMs = timeAt(state, state.port.rawMs());
    if (nowMs === undefined) return;
    const tick = Math.floor(nowMs / ms);
    const isDue = tick >= nextTick;
    if (repeats) nextTick = tick + 1;
    if (isDue && !repeats) cancel();
    else {
      const waitMs = nextTick * ms - nowMs + OVERSHOOT_MS;
      state.port.setTimer(timer, look, Math.min(waitMs, HORIZON_MS));
    }
    if (isDue) fn(repeats ? tick * ms : ms);
  };
  const unlisten = listen(state, MOVED, look);
  const cancel = (): void => {
    unlisten();
    state.port.setTimer(timer);
  };
  state.port.setTimer(timer, look, 0);
  return cancel;
}
