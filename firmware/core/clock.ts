/** Puts the parts together as the app's `clock`, and takes the port's reports. */
import { type Alarms, setAlarm, TIMER_LAG_MS_UNMEASURED, unlessLate } from "./alarms.js";
import type {
  Cancel,
  Clock,
  MessageHandler,
  Payload,
  Published,
  PublishOptions,
  Settings,
} from "./api.js";
import { ROUNDING_MS, startEvidence } from "./bound.js";
import { DEPARTURE_MS_UNMEASURED, ENTRY_MS_UNMEASURED } from "./estimate.js";
import type { Filter } from "./filter.js";
import { emit, type Listener, listen } from "./events.js";
import { MISSED_MS_UNKNOWN, RESOLUTION_MS_DEFAULT } from "./limits.js";
import { readOptionMs } from "./options.js";
import { type Port, PROTOCOL, type Protocol } from "./port.js";
import { abandonRequest, type Prober, sendRequest } from "./prober.js";
import { NO_DRIFT_PPB, saveRate, seedEstimate } from "./saved-rate.js";
import { rawWhenSteered, steeredAt } from "./steering.js";
import { boundsAt, fault, rawWhenPast, statusAt } from "./timekeeper.js";
import { LEAVE_TOPIC, NO_ERA, NOTHING_ANSWERED, SLEEP_MS_UNSTATED, WIRE_FORMAT } from "./wire.js";

/** At the default interval, about ten minutes after boot. */
const FIRST_SAVE_SEQUENCE = 44;

/** Events for other modules: the most that the raw clock has just missed, and `close()`. */
export const MISSED_TIME: string = "m";
export const CLOSING: string = "c";

export type ClockState = Prober & Alarms;

/**
 * What the modules built on `clock` use beyond its API.
 * @noSelf
 */
export interface ClockLink extends Clock {
  readRawMs(stamp?: number): number;
  /** `now()` at a raw time, which may be still to come. */
  timeAt(rawMs: number): number | undefined;
  rateTolerance: number;
  /** Throws for a time of 1970. It is there once an app has read `Date` before the first sync. */
  refuseEarlyDate?(timeMs: number): void;
  /** This boot's uncaught errors, from the first. */
  uncaughtCount?: number;
  /** Only Espruino's has it: see firmware/espruino/parts.ts. */
  usePart?(name: string): object;
  /** A protocol message is refused only when there is no connection. */
  publish(
    topic: string,
    data: Payload,
    options?: PublishOptions | Protocol,
    fn?: Published,
  ): boolean;
  /**
   * A protocol subscription lasts for good, and gets each message as it comes. A function as `mark`
   * stands for `fn` when pairs are compared.
   */
  subscribe(filter: string, fn: MessageHandler, mark?: Protocol | object): Cancel;
}

/** A clock with no settings yet. `startClock` must come before any other use. */
export function createClock(port: Port): ClockState {
  // First what `now()` reads, since Espruino searches names in order.
  const state = {
    port,
    kneeRawMs: 0,
    lineRate: 1,
    status: "unsynced",
    era: NO_ERA,
    soundFromRawMs: 0,
    filters: [] as Filter[],
    guessRate: 1,
    entryMs: ENTRY_MS_UNMEASURED,
    departureMs: DEPARTURE_MS_UNMEASURED,
    listeners: [] as Listener[],
    timer: {},
    sequence: 0,
    dropped: 0,
    lastReply: NOTHING_ANSWERED,
    appSentRawMs: -Infinity,
    repeats: 0,
    exchangeMs: 0,
    postponements: 0,
    timerLagMs: TIMER_LAG_MS_UNMEASURED,
    steppedMs: 0,
    savedPpb: NO_DRIFT_PPB,
    saveSequence: FIRST_SAVE_SEQUENCE,
  } as ClockState;
  return state;
}

export function startClock(state: ClockState, settings: Settings): void {
  state.id = settings.id;
  state.prefix = settings.prefix;
  state.intervalMs = settings.intervalMs;
  state.tolerance = settings.rating.tolerancePpm / 1e6;
  state.stability = settings.rating.stabilityPpm / 1e6;
  state.slackMs = 2 * (settings.resolutionMs ?? RESOLUTION_MS_DEFAULT) + ROUNDING_MS;
  state.guessRawMs = state.port.rawMs();
  state.evidence = startEvidence(state, state.guessRawMs);
  state.youngerEvidence = state.evidence;
  seedEstimate(state);
}

