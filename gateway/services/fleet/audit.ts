/**
 * Judges a board's readings by causality alone: it read its clock before its request arrived, and
 * again after the reply left. No delay can make a sound clock fail.
 */
import type { Reading } from "../messages.js";
import type { SyncSample } from "./node-row.js";
import { type Exchange, heldUsOf } from "../time-service.js";

export interface Audit {
  /** Readings whose bounds were proved wrong: 0 to 2. */
  failures: number;
  /** The least that the board's `now()` was wrong by. Undefined if no reading could be judged. */
  provenErrorMs: number | undefined;
  /** The earlier exchange, now that both of its readings are known. */
  sample: SyncSample | undefined;
}

/** `previous` is the last exchange of the same boot. */
export function auditExchange(id: string, exchange: Exchange, previous?: Exchange): Audit {
  const { request } = exchange;
  const audit: Audit = { failures: 0, provenErrorMs: undefined, sample: undefined };

  const atSend = inEraOf(exchange, request.atSend);
  if (atSend !== undefined) {
    judge(audit, atSend.earliestUs - exchange.receivedUs, atSend.nowUs - exchange.receivedUs);
  }

  if (previous?.request.sequence !== request.answeredSequence) return audit;
  const atReceipt = inEraOf(previous, request.atReceipt);
  if (atReceipt === undefined) return audit;
  judge(audit, previous.sentUs - atReceipt.latestUs, previous.sentUs - atReceipt.nowUs);

  const atPreviousSend = inEraOf(previous, previous.request.atSend);
  if (atPreviousSend === undefined) return audit;
  // The two legs' delays enter with opposite signs, so only their difference is left. The reading
  // at sending is no use here: a slow board takes milliseconds to encode the request after it.
  const errorUs =
    (atReceipt.nowUs -
      request.roundTripUs -
      previous.receivedUs +
      (atReceipt.nowUs - previous.sentUs)) /
    2;
  // A slew begins where the reply before found `now()`. After it the bounds only widen.
  const beforeSlew = inEraOf(previous, previous.request.atReceipt) ?? atReceipt;
  audit.sample = {
    id,
    atMs: previous.received.timeMs,
    era: previous.received.era,
    errorMs: errorUs / 1000,
    rttMs: tripMsOf(exchange, previous),
    earliestOffsetMs: (atPreviousSend.earliestUs - atPreviousSend.nowUs) / 1000,
    latestOffsetMs: (atPreviousSend.latestUs - atPreviousSend.nowUs) / 1000,
    errorBoundMs: Math.max(reachMsOf(beforeSlew), reachMsOf(atPreviousSend), reachMsOf(atReceipt)),
  };
  return audit;
}

/** The round trip that a request reports, less the gateway's own share of it where that is known. */
export function tripMsOf({ request }: Exchange, previous: Exchange | undefined): number {
  const isAnswered = previous?.request.sequence === request.answeredSequence;
  return Math.max(request.roundTripUs - (isAnswered ? heldUsOf(previous) : 0), 0) / 1000;
}

/** The furthest that `now()` was from the truth at the moment of a reading. */
function reachMsOf({ nowUs, earliestUs, latestUs }: Reading): number {
  return Math.max(nowUs - earliestUs, latestUs - nowUs) / 1000;
}

function inEraOf(exchange: Exchange, reading: Reading | undefined): Reading | undefined {
  return reading?.era === exchange.received.era ? reading : undefined;
}

/** An overrun is how far a figure lies on the impossible side of the gateway's stamp. */
function judge(audit: Audit, boundOverrunUs: number, nowOverrunUs: number): void {
  if (boundOverrunUs > 0) audit.failures += 1;
  audit.provenErrorMs = Math.max(audit.provenErrorMs ?? 0, nowOverrunUs / 1000);
}
