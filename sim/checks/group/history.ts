/** The agreement promise: the one history of a replicated state, and each replica's place in it. */
import { hash } from "node:crypto";
import { reread } from "../../boards/espruino/library/fractions.js";
import { compareTurns, describeTurn, type Turn } from "./exclusion.js";
import type { Spelling } from "./spelling.js";

/** One call of `submit`. */
export interface Submission {
  name: string;
  /** `[command]` as the board's JSON. */
  text: string;
  isStored: boolean;
  /** The error that promised that it would never be applied. */
  refusal?: string;
  /** How many commands come before it, once that is settled. */
  position?: number;
  violate(message: string): void;
}

export interface Command extends Turn {
  text: string;
  /** Absent if no emulated board sent it. */
  submission?: Submission;
}

interface Step {
  stamp: number;
  /** The command's `forms`. */
  texts: string[];
  /** Hashes of the state that it leads to, from the first replica to apply it. */
  after?: string[];
}

/** More than a log can hold, so only a replica that has been evicted can be further behind. */
const STEPS_KEPT = 16_384;

export class History {
  length = 0;
  initial: string[] | undefined;
  /** The positions at which a member has uploaded the state. */
  uploads: number[] = [];
  readonly steps = new Map<number, Step>();
  /** Stored commands that no horizon has passed. */
  unsettled: Command[] = [];

  constructor(readonly spelling: Spelling) {}

  digestOf(state: string): string {
    return hash("sha1", this.spelling(state), "base64");
  }

  digestsOf(state: string): string[] {
    return forms(state).map((form) => this.digestOf(form));
  }

  settle(horizon: number): void {
    const settled = this.unsettled.filter(({ stamp }) => stamp <= horizon).sort(compareTurns);
    this.unsettled = this.unsettled.filter(({ stamp }) => stamp > horizon);
    for (const { stamp, text, submission } of settled) {
      if (submission) submission.position = this.length;
      this.steps.set(this.length++, { stamp, texts: forms(text).map(this.spelling) });
      this.steps.delete(this.length - STEPS_KEPT);
    }
  }

  uploaded(upToStamp: number): void {
    let position = this.length;
    while ((this.steps.get(position - 1)?.stamp ?? 0) > upToStamp) position--;
    const kept = this.uploads.filter((each) => each > this.length - STEPS_KEPT);
    this.uploads = [...new Set([...kept, position])];
  }

  stateAt(position: number): string[] | undefined {
    return position === 0 ? this.initial : this.steps.get(position - 1)?.after;
  }
}

/** Judges a command as it reaches the disk, where `horizon` is the highest so far. */
export function checkStored(command: Command, horizon: number): void {
  const { submission } = command;
  if (!submission) return;
  const { name, isStored, refusal, violate } = submission;
  const subject = `the command ${describeTurn(command)} for ${name}`;
  if (isStored) violate(`${subject} was logged twice`);
  if (refusal) violate(`${subject} was logged after it had failed with "${refusal}"`);
  if (command.stamp <= horizon) violate(`${subject} was logged behind the horizon ${horizon}`);
  submission.isStored = true;
}

/** Follows one replica by what its reducer and its listeners are given. States are JSON texts. */
export class ReplicaCheck {
  /** A snapshot moves a replica unseen, and states can repeat, so more than one place may fit. */
  private positions = [0];

  constructor(
    readonly name: string,
    readonly history: History,
    initial: string,
    private readonly violate: (message: string) => void,
  ) {
    const digests = history.digestsOf(initial);
    history.initial ??= digests;
    if (history.initial[0] !== digests[0]) violate(`${name} starts from another initial state`);
  }

  get position(): number {
    return Math.max(...this.positions);
  }

  get leastPosition(): number {
    return Math.min(...this.positions);
  }

  applied(before: string, text: string, after: string): void {
    const { history, name } = this;
    const command = history.spelling(text);
    this.shown(before);
    const next = this.positions.filter((each) => history.steps.get(each)?.texts.includes(command));
    const [position] = this.positions;
    this.positions = (next.length > 0 ? next : this.positions).map((each) => each + 1);
    if (next.length === 0 && !this.isOutOfSight(position)) {
      const due = history.steps.get(position)?.texts[0] ?? "nothing";
      this.violate(`${name} applied ${clip(command)} as command ${position + 1}, not ${clip(due)}`);
    }
    const digests = history.digestsOf(after);
    for (const each of next) {
      const step = history.steps.get(each) as Step;
      step.after ??= digests;
      if (step.after[0] !== digests[0]) {
        this.violate(`the reducer of ${name} gave another state for command ${each + 1}`);
      }
    }
  }

  shown(state: string): void {
    const { history, positions } = this;
    const digest = history.digestOf(state);
    const least = this.leastPosition;
    const reachable = new Set([...positions, ...history.uploads.filter((each) => each > least)]);
    const fitting = [...reachable].filter((each) => history.stateAt(each)?.includes(digest));
    if (fitting.length > 0) this.positions = fitting;
    else if (!this.isOutOfSight(least)) {
      this.violate(`${this.name} is ${clip(state)}, unlike the others after ${least} commands`);
    }
  }

  acknowledged({ text, position = Infinity }: Submission): void {
    if (position < this.position) return;
    this.violate(`${this.name} acknowledged ${clip(text)} before it was stored and applied`);
  }

  private isOutOfSight(position: number): boolean {
    return position > 0 && position <= this.history.length - STEPS_KEPT + 1;
  }
}

/** A text as it was written, and then as an Espruino board shows it, if that differs. */
function forms(text: string): string[] {
  return [...new Set([text, reread(text)])];
}

function clip(text: string): string {
  return text.length > 60 ? `${text.slice(0, 60)}...` : text;
}
