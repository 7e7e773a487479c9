/** A peer group's skew over time, and how far each clock is behind the leading one. */
import { PeerWatch } from "../../checks/peer/check.js";
import type { RunResult } from "../result.js";
import type { Excerpt } from "./page-data.js";
import type { PartContext, PartRecorder } from "./part.js";

const FILE_SLOTS_MAX = 720;
const SLOT_MS_MIN = 1000;
const BOARDS_MAX = 8;
/** This near the first failure, slots are this short. */
const CLOSE_UP_MS = 5000;
const CLOSE_UP_SLOT_MS = 500;

/** Each value holds until the next. Null means that a clock has no time. */
export interface PeerSeries {
  timesMs: number[];
  values: (number | null)[];
}

export interface ReportPeers {
  /** Each keeps its least and its greatest value, and each board's largest jump. */
  slotMs: number;
  epsilonMs: number | null;
  /** From when ε must hold. Null if a premise of the theorem was missing. */
  judgedFromMs: number | null;
  skew: PeerSeries;
  /** Those that failed or fell furthest behind, in the scenario's order. */
  boards: Excerpt<{ id: string; behind: PeerSeries; jumps: PeerSeries }>;
}

interface Point {
  atMs: number;
  value: number;
}

class Extremes {
  private readonly slots = new Map<number, { low: Point; high: Point; gap?: Point }>();

  /** NaN is a gap. */
  add(slotKey: number, point: Point): void {
    const slot = this.slots.get(slotKey) ?? { low: point, high: point };
    this.slots.set(slotKey, slot);
    if (Number.isNaN(point.value)) return void (slot.gap ??= point);
    if (!(point.value >= slot.low.value)) slot.low = point;
    if (!(point.value <= slot.high.value)) slot.high = point;
  }

  /** At one instant the greater comes first, as it does before a jump. */
  all(): PeerSeries {
    const points = [...this.slots.values()].flatMap(({ low, high, gap = high }) => [
      ...new Set([high, low, gap]),
    ]);
    return seriesOf(points.sort((a, b) => a.atMs - b.atMs));
  }

  highs(): PeerSeries {
    return seriesOf([...this.slots.values()].map(({ high }) => high));
  }
}

function seriesOf(points: Point[]): PeerSeries {
  return {
    timesMs: points.map(({ atMs }) => Math.round(atMs)),
    values: points.map(({ value }) => (Number.isNaN(value) ? null : Number(value.toPrecision(4)))),
  };
}

export class PeerRecorder implements PartRecorder<ReportPeers> {
  private readonly slotMs: number;
  private readonly skew = new Extremes();
  private readonly boards: { id: string; behind: Extremes; jumps: Extremes; worstMs: number }[];

  constructor(private readonly context: PartContext) {
    const { world, checks, share } = context;
    const slots = Math.floor(FILE_SLOTS_MAX * share);
    this.slotMs = Math.ceil(world.scenario.durationMs / slots / SLOT_MS_MIN) * SLOT_MS_MIN;
    this.boards = world.nodes.map(({ id }) => ({
      id,
      behind: new Extremes(),
      jumps: new Extremes(),
      worstMs: 0,
    }));
    const watch = checks.observers.find((check) => check instanceof PeerWatch);
    if (!watch) return;
    watch.onOffsets = (offsetsMs) => this.add(offsetsMs);
    watch.onJump = (index, value) => {
      const atMs = world.queue.nowMs;
      this.boards[index].jumps.add(this.slotKeyAt(atMs), { atMs, value });
    };
  }

  finish({ peers }: RunResult): ReportPeers | undefined {
    if (!peers) return undefined;
    const failed = new Set(this.context.failures.slice(0, BOARDS_MAX).map(({ nodes }) => nodes[0]));
    const shown = this.boards
      .toSorted(
        (a, b) => Number(failed.has(b.id)) - Number(failed.has(a.id)) || b.worstMs - a.worstMs,
      )
      .slice(0, BOARDS_MAX);
    const items = this.boards
      .filter((board) => shown.includes(board))
      .map(({ id, behind, jumps }) => ({ id, behind: behind.all(), jumps: jumps.highs() }));
    return {
      slotMs: this.slotMs,
      epsilonMs: peers.epsilonMs,
      judgedFromMs: ["held", "broken"].includes(peers.agreement) ? peers.fromMs : null,
      skew: this.skew.all(),
      boards: { items, total: this.boards.length },
    };
  }

  private add(offsetsMs: number[]): void {
    const { queue, scenario } = this.context.world;
    const atMs = queue.nowMs;
    const slotKey = this.slotKeyAt(atMs);
    const knownMs = offsetsMs.filter((offsetMs) => !Number.isNaN(offsetMs));
    const leadMs = Math.max(...knownMs);
    const skewMs = knownMs.length < 2 ? NaN : leadMs - Math.min(...knownMs);
    this.skew.add(slotKey, { atMs, value: skewMs });
    this.boards.forEach((board, index) => {
      const value = leadMs - offsetsMs[index];
      board.behind.add(slotKey, { atMs, value });
      if (atMs >= scenario.warmupMs && value > board.worstMs) board.worstMs = value;
    });
  }

  /** Those of the close-up are negative. */
  private slotKeyAt(atMs: number): number {
    const isCloseUp = Math.abs(atMs - this.context.failures[0]?.atMs) <= CLOSE_UP_MS;
    return isCloseUp ? -1 - Math.floor(atMs / CLOSE_UP_SLOT_MS) : Math.floor(atMs / this.slotMs);
  }
}
