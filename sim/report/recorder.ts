import type { Sample } from "../measure/sample.js";
import type { Scenario } from "../scenario/types.js";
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
}

/** Keeps what a report draws of one run, in bounded memory. */
export class Recorder {
  private readonly boards: { timeline: Timeline; stability?: BoardStability<Stability> }[];

  constructor(private readonly scenario: Pick<Scenario, "durationMs" | "warmupMs" | "nodes">) {
    const { durationMs, nodes } = scenario;
    const seconds = Math.floor(durationMs / 1000);
    const slotsMax = Math.min(BOARD_SLOTS_MAX, Math.floor(RUN_SLOTS_MAX / nodes.length));
    const slotS = Math.max(Math.ceil(seconds / slotsMax), 1);
    // Spread over the roster, so that its later groups are measured too.
    const stride = Math.ceil(nodes.length / STABILITY_BOARDS_MAX);
    this.boards = nodes.map((_, index) => ({
      timeline: emptyTimeline(slotS * 1000, Math.ceil(seconds / slotS)),
      stability:
        index % stride === 0 ? { clock: new Stability(), oscillator: new Stability() } : undefined,
    }));
  }

  /** For `RunOptions`. */
  readonly onSample = (sample: Sample): void => {
    const { timeline, stability } = this.boards[sample.nodeIndex];
    addSample(timeline, sample);
    if (!stability || sample.atMs <= this.scenario.warmupMs) return;
    stability.clock.add(sample.errorMs);
    stability.oscillator.add(sample.phaseErrorMs);
  };

  finish(): Recording {
    const { durationMs, warmupMs } = this.scenario;
    const boards = this.boards.map(({ timeline, stability }) => ({
      timeline,
      stability: stability && {
        clock: stability.clock.finish(),
        oscillator: stability.oscillator.finish(),
      },
    }));
    return { durationMs, warmupMs, boards };
  }
}
