/** What the gateway's disk has held of one replicated state, judged as each write lands. */
import { hash } from "node:crypto";
import type {
  BaseRow,
  CommandRow,
  HeadRow,
} from "../../../gateway/services/witness/replica-log.js";
import { compareTurns, describeTurn } from "./exclusion.js";
import { type Command, Line, type Outcome, type Step, type Submission } from "./line.js";
import { clip, sizeOf, type Spelling, workOf } from "./spelling.js";

/** What one write holds of it. */
export interface ReplicaWrite {
  head?: HeadRow;
  base?: BaseRow;
  commands: [position: number, row: CommandRow][];
}

/** What a history needs of its group. */
export interface Keeper {
  readonly spelling: Spelling;
  readonly horizon: number;
  submissionOf(row: Pick<CommandRow, "id" | "boot" | "sequence">): Submission | undefined;
  /** For a breach that is no one board's. */
  violate(message: string): void;
}

const LINES_KEPT = 64;

export function hashOf(state: string): string {
  return hash("sha1", state, "base64");
}

export class History {
  /** The last is the disk's. */
  lines = [new Line()];
  initial: string | undefined;
  /** Told just before the disk leaves a line. */
  readonly onLeaving = new Set<() => void>();
  private sizeMax: number | undefined;
  private workMax: number | undefined;
  /** The last command to be put in order since the latest restore. */
  private lastNew: Command | undefined;
  private readonly strangers = new Map<string, Command>();
  private readonly digests = new WeakMap<Step, number>();

  constructor(
    readonly name: string,
    private readonly keeper: Keeper,
  ) {}

  get line(): Line {
    return this.lines[this.lines.length - 1];
  }

  get length(): number {
    return this.line.length;
  }

  stateAt(line: Line, position: number): string | undefined {
    return position === 0 ? this.initial : line.stateAt(position);
  }

  restore(copy: Line | undefined): void {
    this.lastNew = undefined;
    this.follow(copy ?? new Line());
  }

  stored({ head, base, commands }: ReplicaWrite): void {
    for (const [, size, work] of head?.sizesMax ?? []) {
      this.sizeMax = Math.min(this.sizeMax ?? size, size);
      this.workMax = Math.min(this.workMax ?? work, work);
    }
    if (base?.text !== undefined) this.storeBase(base.position, base.text, head !== undefined);
    for (const [position, row] of commands.sort(([a], [b]) => a - b)) this.store(position, row);
  }

  private follow(line: Line): void {
    for (const listener of this.onLeaving) listener();
    this.lines = [...this.lines.slice(1 - LINES_KEPT), line];
  }

  /** A state that came back from a member comes with a new head, and is of an earlier line. */
  private storeBase(position: number, json: string, hasHead: boolean): void {
    const text = this.keeper.spelling.ofGateway(json);
    const state = hashOf(text);
    const isStanding = (line: Line): boolean => this.stateAt(line, position) === state;
    const wasReached = (line: Line): boolean =>
      (line.at(position)?.command.outcomes ?? []).some(
        ({ before, after }) =>
          before === this.stateAt(line, position - 1) && (after === state || before === state),
      );
    if (!isStanding(this.line) || (hasHead && this.lines.length > 1)) {
      const earlier = this.lines.slice(0, -1);
      const source = earlier.findLast(isStanding) ?? earlier.findLast(wasReached);
      if (source && (!isStanding(this.line) || this.differsFrom(source, position))) {
        this.adopt(source, position, state);
      } else if (!isStanding(this.line)) {
        this.keeper.violate(
          `the gateway stored ${clip(text)} as ${this.name} after ${position} commands, which it was not`,
        );
      }
    }
    this.line.bases.set(position, state);
  }

  private differsFrom(line: Line, position: number): boolean {
    return line.at(position)?.command !== this.line.at(position)?.command;
  }

