/**
 * How far a board's `now()` can be from the truth after a request, from its readings alone.
 *
 * Both `now()` and the truth are inside the bounds that the request reports. If the board takes the
 * reply, it slews or steps to some point inside them, and the gateway cannot know which. So the
 * error may reach their whole width. From there it grows no faster than that width does, since the
 * rate of `now()` and the true rate both lie in the range of rates that the board has proved.
 *
 * The wire carries no rating, but it shows that range. A request gives all that is needed to work
 * out the bounds just after the last reply, and also what they have grown to since.
 *
 * Like the bounds, this holds while the oscillator is within its rating.
 */
import { DEFAULT_INTERVAL_MS } from "../../../firmware/core/wire.js";
import type { Reading } from "../messages.js";
import type { Exchange } from "../time-service.js";

/** Milliseconds of width gained in each millisecond, and the time over which that was seen. */
interface Growth {
  rate: number;
  spanMs: number;
}

export interface ErrorBound {
  /** The reading was taken no earlier. */
  fromMs: number;
  widthMs: number;
  /** Undefined for a client that does not report its last exchange. */
  growth: Growth | undefined;
  /** A board that has yet to trust its estimate of the drift runs `now()` uncorrected. */
  uncorrectedRate: number;
  /** When the board's bounds began. */
  bornMs: number;
}

/** A figure is renewed with this much of its time left, which is more than lies between sweeps. */
export const RENEWAL_LEAD_MS = 3000;
/** A board at the default interval asks again within this, so its row changes only when it does. */
const USUAL_GAP_MS_MAX = 1.25 * DEFAULT_INTERVAL_MS;
/** Over less, as when an exchange is repeated, the rounding outweighs the growth. */
const TELLING_SPAN_MS = 1000;
/** By this many round trips a board knows its drift to 0.1%, and it trusts 0.3%. */
const TRIPS_UNTIL_CORRECTED = 500;
/** An edge that is this near to `now()` may be `now()` itself, and not what was proved. */
const EDGE_ROUNDING_US = 2;

/** `atSend` is the exchange's reading, in its era. `previous` and `last` are of the same boot. */
export function errorBoundOf(
  exchange: Exchange,
  atSend: Reading,
  previous: Exchange | undefined,
  last: ErrorBound | undefined,
): ErrorBound {
  const { request, received } = exchange;
  const seen = previous && growthSince(previous, exchange, atSend);
  const known = last?.growth;
  const isBetter = seen && (!known || seen.spanMs > TELLING_SPAN_MS || seen.rate < known.rate);
  const bornMs = last?.bornMs ?? received.timeMs;
  const isYoung = received.timeMs - bornMs < (TRIPS_UNTIL_CORRECTED * request.roundTripUs) / 1000;
  const wasYoung = last === undefined || last.uncorrectedRate > 0;
  return {
    fromMs: atSend.earliestUs / 1000,
    widthMs: (atSend.latestUs - atSend.earliestUs) / 1000,
    growth: isBetter ? seen : known,
    uncorrectedRate: isYoung && wasYoung ? (Math.abs(request.driftPpb) + 1) / 1e9 : 0,
    bornMs,
  };
}

/** How long from now a figure should hold. A board that is late gets ever longer ones. */
export function holdMsOf({ fromMs, growth }: ErrorBound, nowMs: number): number {
  const gapMs = Math.min(2 * (growth?.spanMs ?? 0), USUAL_GAP_MS_MAX);
  const ageMs = nowMs - fromMs;
  return Math.max(gapMs - ageMs, ageMs / 2, TELLING_SPAN_MS) + RENEWAL_LEAD_MS;
}

/** The most that the error can be at any time up to `untilMs`, rounded up to a microsecond. */
export function errorMsUntil(bound: ErrorBound, untilMs: number): number {
  const rate = (bound.growth?.rate ?? Infinity) + bound.uncorrectedRate;
  return Math.ceil(1000 * (bound.widthMs + rate * (untilMs - bound.fromMs))) / 1000;
}

/** Each unknown is taken on the side that makes the growth faster. */
function growthSince(
  previous: Exchange,
  { request }: Exchange,
  atSend: Reading,
): Growth | undefined {
  const { answeredSequence, roundTripUs, driftPpb, atReceipt } = request;
  if (previous.request.sequence !== answeredSequence) return undefined;
  if (previous.received.era !== atSend.era) return undefined;
  const held = atReceipt?.era === atSend.era ? atReceipt : undefined;

  // A board in fault gathers evidence that it does not report, and `now()` may hide an edge.
  const isHidden =
    previous.request.status === "fault" ||
    (held !== undefined &&
      Math.min(held.nowUs - held.earliestUs, held.latestUs - held.nowUs) <= EDGE_ROUNDING_US);
  const lowUs = Math.max(previous.sentUs, held?.earliestUs ?? 0);
  const highUs = Math.min(
    previous.receivedUs + roundTripUs / (1 + Math.max(driftPpb, 0) / 1e9),
    (held?.latestUs ?? Infinity) - EDGE_ROUNDING_US,
  );
  const thenUs = isHidden ? 0 : Math.max(highUs - lowUs, 0);

  // No oscillator runs at under half its speed.
  const takenByUs = Math.min(previous.receivedUs + 2 * roundTripUs, held?.latestUs ?? Infinity);
  const spanUs = atSend.earliestUs - takenByUs;
  const grownUs = atSend.latestUs - atSend.earliestUs - thenUs;
  return spanUs > 0 && grownUs >= 0 ? { rate: grownUs / spanUs, spanMs: spanUs / 1000 } : undefined;
}
