import { worstFirst } from "../failure.js";
import type { RunResult } from "../result.js";
import {
  CLOSE_UP_BOARDS_MAX,
  FILE_BOARDS_MAX,
  FILE_SLOTS_MAX,
  FILE_STABILITY_BOARDS_MAX,
} from "./limits.js";
import type { Excerpt, PageBoard, PageTimeline } from "./page-data.js";
import type { Recording } from "./recorder.js";
import type { StabilityPoint } from "./stability.js";
import { coarsen, STATUSES, type Timeline } from "./timeline.js";

/** The worst boards come first and get the finest slots. `share` is the run's part of the file. */
export function condenseBoards(
  result: RunResult,
  recording: Recording,
  share: number,
): Excerpt<PageBoard> {
  const kept = worstFirst(result).slice(0, FILE_BOARDS_MAX * share);
  let slotsLeft = FILE_SLOTS_MAX * share;
  let curvesLeft = Math.floor(FILE_STABILITY_BOARDS_MAX * share);
  const closeUpSlots = slotsLeft / 2 / CLOSE_UP_BOARDS_MAX;

  const items = kept.map((index, rank): PageBoard => {
    const node = result.nodes[index];
    const { timeline, stability } = recording.boards[index];
    const evenSlots = slotsLeft / (kept.length - rank);
    const slots = rank < CLOSE_UP_BOARDS_MAX ? Math.max(closeUpSlots, evenSlots) : evenSlots;
    const coarse = coarsen(timeline, Math.floor(slots));
    slotsLeft -= coarse.status.length;
    return {
      ...node,
      broken: result.violations
        .filter((violation) => violation.node === node.id)
        .map(({ promise, atS }) => ({ promise, atMs: atS * 1000 })),
      missed: result.expectations
        .flatMap(({ name, limit, nodes, atS = 0 }) =>
          nodes?.includes(node.id)
            ? { name, limit, atMs: nodes[0] === node.id ? atS * 1000 : undefined }
            : [],
        )
        .filter(({ name }, at, all) => all.findIndex((each) => each.name === name) === at),
      timeline: roundTimeline(coarse),
      stability:
        stability && curvesLeft-- > 0
          ? { clock: roundCurve(stability.clock), oscillator: roundCurve(stability.oscillator) }
          : undefined,
    };
  });
  return { items, total: result.nodes.length };
}

function threeDigits(value: number | null): number | null {
  return value === null || Number.isNaN(value) ? null : Number(value.toPrecision(3));
}

function roundTimeline(timeline: Timeline): PageTimeline {
  return {
    slotMs: timeline.slotMs,
    errorLowMs: Array.from(timeline.errorLowMs, threeDigits),
    errorHighMs: Array.from(timeline.errorHighMs, threeDigits),
    boundLowMs: Array.from(timeline.boundLowMs, threeDigits),
    boundHighMs: Array.from(timeline.boundHighMs, threeDigits),
    status: Array.from(timeline.status, (place) => STATUSES[place][0]).join(""),
  };
}

function roundCurve(points: StabilityPoint[]): StabilityPoint[] {
  return points.map(({ tauS, allan, timeDeviationMs, mtieMs }) => ({
    tauS,
    allan: threeDigits(allan),
    timeDeviationMs: threeDigits(timeDeviationMs),
    mtieMs: threeDigits(mtieMs) ?? 0,
  }));
}
