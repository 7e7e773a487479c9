/**
 * The board's side of docs/internals/protocol.md: when to ask for the time, and which reply to
 * believe.
 */
import type { Alarm } from "./alarms.js";
import { emit } from "./events.js";
import type { Exchange } from "./exchange.js";
import { shortLived } from "./packed.js";
import { PROTOCOL, type Timer } from "./port.js";
import { driftPpb, type RateKeeper, saveRate } from "./saved-rate.js";
import { steeredAt } from "./steering.js";
import { boundsAt, PROBATION_MS, statusAt, takeExchange } from "./timekeeper.js";
import {
  FORMAT_FIELD,
  NO_ERA,
  NO_READING,
  REPLY_BOOT,
  REPLY_ERA,
  REPLY_FIELD_COUNT,
  REPLY_RECEIVED_US,
  REPLY_SENT_US,
  REPLY_SEQUENCE,
  REPLY_TIMEOUT_MS,
  REQUEST_TOPIC,
  WIRE_FORMAT,
} from "./wire.js";

/** An event for other modules: a request is about to leave. */
export const ASKING: string = "a";

/** While evidence is young, each gap is its age plus this, so the gaps double. */
const RAMP_GAP_MS = 125;

/** A host whose clock is being slewed hard faults every board, again and again. */
const FAULT_PAUSE_MS = 2000;

/** Requests fall in this first share of their slot. */
const JITTER_SHARE = 1 / 4;
/** Near the golden section, so that they spread evenly and match no beacon or app period. */
const JITTER_STEP = 13 / 21;

/** The longest that common TCP stacks hold back an acknowledgement. */
const ACK_DELAY_MS_MAX = 250;
/** An exchange that may have been held up is repeated, and more often if it was also slow. */
const REPEATS_MAX = 1;
const SLOW_REPEATS_MAX = 3;
/** A round trip is slow when it is this many times as long as the proven interval is wide. */
const SLOW_TRIP_WIDTHS = 2;

/** The next exchange is given this many times as long as the last took from its request's stamp. */
const EXCHANGE_MARGIN = 3 / 2;
/** Alarms that leave no room do not stop the requests. */
const POSTPONEMENTS_MAX = 4;
/** All of them take at most half of an interval, so that a request stays in its slot. */
const POSTPONEMENTS_PER_INTERVAL = 2 * POSTPONEMENTS_MAX;

/** Just under 2^53, up to which a double holds every whole number. */
const TIME_US_MAX = 9e15;

export interface Prober extends RateKeeper {
  prefix: string;
  id: string;
  intervalMs: number;
  /** What a raw reading may lag by, at the exchange and again when the bound is read. */
  slackMs: number;
  timer: Timer;
  sequence: number;
  /** Set while request number `sequence` waits for its reply. */
  sentRawMs?: number;
  dropped: number;
  /** The next request from `REQUEST_ANSWERED` on, already encoded. */
  lastReply: string;
  /** When the app last published, and how many exchanges in a row were repeated for that. */
  appSentRawMs: number;
  repeats: number;
  /** How long an exchange may occupy the board, and how often the next has waited for an alarm. */
  exchangeMs: number;
  postponements: number;
  /** The rate is saved as this count doubles, so flash wear grows with the log of the uptime. */
  saveSequence: number;
}

/**
 * The bounds go as distances from `now()`, which are short. Each gains a unit to round it outward,
 * and the later one a second, since `now()` itself is rounded down.
 * @build part prober
 * @build copied
 */
function encodeReading(state: Prober, rawMs: number): string {
  const bounds = boundsAt(state, rawMs);
  const nowMs = steeredAt(state, rawMs) as number;
  return bounds
    ? state.port.encode([
        state.era,
        Math.floor(nowMs * 1000),
        Math.floor((nowMs - bounds.earliest) * 1000) + 1,
        Math.floor((bounds.latest - nowMs) * 1000) + 2,
      ])
    : NO_READING;
}

/**
 * Forgets the request in flight, whose reply is late or cannot come. The next waits for no alarm.
 * @build cold
 */
export function abandonRequest(state: Prober): void {
  state.sentRawMs = undefined;
  state.postponements = POSTPONEMENTS_MAX;
  state.port.setTimer(state.timer);
  if (state.status === "synced") state.status = "holdover";
}

/**
 * Asks, unless an alarm would fall inside the exchange. The request then moves by the exchange's
 * whole length, and not to the alarm's end, so a fleet that shares its ticks stays spread out.
 * @build part prober
 */
