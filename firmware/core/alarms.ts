/**
 * `at`, `whenPast` and `every`, on any clock that can be read backwards. An alarm works out ahead of
 * time, and again whenever the clock moves, the raw time at which it is due. So when its timer rings,
 * one reading and one comparison stand before the app's call, and the rest comes after.
 */
import type { Cancel } from "./api.js";
import { type Emitter, type Listener, listen } from "./events.js";
import { HORIZON_MS } from "./limits.js";
import { STEERED } from "./timekeeper.js";

/** Aims just past the moment, so that no rounding makes an alarm early. */
const OVERSHOOT_MS = 1 / 500;

/** More than a board takes, so the first alarm wakes too soon, measures, and waits again. */
export const TIMER_LAG_MS_UNMEASURED = 50;

export interface Alarms extends Emitter {
  /** The least that a timer has been late by, from the reading that set it to the one that it led to. */
  timerLagMs: number;
}

/** An alarm's listener is its timer too, and shows the prober when it is due. */
export interface Alarm extends Listener {
  dueRawMs: number;
}

/** From raw time to the clock's, or back. Undefined when the clock cannot say. */
type Conversion = (this: void, ms: number) => number | undefined;

/**
 * Given `timeAt`, with which it finds the present tick, the alarm repeats and `ms` is its period.
 * Otherwise `ms` is its time.
 * @build part alarms
 */
export function setAlarm(
  state: Alarms,
  ms: number,
  fn: (this: void, scheduledMs: number) => void,
  rawWhen: Conversion,
  timeAt?: Conversion,
): Cancel {
  // Before the first sync, `now() + 1000` is NaN.
  if (!(ms > 0)) throw `driftlock: bad time ${ms}`;
  // A single alarm is the first tick of a period as long as its time.
  let tick = timeAt ? Infinity : 1;
  let wakeRawMs = 0;

  /** Unless it `hasRung`, the alarm is new or the clock has moved. */
  const aim = (hasRung?: boolean): void => {
    if (timeAt && !hasRung) {
      const nowMs = timeAt(state.port.rawMs()) ?? Infinity;
      // A step back is waited out, so that no tick repeats, unless the old date was plainly wrong.
      if ((tick - 1) * ms - nowMs > HORIZON_MS) tick = Math.floor(nowMs / ms) + 1;
    }
    alarm.dueRawMs = (rawWhen(tick * ms) ?? Infinity) + OVERSHOOT_MS;
    const rawMs = state.port.rawMs();
    wakeRawMs = Math.max(Math.min(alarm.dueRawMs - state.timerLagMs, rawMs + HORIZON_MS), rawMs);
    // Any reading can raise a fault, whose handler may cancel.
    if (alarm.event === STEERED) state.port.setTimer(alarm, ring, wakeRawMs - rawMs);
  };
  const ring = (): void => {
    const rawMs = state.port.rawMs();
    if (rawMs >= alarm.dueRawMs && alarm.event === STEERED) {
      // It may be so late that further ticks have passed. Only the last of them fires.
      if (timeAt && rawMs > alarm.dueRawMs + ms / 2) {
        tick = Math.floor((timeAt(rawMs) as number) / ms);
      }
      state.port.callApp(fn, tick * ms);
      tick++;
      if (!timeAt) cancel();
    }
    state.timerLagMs = Math.min(state.timerLagMs, Math.abs(rawMs - wakeRawMs));
    if (alarm.event === STEERED) aim(true);
  };
  const cancel = listen(state, STEERED, aim);
  const alarm = state.listeners[state.listeners.length - 1] as Alarm;
  aim();
  return cancel;
}
