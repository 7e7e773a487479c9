/** One course of a replicated state. A restore, or an outcome that is overruled, starts another. */
import type { Turn } from "./exclusion.js";

/** One call of `submit`. */
export interface Submission {
  name: string;
  text: string;
  /** Once the gateway's disk has had it. */
  command?: Command;
  /** The error that promised that it would never be logged. */
  refusal?: string;
  isAcknowledged?: boolean;
  violate(message: string): void;
}

/** What one board's reducer made of a command. States are hashes. */
export interface Outcome {
  id: string;
  before: string;
  after: string;
  size: number;
  work: number;
  /** The reducer threw, or gave what cannot be replicated. */
  mayBeRejected: boolean;
  /** An `unlike-reducer` fault was at work. */
  isBent: boolean;
}

export interface Command extends Turn {
  text: string;
  version: number;
  /** Absent if no emulated board sent it. */
  submission?: Submission;
  /** Each board's latest, for each state that it was applied to. */
  outcomes: Outcome[];
  /** It has been stored as rejected, with cause. */
  wasRejected?: boolean;
}

export interface Step {
  command: Command;
  isRejected: boolean;
  /** The state that it leads to, once an outcome is stored. */
  state?: string;
  isBent?: boolean;
}

/** More than a log can hold, so only a replica that has been evicted can be further behind. */
const STEPS_KEPT = 16_384;

export class Line {
  length = 0;
  /** The states that the gateway has stored, by position. */
  bases = new Map<number, string>();
  /** From position 1. A step is replaced, and never changed, since lines share them. */
  private steps = new Map<number, Step>();
  private positions = new Map<Command, number>();

  at(position: number): Step | undefined {
    return this.steps.get(position);
  }

  positionOf(command: Command | undefined): number | undefined {
    return command && this.positions.get(command);
  }

  stateAt(position: number): string | undefined {
    return this.at(position)?.state ?? this.bases.get(position);
  }

  commandsUpTo(end: number): Command[] {
    return [...this.positions].flatMap(([command, position]) => (position <= end ? command : []));
  }

  /** No reducer is given a rejected command, so a replica may be this far on unseen. */
  pastRejected(position: number): number {
    while (this.at(position + 1)?.isRejected) position++;
    return position;
  }

  get isBent(): boolean {
    return [...this.steps.values()].some(({ isBent }) => isBent);
  }

  isOutOfSight(position: number): boolean {
    return position <= this.length - STEPS_KEPT;
  }

  set(position: number, step: Step): void {
    this.steps.set(position, step);
    this.positions.set(step.command, position);
    this.length = Math.max(this.length, position);
    this.forget(position - STEPS_KEPT);
  }

  copy(length = this.length): Line {
    const line = new Line();
    for (const [position, step] of this.steps) if (position <= length) line.set(position, step);
    line.bases = new Map([...this.bases].filter(([position]) => position <= length));
    line.length = length;
    return line;
  }

  /** A copy with no outcome from that position on, and no command either unless it `keepsCommands`. */
  unsettledFrom(first: number, keepsCommands: boolean): Line {
    const line = this.copy(first - 1);
    for (let position = first; keepsCommands && position <= this.length; position++) {
      line.set(position, { ...(this.at(position) as Step), state: undefined, isBent: undefined });
    }
    return line;
  }

  private forget(position: number): void {
    const step = this.steps.get(position);
    if (!step) return;
    this.positions.delete(step.command);
    this.steps.delete(position);
    this.bases.delete(position);
  }
}
