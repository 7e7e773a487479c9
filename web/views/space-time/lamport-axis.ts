/** Lamport time with its long empty stretches folded, since a reboot skips up to a million. */
import { formatCount } from "../format.js";
import type { Scale } from "./time-scale.js";

const UNFOLDED_STEPS_MAX = 10;
export const FOLD_STEPS = 2;

/** A stretch with no fold in it. It runs on until the next one's fold. */
interface Run {
  lamport: number;
  place: number;
}

export function decimalStep(least: number): number {
  const power = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

export class LamportAxis implements Scale {
  readonly first = 1;
  readonly spacingPx = 56;
  readonly stepFor = decimalStep;
  private readonly runs: Run[] = [{ lamport: -Infinity, place: -Infinity }];
  /** The place of each of the times. */
  readonly places: number[];

  /** `lamports` never fall. */
  constructor(lamports: number[]) {
    let cut = 0;
    this.places = lamports.map((lamport, at) => {
      const jump = lamport - lamports[at - 1];
      if (jump > UNFOLDED_STEPS_MAX) {
        cut += Math.floor(jump) - FOLD_STEPS;
        this.runs.push({ lamport, place: lamport - cut });
      }
      return lamport - cut;
    });
  }

  /** The middle of each. */
  get folds(): number[] {
    return this.runs.slice(1).map(({ place }) => place - FOLD_STEPS / 2);
  }

  originNear(): number {
    return 0;
  }

  /** A place inside a fold has no label. */
  tick(place: number): string {
    const at = this.runs.findLastIndex((run) => run.place <= place);
    const [run, next] = [this.runs[at], this.runs.at(at + 1)];
    if (next && place > next.place - FOLD_STEPS) return "";
    return formatCount(at === 0 ? place : place + run.lamport - run.place);
  }
}
