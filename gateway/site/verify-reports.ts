/** The last report of each recent `driftlock verify`, for the dashboard. Kept in memory only. */
import { z } from "zod";
import {
  VERIFY_FORMAT,
  VERIFY_LIMITS,
  type VerifyReport,
} from "../../firmware/core/verify-wire.js";
import { parseJson } from "../services/json.js";
import { isBoardId } from "../services/messages.js";

/** One more sender pushes out the one that has been silent longest. */
export const SENDERS_MAX = 4;

/** An entry of `GET /api/verify`. */
export interface HeldReport extends VerifyReport {
  sender: string;
  /** On the gateway's clock. */
  receivedMs: number;
}

const id = z.string().refine(isBoardId);
const count = z.int().min(0);
const figure = z.number().min(Number.MIN_SAFE_INTEGER).max(Number.MAX_SAFE_INTEGER);
const series = z.array(figure).max(VERIFY_LIMITS.points);
const pair = z.object({
  a: id,
  b: id,
  meanMs: figure,
  worstMs: figure,
  isDisjoint: z.boolean().optional(),
});
const REPORT = z
  .object({
    format: z.literal(VERIFY_FORMAT),
    state: z.enum(["running", "passed", "failed"]),
    maxSkewMs: figure.positive(),
    durationMs: figure.positive(),
    pulses: count,
    matched: count,
    failures: z.array(z.string().max(VERIFY_LIMITS.failureCharacters)).max(VERIFY_LIMITS.failures),
    atMs: series,
    pairs: z.array(pair.extend({ skewMs: series })).max(VERIFY_LIMITS.pairs),
    otherPairs: z.array(pair).max(VERIFY_LIMITS.otherPairs).optional(),
    totals: z.object({ pairs: count, failingPairs: count, failures: count }).optional(),
  })
  .refine(({ atMs, pairs }) => pairs.every(({ skewMs }) => skewMs.length === atMs.length));

export class VerifyReports {
  /** How many it has taken. Undefined before the first. */
  count: number | undefined;
  #held: HeldReport[] = [];

  constructor(private readonly nowMs: () => number) {}

  /** Drops a payload of another format, shape or size. */
  take(sender: string, payload: Buffer | string): void {
    if (payload.length > VERIFY_LIMITS.bytes || !isBoardId(sender)) return;
    const report = REPORT.safeParse(parseJson(payload.toString())).data;
    if (report === undefined) return;
    const others = this.#held.filter((held) => held.sender !== sender);
    this.#held = [{ ...report, sender, receivedMs: this.nowMs() }, ...others].slice(0, SENDERS_MAX);
    this.count = (this.count ?? 0) + 1;
  }

  /** By sender, so that two runs at once keep their places on the page. */
  all(): HeldReport[] {
    return this.#held.toSorted((a, b) => a.sender.localeCompare(b.sender));
  }
}
