/** The part `driftlock-alarms`: a peer's `at` and `every`, on a copy of what they read of its clock. */
import { TIMER_LAG_MS_UNMEASURED } from "../core/alarms.js";
import type { AtOptions, Cancel } from "../core/api.js";
import type { ClockLink } from "../core/clock.js";
import { emit, type Listener } from "../core/events.js";
import { type PeerAlarms, peerAt, peerEvery } from "../core/peer/alarms.js";
import type { Port } from "../core/port.js";
import { STEERED } from "../core/timekeeper.js";
import { callApp, setTimer } from "./scheduling.js";

let clock: ClockLink | undefined;

const port = { setTimer, callApp } as unknown as Port;
const state = {
  port,
  listeners: [] as Listener[],
  timerLagMs: TIMER_LAG_MS_UNMEASURED,
} as PeerAlarms;

function copyClock(): void {
  const steppedMs = (clock as ClockLink).timeAt(0);
  state.hasTime = steppedMs !== undefined;
  state.steppedMs = steppedMs ?? 0;
}

function followClock(): void {
  copyClock();
  emit(state, STEERED);
}

exports.setAlarm = (
  given: ClockLink,
  ms: number,
  fn: () => void,
  options?: AtOptions,
  repeats?: boolean,
): Cancel => {
  if (!clock) given.on(STEERED as "sync", followClock);
  clock = given;
  state.port.rawMs = given.readRawMs;
  // The app may be calling from a `step` handler, which runs before the listener above.
  copyClock();
  return repeats ? peerEvery(state, ms, fn, options) : peerAt(state, ms, fn, options);
};
