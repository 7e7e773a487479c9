/** Puts the parts together as the app's `clock`. */
import { AT, EVERY, setAlarm, WHEN_PAST } from "./alarms.js";
import type { Clock, Settings } from "./api.js";
import { startEvidence } from "./bound.js";
import { startEstimate } from "./estimate.js";
import { emit, listen } from "./events.js";
import type { Port } from "./port.js";
import { abandonRequest, type Prober, sendRequest, takeReply } from "./prober.js";
import { loadDriftPpb, saveRate } from "./saved-rate.js";
import { steeredAt } from "./steering.js";
import { boundsAt, statusOf } from "./timekeeper.js";
import { LEAVE_TOPIC, REPLY_TOPIC, REQUEST_TOPIC, WIRE_FORMAT } from "./wire.js";

/** A watch crystal's step, the coarsest of any supported board. */
const RESOLUTION_MS_DEFAULT = 0.031;

/** At the default interval, about ten minutes after boot. */
const FIRST_SAVE_SEQUENCE = 48;

/** The clock's state. A port passes it to the functions that report what happened. */
export type ClockState = Prober;

export function startClock(port: Port, settings: Settings): ClockState {
  const rating = settings.rating;
  const savedPpb = loadDriftPpb(port) ?? Infinity;
  const isSeeded = Math.abs(savedPpb) <= rating.tolerancePpm * 1000;
  const evidence = startEvidence(rating, 0);
  const state: ClockState = {
    port,
    status: "unsynced",
    steering: undefined,
    evidence,
    youngerEvidence: evidence,
    era: 0,
    estimate: startEstimate(
      isSeeded ? 1e9 / (1e9 + savedPpb) : 1,
      (isSeeded ? rating.stabilityPpm : rating.tolerancePpm) / 1e6,
      rating.stabilityPpm / 1e6,
    ),
    rating,
    resolutionMs: settings.resolutionMs ?? RESOLUTION_MS_DEFAULT,
    listeners: [],
    requestTopic: settings.prefix + REQUEST_TOPIC + settings.id,
    intervalMs: settings.intervalMs,
    timer: {},
    sequence: 0,
    dropped: 0,
    lastReply: "0,0,0,0,0,0",
    rampGapMs: 0,
    clearSequence: 0,
    retries: 0,
    saveSequence: FIRST_SAVE_SEQUENCE,
  };
  port.subscribe(settings.prefix + REPLY_TOPIC + settings.id, (text, _topic, arrivedRawMs) =>
    takeReply(state, text, arrivedRawMs),
  );
  return state;
}

/** The port calls this once the broker has accepted the login and the subscriptions are sent. */
export function reportConnected(state: ClockState): void {
  sendRequest(state);
  emit(state, "connect");
}

/** The port calls this when a connection, or an attempt at one, ends. */
export function reportDisconnected(state: ClockState, cause: string): void {
  abandonRequest(state);
  emit(state, "disconnect", cause);
}

export function exposeClock(state: ClockState, settings: Settings): Clock {
  const port = state.port;
  const leaveTopic = settings.prefix + LEAVE_TOPIC + settings.id;
  return {
    now: (stamp) =>
      state.steering === undefined ? undefined : steeredAt(state.steering, port.rawMs(stamp)),
    bounds: (stamp) => boundsAt(state, port.rawMs(stamp)),
    status: () => statusOf(state),
    id: settings.id,
    config: settings.config,
    at: (timeMs, fn) => setAlarm(state, AT, timeMs, fn),
    whenPast: (timeMs, fn) => setAlarm(state, WHEN_PAST, timeMs, fn),
    every: (periodMs, fn) => setAlarm(state, EVERY, periodMs, fn),
    on: (event: string, fn: (this: void, value: never) => void) => listen(state, event, fn),
    publish: (topic, text) => {
      state.clearSequence = state.sequence + 2;
      return port.publish(topic, text) !== undefined;
    },
    subscribe: port.subscribe,
    close: (options, fn) => {
      saveRate(state);
      port.publish(
        leaveTopic,
        port.encode([WIRE_FORMAT, port.bootId, Math.floor(options?.sleepMs ?? 0)]),
      );
      abandonRequest(state);
      port.close(fn);
    },
  };
}
