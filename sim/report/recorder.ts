import type { Sample } from "../measure/sample.js";
import type { Fault, Scenario } from "../scenario/types.js";
import { BOARD_SLOTS_MAX, RUN_SLOTS_MAX, STABILITY_BOARDS_MAX } from "./limits.js";
import { Stability, type StabilityPoint } from "./stability.js";
import { addSample, emptyTimeline, type Timeline } from "./timeline.js";

export interface BoardStability<Measure = StabilityPoint[]> {
  /** Of `now()`. */
  clock: Measure;
  oscillator: Measure;
}

/** Plain data, which a worker can post. */
export interface Recording {
  durationMs: number;
  warmupMs: number;
  /** In the order of the scenario's nodes. */
  boards: { timeline: Timeline; stability?: BoardStability }[];
  /** The boards behind each `node` that the scenario's faults name. */
  idsByName: Map<string, string[]>;
}

interface BoardRecorder {
  timeline: Timeline;
  stability?: BoardStability<Stability>;
  /** Those still to come, latest first. */
  restartsMs: number[];
}

/** A board can be synced again within a second of these, with no sample to show the gap. */
const RESTARTING_KINDS = ["reboot", "crash", "sleep"];

/** Keeps what a report draws of one run, in bounded memory. */
export class Recorder {
  private readonly boards: BoardRecorder[];

  constructor(private readonly scenario: Scenario) {
    const { durationMs, nodes } = scenario;
    const seconds = Math.floor(durationMs / 1000);
    const slotsMax = Math.min(BOARD_SLOTS_MAX, Math.floor(RUN_SLOTS_MAX / nodes.length));
    const slotS = Math.max(Math.ceil(seconds / slotsMax), 1);
    // Spread over the roster, so that its later groups are measured too.
    const stride = Math.ceil(nodes.length / STABILITY_BOARDS_MAX);
    this.boards = nodes.map(({ id }, index) => {
      const timeline = emptyTimeline(slotS * 1000, Math.ceil(seconds / slotS));
      if (index % stride > 0) return { timeline, restartsMs: [] };
      const stability = { clock: new Stability(), oscillator: new Stability() };
      return { timeline, stability, restartsMs: restartsOf(id, scenario.faults) };
    });
  }

  /** For `RunOptions`. */
  readonly onSample = (sample: Sample): void => {
    const { timeline, stability, restartsMs } = this.boards[sample.nodeIndex];
    addSample(timeline, sample);
    if (!stability || sample.atMs <= this.scenario.warmupMs) return;
    // A sample comes before a fault of the same instant.
    while ((restartsMs.at(-1) ?? Infinity) < sample.atMs) {
      restartsMs.pop();
      stability.clock.interrupt();
    }
    stability.clock.add(sample.errorMs);
    stability.oscillator.add(sample.phaseErrorMs);
  };

  finish(): Recording {
    const { durationMs, warmupMs, faults } = this.scenario;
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
    return { durationMs, warmupMs, boards, idsByName };
  }
}

function restartsOf(id: string, faults: Fault[]): number[] {
  return faults
    .filter(({ kind }) => RESTARTING_KINDS.includes(kind))
    .filter((fault) => "nodeIds" in fault && fault.nodeIds.includes(id))
    .map(({ atMs }) => atMs)
    .sort((a, b) => b - a);
}