  private adopt(source: Line, position: number, state: string): void {
    const line = source.copy(position);
    const last = line.at(position);
    if (last && last.state !== state) {
      const isBent = last.command.outcomes.some((each) => each.after === state && each.isBent);
      line.set(position, { ...last, state, isBent });
    }
    this.follow(line);
  }

  private store(position: number, row: CommandRow): void {
    const known = this.line.at(position);
    const command = this.commandOf(row);
    const subject = `the command ${describeTurn(command)} for ${this.name}`;
    const violate = command.submission?.violate ?? this.keeper.violate;
    const wasSettled = known?.state !== undefined;
    if (
      known &&
      (known.command !== command || (wasSettled && this.digests.get(known) !== row.digest))
    ) {
      this.follow(this.line.unsettledFrom(position, known.command === command));
    }
    const { line } = this;
    if ((line.positionOf(command) ?? position) !== position) violate(`${subject} was logged twice`);
    if (position > line.length + 1) violate(`${subject} was logged after a gap`);
    const step: Step = { command, isRejected: row.isRejected === true };
    // A row is written again when its submitter vouches, and its outcome's author may have another by then.
    const isJudged =
      line.at(position) === known && wasSettled && known.isRejected === step.isRejected;
    if (isJudged) return;
    if (row.digest !== undefined) {
      this.digests.set(step, row.digest);
      if (!this.settle(step, position, row)) {
        violate(`${subject} was stored with an outcome that no reducer gave`);
      }
    }
    line.set(position, step);
  }

  /** Gives the step the state of the outcome that was stored. False if there was no such outcome. */
  private settle(step: Step, position: number, { by, digest }: CommandRow): boolean {
    const { line } = this;
    const before = this.stateAt(line, position - 1);
    const { outcomes } = step.command;
    const previous = line.at(position - 1);
    const outcome = outcomes.find((each) => each.id === by && each.before === before);
    const isUnchanged = step.isRejected || (previous && this.digests.get(previous) === digest);
    step.state = isUnchanged ? before : outcome?.after;
    if (step.isRejected) {
      // A command of over half the limit may be rejected untried.
      const { text } = step.command;
      const isLarge = this.isOverLimit(2 * sizeOf(text), 2 * workOf(text));
      // A rejection stands when the log is read again, though its member may since have given another outcome.
      step.command.wasRejected ||= isLarge || outcomes.some((each) => this.mayReject(each));
      return step.command.wasRejected;
    }
    step.isBent = outcome?.isBent;
    return outcome !== undefined && (outcome.after === step.state || this.mayReject(outcome));
  }

  mayReject({ mayBeRejected, size, work }: Outcome): boolean {
    return mayBeRejected || this.isOverLimit(size, work);
  }

  private isOverLimit(size: number, work: number): boolean {
    return size > (this.sizeMax ?? 0) || work > (this.workMax ?? 0);
  }

  /** A command is judged when the disk first has it in order. A restore can put it there again. */
  private commandOf(row: CommandRow): Command {
    const { keeper, lastNew } = this;
    const { id, boot, sequence, stamp, version } = row;
    const submission = keeper.submissionOf(row);
    const key = `${id} ${boot} ${sequence}`;
    const known = submission?.command ?? this.strangers.get(key);
    if (known) return known;
    const text = keeper.spelling.ofGateway(row.text);
    const command: Command = { id, stamp, text, version, submission, outcomes: [] };
    const violate = (breach: string): void =>
      (submission ?? keeper).violate(
        `the command ${describeTurn(command)} for ${this.name} was logged ${breach}`,
      );
    if (submission) submission.command = command;
    else this.strangers.set(key, command);
    if (submission?.refusal) violate(`after it had failed with "${submission.refusal}"`);
    if (submission && submission.text !== text) violate(`as ${clip(text)}`);
    if (stamp > keeper.horizon) violate(`before a horizon had passed it`);
    if (lastNew && compareTurns(lastNew, command) > 0) violate(`after ${describeTurn(lastNew)}`);
    return (this.lastNew = command);
  }
}
