import type { Checks } from "../../checks/all.js";
import type { Observer } from "../../engine/observer.js";
import type { World } from "../../engine/world.js";
import type { RunResult } from "../result.js";
import type { Failure, PartContext, PartRecorder } from "./part.js";
import { PARTS, type Parts } from "./parts.js";
import type { Sample } from "../figures/sample.js";
import type { OrderRecord } from "../../checks/order/record.js";
import type { Scenario } from "../../scenario/types.js";
import { BOARD_SLOTS_MAX, RUN_SLOTS_MAX, STABILITY_BOARDS_MAX } from "./limits.js";
import { OrderRecorder, type ReportOrder } from "./order-recorder.js";
import { Stability, type StabilityPoint } from "./stability.js";
import { addSample, emptyTimeline, type Timeline } from "./timeline.js";

export interface BoardStability<Measure = StabilityPoint[]> {
  /** Of `now()`. */
  clock: Measure;
  oscillator: Measure;
}

/** Plain data, which a worker can post. */
export interface Recording {
  startMs: number;
  durationMs: number;
  warmupMs: number;
  /** In the order of the scenario's nodes. */
  boards: { timeline: Timeline; stability?: BoardStability }[];
  /** The boards behind each `node` that the scenario's faults name. */
  idsByName: Map<string, string[]>;
  order?: ReportOrder;
  parts: Parts;
}

interface BoardRecorder {
  timeline: Timeline;
  stability?: BoardStability<Stability>;
  /** A board can be synced again within a second of a restart, with no sample to show the gap. */
  boots?: number;
}

/** Keeps what a report draws of one run, in bounded memory. */
export class Recorder {
  private readonly boards: BoardRecorder[];
  private readonly order = new OrderRecorder();
  private parts: [name: string, recorder: PartRecorder<unknown>][] = [];

  /** `failures` and `share` are those of `PartContext`. */
  constructor(
    private readonly scenario: Scenario,
    private readonly failures: Failure[] = [],
    private readonly share = 1,
  ) {
    const { durationMs, nodes } = scenario;
    const seconds = Math.floor(durationMs / 1000);
    const slotsMax = Math.min(BOARD_SLOTS_MAX, Math.floor(RUN_SLOTS_MAX / nodes.length));
    const slotS = Math.max(Math.ceil(seconds / slotsMax), 1);
    // Spread over the roster, so that its later groups are measured too.
    const stride = Math.ceil(nodes.length / STABILITY_BOARDS_MAX);
    this.boards = nodes.map((_, index) => {
      const timeline = emptyTimeline(slotS * 1000, Math.ceil(seconds / slotS));
      if (index % stride > 0) return { timeline };
      const stability = { clock: new Stability(), oscillator: new Stability() };
      return { timeline, stability };
    });
  }

  /** For `RunOptions`. */
  readonly onSample = (sample: Sample): void => {
    const board = this.boards[sample.nodeIndex];
    const { timeline, stability } = board;
    addSample(timeline, sample);
    if (!stability || sample.atMs <= this.scenario.warmupMs) return;
    if (sample.boots !== board.boots) stability.clock.interrupt();
    board.boots = sample.boots;
    stability.clock.add(sample.errorMs);
    stability.oscillator.add(sample.phaseErrorMs);
  };

  /** For `RunOptions`. */
  readonly onOrder = (record: OrderRecord): void => this.order.add(record);

  /** For `RunOptions`. */
  readonly observe = (world: World, checks: Checks): Observer[] => {
    const context = { world, checks, failures: this.failures, share: this.share };
    const starts = Object.entries<(context: PartContext) => PartRecorder<unknown>>(PARTS);
    this.parts = starts.map(([name, start]) => [name, start(context)]);
    return this.parts.map(([, part]) => part);
  };

  finish(result: RunResult): Recording {
    const { startMs, durationMs, warmupMs, faults } = this.scenario;
    const boards = this.boards.map(({ timeline, stability }) => ({
      timeline,
      stability: stability && {
        clock: stability.clock.finish(),
        oscillator: stability.oscillator.finish(),
      },
    }));
    const idsByName = new Map<string, string[]>();
    for (const fault of faults) {
      if ("nodeIds" in fault && fault.node !== undefined) idsByName.set(fault.node, fault.nodeIds);
    }
    const parts = Object.fromEntries(this.parts.map(([name, part]) => [name, part.finish(result)]));
    return { startMs, durationMs, warmupMs, boards, idsByName, order: this.order.finish(), parts };
  }
}
