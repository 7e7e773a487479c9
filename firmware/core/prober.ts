/** The board's side of docs/protocol.md: when to ask for the time, and which reply to believe. */
import type { Port, Timer } from "./port.js";
import { driftPpb, saveRate } from "./saved-rate.js";
import { type Steering, steeredAt } from "./steering.js";
import { boundsAt, statusOf, type Timekeeper, takeExchange } from "./timekeeper.js";
import { WIRE_FORMAT } from "./wire.js";

const REPLY_TIMEOUT_MS = 10_000;

/** New evidence starts with gaps that double from this one up to the longest. */
const RAMP_GAP_MS_MIN = 125;
const RAMP_GAP_MS_MAX = 8000;

/** A slot's request is sent somewhere in this first part of it. */
const JITTER_FRACTION = 0.25;

/** Its multiples fall evenly over any period, such as a beacon's or the app's. */
const GOLDEN_RATIO = 0.618034;

const RETRIES_MAX = 2;
const TIME_US_MAX = 9e15;

export interface Prober extends Timekeeper {
  requestTopic: string;
  intervalMs: number;
  timer: Timer;
  sequence: number;
  /** Set while request number `sequence` waits for its reply. */
  sentRawMs?: number;
  dropped: number;
  /** Fields 11 to 16 of the next request, already encoded. */
  lastReply: string;
  rampGapMs: number;
  /** The number of the next request that the app's traffic can hold up no more. */
  clearSequence: number;
  retries: number;
  /** The rate is saved as this count doubles, so flash wear grows with the log of the uptime. */
  saveSequence: number;
}

function encodeReading(prober: Prober, rawMs: number): string {
  const bounds = boundsAt(prober, rawMs);
  return bounds === undefined
    ? "0,0,0,0"
    : prober.port.encode([
        bounds.era,
        Math.floor(steeredAt(prober.steering as Steering, rawMs) * 1000),
        Math.floor(bounds.earliest * 1000),
        Math.ceil(bounds.latest * 1000),
      ]);
}

/** Forgets the request in flight, whose reply is late or cannot come. */
export function abandonRequest(prober: Prober): void {
  prober.sentRawMs = undefined;
  prober.port.setTimer(prober.timer);
  if (prober.status === "synced") prober.status = "holdover";
}

export function sendRequest(prober: Prober): void {
  const port = prober.port;
  if (prober.sentRawMs !== undefined) abandonRequest(prober);
  sendRequestAfter(port, prober, REPLY_TIMEOUT_MS);
  prober.sequence++;
  // A request that could not be sent times out like a lost one.
  prober.sentRawMs =
    port.publish(
      prober.requestTopic,
      port.encode([
        WIRE_FORMAT,
        port.bootId,
        prober.sequence,
        statusOf(prober),
        driftPpb(prober),
        prober.dropped,
        encodeReading(prober, port.rawMs()),
        prober.lastReply,
      ]),
    ) ?? 0;
}

function sendRequestAfter(port: Port, prober: Prober, delayMs: number): void {
  port.setTimer(prober.timer, () => sendRequest(prober), delayMs);
}

export function takeReply(prober: Prober, text: string, arrivedRawMs: number): void {
  const port = prober.port;
  const sentRawMs = prober.sentRawMs;
  const sequence = prober.sequence;
  const fields = port.decode(text);
  const era = fields[1];
  if (
    sentRawMs === undefined ||
    !(
      fields.length === 6 &&
      fields[0] === WIRE_FORMAT &&
      era >= 1 &&
      era < TIME_US_MAX &&
      fields[2] > 1 &&
      fields[3] >= fields[2] - 1 &&
      fields[3] < TIME_US_MAX &&
      fields[4] === port.bootId &&
      fields[5] === sequence
    )
  ) {
    prober.dropped++;
    return;
  }
  const roundTripMs = arrivedRawMs - sentRawMs;
  prober.sentRawMs = undefined;
  prober.lastReply = port.encode([
    sequence,
    Math.ceil(roundTripMs * 1000),
    encodeReading(prober, arrivedRawMs),
  ]);
  if (era !== prober.era) prober.rampGapMs = RAMP_GAP_MS_MIN;
  takeExchange(prober, era, {
    sentRawMs,
    servedFromMs: fields[2] / 1000,
    servedUntilMs: fields[3] / 1000,
    arrivedRawMs,
  });

  const evidence = prober.evidence;
  const intervalMs = prober.intervalMs;
  // Nagle's algorithm holds a request behind unacknowledged data. The reply has just cleared that.
  const wasHeldUp =
    sequence < prober.clearSequence && roundTripMs > 1.5 * (evidence.latest - evidence.earliest);
  prober.retries = wasHeldUp && prober.retries < RETRIES_MAX ? prober.retries + 1 : 0;
  let delayMs = RAMP_GAP_MS_MIN;
  if (prober.retries > 0) {
    delayMs = 0;
  } else if (prober.rampGapMs <= Math.min(RAMP_GAP_MS_MAX, intervalMs)) {
    delayMs = prober.rampGapMs;
    prober.rampGapMs *= 2;
  } else if (prober.era !== 0) {
    // Fixed slots keep the mean interval exact. The boot id gives each board its own phase.
    const intoSlotMs = (evidence.latest + port.bootId) % intervalMs;
    delayMs = intervalMs * (1 + JITTER_FRACTION * ((sequence * GOLDEN_RATIO) % 1)) - intoSlotMs;
    if (prober.status === "fault") delayMs = Math.min(delayMs, RAMP_GAP_MS_MAX);
  }
  sendRequestAfter(port, prober, delayMs);
  if (sequence >= prober.saveSequence) {
    prober.saveSequence *= 2;
    saveRate(prober);
  }
}
