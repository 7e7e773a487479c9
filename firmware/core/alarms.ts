/**
 * `at`, `whenPast` and `every`, on any clock that can be read backwards. An alarm works out ahead of
 * time, and again whenever the clock moves, the raw time at which it is due. So when its timer rings,
 * one reading and one comparison stand before the app's call, and the rest comes after.
 *
 * Across a step, `every` keeps its pace in real time. The ticks are a period apart, so one of them
 * always lies between the least and the most gap after the last call. The tick that was awaited is
 * kept if it does, and otherwise the nearest that does and is still to come takes its place. If all
 * of those have passed, the last of them fires late.
 */
import type { AtOptions, Cancel } from "./api.js";
import { type Emitter, type Listener, listen } from "./events.js";
import { HORIZON_MS } from "./limits.js";
import { readOptionMs } from "./options.js";
import { STEERED } from "./timekeeper.js";

/** Aims just past the moment, so that no rounding makes an alarm early. */
const OVERSHOOT_MS = 1 / 500;

/** In periods. A slew of a sixteenth leaves them within the promised half a period and two. */
const GAP_MIN = 9 / 16;
const GAP_MAX = 37 / 20;

/** More than a board takes, so the first alarm wakes too soon, measures, and waits again. */
export const TIMER_LAG_MS_UNMEASURED = 50;

/** Not all of the lag is allowed for, since to wake a hair too soon costs a whole further handler. */
const TIMER_LAG_SHARE = 7 / 8;

export interface Alarms extends Emitter {
  /** Most of the least that a timer has been late by, from the reading that set it to the next. */
  timerLagMs: number;
  /** The sum of the clock's steps. */
  steppedMs: number;
}

/** An alarm's listener is its timer too, and shows the prober when it is due. */
export interface Alarm extends Listener {
  dueRawMs: number;
}

/** From raw time to the clock's, or back. Undefined when the clock cannot say. */
type Conversion = (this: void, ms: number) => number | undefined;

type Callback = (this: void, scheduledMs: number) => void;

/**
 * `fn`, unless the options say that it is too late.
 * @build part rare
 */
export function unlessLate(
  state: Alarms,
  fn: Callback,
  options: AtOptions,
  timeAt: Conversion,
): Callback {
  const lateMsMax = readOptionMs(options, "lateMsMax") ?? Infinity;
  return (timeMs) => {
    if ((timeAt(state.port.rawMs()) as number) - timeMs <= lateMsMax) fn(timeMs);
  };
}

/**
 * Given `timeAt`, with which it finds the present tick, the alarm repeats and `ms` is its period.
 * Otherwise `ms` is its time.
 * @build part alarms
 */
export function setAlarm(
  state: Alarms,
  ms: number,
  fn: Callback,
  rawWhen: Conversion,
  timeAt?: Conversion,
): Cancel {
  // Before the first sync, `now() + 1000` is NaN.
  if (!(ms > 0)) throw `driftlock: bad time ${ms}`;
  // A single alarm is the first tick of a period as long as its time.
  let tick = timeAt ? Infinity : 1;
  // In periods too: the time at the clock's last move, and that of the last call less all steps.
  let moved = 0;
  let called: number;
  let wakeRawMs: number;

  /** Unless it `hasRung`, the alarm is new or the clock has moved. */
  const aim = (hasRung?: boolean): void => {
    if (timeAt && !hasRung) {
      const stepped = state.steppedMs / ms;
      moved = (timeAt(state.port.rawMs()) ?? Infinity) / ms;
      // It starts as if the tick just past had been called.
      if (tick === Infinity) called = Math.floor(moved) - stepped;
      tick = Math.floor(
        Math.min(
          Math.max(tick, moved + 1, called + stepped + (GAP_MIN + 1)),
          called + stepped + GAP_MAX,
        ),
      );
    }
    alarm.dueRawMs = (rawWhen(tick * ms) ?? Infinity) + OVERSHOOT_MS;
    const rawMs = state.port.rawMs();
    wakeRawMs = Math.max(Math.min(alarm.dueRawMs - state.timerLagMs, rawMs + HORIZON_MS), rawMs);
    // Any reading can raise a fault, whose handler may cancel.
    if (alarm.awaited === STEERED) state.port.setTimer(alarm, ring, wakeRawMs - rawMs);
  };
  const ring = (): void => {
    const rawMs = state.port.rawMs();
    if (rawMs >= alarm.dueRawMs && alarm.awaited === STEERED) {
      // It may be so late that further ticks have passed. Only the last of them fires.
      if (timeAt && rawMs > alarm.dueRawMs + ms / 2) {
        tick = Math.floor((timeAt(rawMs) as number) / ms);
      }
      state.port.callApp(fn, tick * ms);
      tick = Math.max(tick, moved);
      called = tick - state.steppedMs / ms;
      tick = Math.floor(tick + (GAP_MIN + 1));
      if (!timeAt) cancel();
    }
    state.timerLagMs = Math.min(state.timerLagMs, Math.abs(rawMs - wakeRawMs) * TIMER_LAG_SHARE);
    if (alarm.awaited === STEERED) aim(true);
  };
  const cancel = listen(state, STEERED, aim);
  const alarm = state.listeners[state.listeners.length - 1] as Alarm;
  aim();
  return cancel;
}