export function sendRequest(state: Prober): void {
  const rawMs = state.port.rawMs();
  if (state.sentRawMs !== undefined) abandonRequest(state);
  for (const listener of state.listeners) {
    const dueRawMs = (listener as Partial<Alarm>).dueRawMs ?? Infinity;
    if (dueRawMs < rawMs + state.exchangeMs && state.postponements < POSTPONEMENTS_MAX) {
      state.postponements++;
      return state.port.setTimer(state.timer, () => sendRequest(state), state.exchangeMs);
    }
  }
  state.postponements = 0;
  emit(state, ASKING);
  state.sequence++;
  // Before the request, since work after its stamp would delay it and count as the network's.
  state.port.setTimer(state.timer, () => sendRequest(state), REPLY_TIMEOUT_MS);
  state.sentRawMs = state.port.publish(
    state.prefix + REQUEST_TOPIC + state.id,
    state.port.encode([
      WIRE_FORMAT,
      state.port.bootId,
      state.sequence,
      statusAt(state, rawMs),
      driftPpb(state),
      state.dropped,
      encodeReading(state, rawMs),
      state.lastReply,
    ]),
    PROTOCOL,
  );
  // With no connection, the next one starts the requests again.
  if (state.sentRawMs === undefined) state.port.setTimer(state.timer);
}

/** The exchange that `text` completes, if it answers the request in flight. */
function readReply(state: Prober, text: string, atRawMs: number): Exchange | undefined {
  const fields = state.port.decode(text);
  if (
    state.sentRawMs === undefined ||
    !(
      fields.length === REPLY_FIELD_COUNT &&
      fields[FORMAT_FIELD] === WIRE_FORMAT &&
      fields[REPLY_BOOT] === state.port.bootId &&
      fields[REPLY_SEQUENCE] === state.sequence &&
      fields[REPLY_ERA] > NO_ERA &&
      fields[REPLY_ERA] % 1 === 0 &&
      fields[REPLY_RECEIVED_US] > 0 &&
      fields[REPLY_RECEIVED_US] % 1 === 0 &&
      // The gateway rounds the one up and the other down.
      fields[REPLY_SENT_US] >= fields[REPLY_RECEIVED_US] - 1 &&
      fields[REPLY_SENT_US] % 1 === 0 &&
      fields[REPLY_ERA] + fields[REPLY_SENT_US] < TIME_US_MAX
    )
  ) {
    return;
  }
  return shortLived({
    arrivedRawMs: atRawMs,
    tripRawMs: atRawMs - state.sentRawMs,
    askedMs: fields[REPLY_RECEIVED_US] / 1000 + state.slackMs,
    repliedMs: fields[REPLY_SENT_US] / 1000 - state.slackMs,
    repliedEra: fields[REPLY_ERA],
  });
}

/**
 * The port calls this for a message on the reply topic, with a raw time no earlier than it came.
 * @build unmoved: it is long and runs at each exchange, and Espruino rereads a nested function.
 * @build part prober
 */
export function takeReply(state: Prober, text: string, atRawMs: number): void {
  const rawMs = state.port.rawMs();
  const exchange = readReply(state, text, atRawMs);
  if (!exchange) {
    state.dropped++;
    return;
  }
  state.sentRawMs = undefined;
  state.lastReply = state.port.encode([
    state.sequence,
    Math.floor(exchange.tripRawMs * 1000),
    encodeReading(state, atRawMs),
  ]);
  takeExchange(state, exchange, rawMs);

  const tripRawMs = exchange.tripRawMs;
  const evidence = state.evidence;
  const ageMs = state.era === NO_ERA ? FAULT_PAUSE_MS : atRawMs - evidence.bornRawMs;
  // Nagle's algorithm holds a request behind unacknowledged data. This reply has just cleared that.
  const mayBeHeldUp = state.appSentRawMs > atRawMs - tripRawMs - ACK_DELAY_MS_MAX;
  const isSlow = tripRawMs > SLOW_TRIP_WIDTHS * (evidence.highMs - evidence.lowMs);
  const repeats = mayBeHeldUp && state.repeats < (isSlow ? SLOW_REPEATS_MAX : REPEATS_MAX);
  state.repeats = repeats ? state.repeats + 1 : 0;
  // Fixed slots keep the mean interval exact. The boot id gives each board its own phase.
  const untilSlotMs =
    state.intervalMs * (1 + ((state.sequence * JITTER_STEP) % 1) * JITTER_SHARE) -
    ((state.guessMs + state.port.bootId) % state.intervalMs);
  const rampMs = Math.min(ageMs + RAMP_GAP_MS, state.intervalMs);
  const delayMs = repeats ? 0 : ageMs < PROBATION_MS ? rampMs : untilSlotMs / state.guessRate;
  state.port.setTimer(state.timer, () => sendRequest(state), delayMs);
  state.exchangeMs = Math.min(
    (state.port.rawMs() - atRawMs + tripRawMs) * EXCHANGE_MARGIN,
    state.intervalMs / POSTPONEMENTS_PER_INTERVAL,
  );
  if (state.sequence > state.saveSequence) {
    state.saveSequence *= 2;
    saveRate(state);
  }
}
