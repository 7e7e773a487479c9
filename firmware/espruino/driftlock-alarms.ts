/** The part `driftlock-alarms`: a peer's `at` and `every`, on a copy of what they read of its clock. */
import { TIMER_LAG_MS_UNMEASURED } from "../core/alarms.js";
import type { AtOptions, Cancel } from "../core/api.js";
import type { ClockLink } from "../core/clock.js";
import { emit, type Listener } from "../core/events.js";
import { type PeerAlarms, peerAt, peerEvery } from "../core/peer/alarms.js";
import type { Port } from "../core/port.js";
import { STEERED } from "../core/timekeeper.js";

let clock: ClockLink | undefined;

const port = {} as Port;
const state = {
  port,
  listeners: [] as Listener[],
  timerLagMs: TIMER_LAG_MS_UNMEASURED,
} as PeerAlarms;

/** The app may set an alarm from a `step` handler, which runs before this part's own listener. */
function copyClock(isQuiet?: boolean): void {
  const steppedMs = (clock as ClockLink).timeAt(0);
  state.hasTime = steppedMs !== undefined;
  state.steppedMs = steppedMs ?? 0;
  if (!isQuiet) emit(state, STEERED);
}

/** It borrows the clock's two functions, since copies would cost variables. */
exports.setAlarm = (
  given: ClockLink,
  setTimer: Port["setTimer"],
  callApp: Port["callApp"],
  ms: number,
  fn: () => void,
  options?: AtOptions,
  repeats?: boolean,
): Cancel => {
  if (!clock) given.on(STEERED as "sync", copyClock);
  clock = given;
  state.port.rawMs = given.readRawMs;
  state.port.setTimer = setTimer;
  state.port.callApp = callApp;
  copyClock(true);
  return repeats ? peerEvery(state, ms, fn, options) : peerAt(state, ms, fn, options);
};
