/** A peer's `at` and `every`. They are apart from its clock so that a board can load them on demand. */
import { type Alarms, setAlarm, unlessLate } from "../alarms.js";
import type { AtOptions, Cancel } from "../api.js";
import { readOptionMs } from "../options.js";
import { type Offset, rawWhen, timeAt } from "./follower.js";

export type PeerAlarms = Alarms & Offset;

export function peerAt(
  state: PeerAlarms,
  timeMs: number,
  fn: (this: void) => void,
  options?: AtOptions,
): Cancel {
  const call = options ? unlessLate(state, fn, options, (ms) => timeAt(state, ms)) : fn;
  return setAlarm(state, timeMs, call, (ms) => rawWhen(state, ms));
}

export function peerEvery(
  state: PeerAlarms,
  periodMs: number,
  fn: (this: void, scheduledMs: number) => void,
  options?: object,
): Cancel {
  if (options) readOptionMs(options);
  return setAlarm(
    state,
    periodMs,
    fn,
    (ms) => rawWhen(state, ms),
    (ms) => timeAt(state, ms),
  );
}