/** All of the app's `clock` but its plain values. */
export function clockMethods(
  state: ClockState,
): Omit<ClockLink, "id" | "prefix" | "config" | "rateTolerance"> {
  return {
    /** @build hot */
    now: (stamp) => steeredAt(state, state.port.rawMs(stamp)),
    bounds: (stamp) => boundsAt(state, state.port.rawMs(stamp)),
    status: () => statusAt(state, state.port.rawMs()),
    /** @build part alarms */
    at: (timeMs, fn, options) =>
      setAlarm(
        state,
        timeMs,
        options ? unlessLate(state, fn, options, (ms) => steeredAt(state, ms)) : fn,
        (ms) => rawWhenSteered(state, ms),
      ),
    /** @build part rare */
    whenPast: (timeMs, fn, options?: object) => {
      if (options) readOptionMs(options);
      return setAlarm(state, timeMs, fn, () => rawWhenPast(state, timeMs));
    },
    /** @build part alarms */
    every: (periodMs, fn, options?: object) => {
      if (options) readOptionMs(options);
      return setAlarm(
        state,
        periodMs,
        fn,
        (ms) => rawWhenSteered(state, ms),
        (ms) => steeredAt(state, ms),
      );
    },
    on: (event: string, fn: (this: void, value: never) => void) => listen(state, event, fn),
    readRawMs: state.port.rawMs,
    timeAt: (rawMs) => steeredAt(state, rawMs),
    publish: (topic, data, options, fn) => {
      const sentRawMs = state.port.publish(topic, data, options, fn);
      state.appSentRawMs = sentRawMs ?? state.appSentRawMs;
      return sentRawMs !== undefined;
    },
    /** @build part subscribing */
    subscribe: (filter, fn, mark) =>
      state.port.subscribe(filter, fn, mark, state.calledListener) as Cancel,
    /** @build part saving */
    close: (options, fn) => {
      const sleepMs = options && readOptionMs(options, "sleepMs");
      emit(state, CLOSING);
      saveRate(state);
      state.port.publish(
        state.prefix + LEAVE_TOPIC + state.id,
        state.port.encode([
          WIRE_FORMAT,
          state.port.bootId,
          Math.floor(sleepMs ?? SLEEP_MS_UNSTATED),
        ]),
        PROTOCOL,
      );
      abandonRequest(state);
      state.port.close(fn);
    },
  };
}

/** The broker has accepted the login, and the subscriptions are sent. */
export function reportConnected(state: ClockState): void {
  sendRequest(state);
  emit(state, "connect");
}

/** A connection has ended. */
export function reportDisconnected(state: ClockState, cause: string): void {
  abandonRequest(state);
  emit(state, "disconnect", cause);
}

/**
 * A port that learns when a request has left says so before the reply. The handler that learned it
 * read `handledRawMs`, and a handler takes `entryMs` to get that far. The bound uses neither.
 */
export function reportDeparture(state: ClockState, handledRawMs: number, entryMs: number): void {
  if (state.sentRawMs === undefined || !(handledRawMs >= state.sentRawMs)) return;
  state.departureMs = Math.min(state.departureMs, handledRawMs - state.sentRawMs);
  state.entryMs = Math.min(state.entryMs, entryMs);
}

/** The raw clock has missed up to `lostMs`, so `latest` is that much later until the next exchange. */
export function reportLostTime(state: ClockState, lostMs: number): void {
  for (const evidence of [state.evidence, state.youngerEvidence]) {
    evidence.highMs += lostMs;
    evidence.anchorHighMs += lostMs;
  }
  // The request in flight cannot be timed. The next is repeated, to show the gateway the mended bound.
  state.sentRawMs = undefined;
  state.soundFromRawMs = state.appSentRawMs = state.port.rawMs();
  if (state.sequence > 0) state.port.setTimer(state.timer, () => sendRequest(state), 0);
  emit(state, MISSED_TIME, lostMs);
}

/** The raw clock has missed an unknown time. */
export function reportBrokenClock(state: ClockState): void {
  state.sentRawMs = undefined;
  emit(state, MISSED_TIME, MISSED_MS_UNKNOWN);
  fault(state);
}
