/** Outside its rating a board is excused from its promises, so such a replay would prove nothing. */
import type { Rating } from "../../firmware/core/api.js";
import type { Trace } from "../physics/trace.js";
import { RATE_PPM_MAX } from "./limits.js";

/** The rating that is proposed leaves this much room. */
const MARGIN = 1.25;

/** Why the rating does not cover the rows that a run of `durationMs` plays, if it does not. */
export function describeMisfit(
  { path, timeMs, ratePpm }: Trace,
  rating: Rating,
  durationMs: number,
): string | undefined {
  const played = ratePpm.filter((_, row) => timeMs[row] <= durationMs);
  const lowPpm = played.reduce((a, b) => Math.min(a, b));
  const highPpm = played.reduce((a, b) => Math.max(a, b));
  const [sizePpm, swingPpm] = [Math.max(highPpm, -lowPpm), highPpm - lowPpm];
  if (sizePpm <= rating.tolerancePpm && swingPpm <= rating.stabilityPpm) return undefined;
  const cover = (ppm: number, ratedPpm: number, limitPpm: number): number =>
    ppm <= ratedPpm ? ratedPpm : Math.min(Math.ceil(MARGIN * ppm), limitPpm);
  const needed = {
    tolerancePpm: cover(sizePpm, rating.tolerancePpm, RATE_PPM_MAX),
    stabilityPpm: cover(swingPpm, rating.stabilityPpm, 2 * RATE_PPM_MAX),
  };
  return (
    `The drift in ${path} is ${lowPpm} to ${highPpm} ppm, outside this node's rating of ${format(rating)}. ` +
    `Give it the rating of the board that was recorded, or one that covers the trace: rating: ${format(needed)}`
  );
}

function format({ tolerancePpm, stabilityPpm }: Rating): string {
  return `{ tolerancePpm: ${tolerancePpm}, stabilityPpm: ${stabilityPpm} }`;
}
