/** What fails a run. Each message gives a cause and its cure. */
import { formatDuration } from "../../input/duration.js";
import type { PairTally, Tally } from "./tally.js";

export const MATCHED_MIN = 3;
const MATCHED_FRACTION_MIN = 0.8;

export interface Failure {
  kind: "skew" | "disjoint" | "evidence" | "board" | "interrupted";
  nodes: string[];
  message: string;
}

/** These hold however the run ends. */
export function judgePairs(tally: Tally, maxSkewMs: number): Failure[] {
  const pairs = tally.pairs();
  return [
    ...pairs
      .filter(({ disjoint }) => disjoint > 0)
      .map((pair) =>
        pairFailure(
          "disjoint",
          pair,
          `had disjoint bounds at ${pair.disjoint} of ${pair.boundsCompared} pulses, up to ${pair.gapMs} ms apart, so one of them is wrong. Check both ratings, and that nothing sets a board's clock.`,
        ),
      ),
    ...pairs
      .filter(({ worstMs }) => Math.abs(worstMs) > maxSkewMs)
      .map((pair) =>
        pairFailure(
          "skew",
          pair,
          `were ${Math.abs(pair.worstMs)} ms apart, past the limit of ${formatDuration(maxSkewMs)}. A steady skew comes from a link that is slower one way: check Wi-Fi power saving and the signal.`,
        ),
      ),
  ];
}

export interface Evidence {
  /** For each board, whether its pin ever moved. */
  sawEdges: boolean[];
  hasBounds: boolean;
  /** How long nothing was matched, if that ended the run. */
  silenceMs?: number;
}

export function judgeEvidence(tally: Tally, evidence: Evidence): Failure[] {
  const { pulses, matched, boards } = tally;
  const deaf = boards.filter((_, index) => !evidence.sawEdges[index]);
  if (deaf.length > 0) {
    return deaf.map(({ id }) => ({
      kind: "evidence",
      nodes: [id],
      message: `${id}: It saw no pulses. Check that the wire reaches its pin, that the grounds are joined, and that any outside source is on.`,
    }));
  }
  const needed = Math.max(MATCHED_MIN, Math.ceil(pulses * MATCHED_FRACTION_MIN));
  if (matched < needed || evidence.silenceMs !== undefined) {
    const suspects = boards.filter(({ missed, extra }) => missed + extra > 0);
    const sentences = [
      evidence.silenceMs === undefined
        ? `Only ${matched} of ${pulses} pulses were stamped once by every board, and ${needed} are needed.`
        : `For ${formatDuration(evidence.silenceMs)} no pulse was stamped once by every board.`,
      "Check for a loose or noisy wire, that any outside source pulses 1 to 5 s apart, and that --for is long enough.",
      ...suspects.map(
        ({ id, missed, extra }) => `${id} missed ${missed} and saw extra edges at ${extra}.`,
      ),
    ];
    return [
      { kind: "evidence", nodes: suspects.map(({ id }) => id), message: sentences.join(" ") },
    ];
  }
  return tally
    .pairs()
    .filter(({ boundsCompared }) => evidence.hasBounds && boundsCompared === 0)
    .map((pair) =>
      pairFailure(
        "evidence",
        pair,
        "were never in one era, so their bounds could not be compared. Check that both reach the same gateway.",
      ),
    );
}

function pairFailure(kind: Failure["kind"], { a, b }: PairTally, rest: string): Failure {
  return { kind, nodes: [a, b], message: `${a} and ${b} ${rest}` };
}
