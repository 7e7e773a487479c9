/** Follows one replica through its history, by what its reducer and its listeners are given. */
import { hashOf, type History } from "./history.js";
import type { Command, Line, Outcome, Submission } from "./line.js";
import { clip, sizeOf, type Spelled, workOf } from "./spelling.js";

/** After so many commands of a line. `own` is what it made of the last, which may not stand. */
interface Place {
  line: Line;
  position: number;
  own?: string;
}

/** One call of a reducer, and how it ended. Without `after`, it threw. */
export interface Application {
  before: string;
  command: string;
  after?: Spelled;
  isBent: boolean;
}

export class ReplicaCheck {
  /** Why the module last said that it had stopped, until it moves on. */
  trouble: string | undefined;
  /** A stored state moves a replica unseen, and states can repeat, so more than one place may fit. */
  private places: Place[];
  /** Where it was before its last step, whose outcome it need not have kept. */
  private formerPlaces: Place[] = [];
  /** It has told its app of something after which it may read again from a stored state. */
  private mayGoBack = false;
  /** The furthest that it had been when it went back. */
  private rereadFrom = 0;
  private last: { command: Command; outcome: Outcome } | undefined;
  private hasToldOfDisagreement = false;
  /** What it had applied when the disk left a line, and has not been told is lost. */
  private readonly heldCommands = new Set<Command>();

  constructor(
    readonly history: History,
    private readonly id: string,
    readonly version: number,
    initial: string,
    private readonly violate: (message: string) => void,
  ) {
    this.places = [{ line: history.line, position: 0 }];
    history.initial ??= hashOf(initial);
    history.onLeaving.add(this.noteHeld);
    if (history.initial !== hashOf(initial)) {
      violate(`${this.name} starts from another initial state`);
    }
  }

  get name(): string {
    return this.history.name;
  }

  /** The furthest that it can be on the disk's line. */
  get position(): number {
    const { line } = this.history;
    const fitting = this.places.filter(
      (place) =>
        place.line === line ||
        this.statesOf(place).includes(this.history.stateAt(line, place.position) ?? ""),
    );
    return Math.max(0, ...fitting.map(({ position }) => line.pastRejected(position)));
  }

  get leastPosition(): number {
    return Math.min(...this.places.map(positionOf));
  }

  end(): void {
    this.history.onLeaving.delete(this.noteHeld);
  }

  told(error: string): void {
    if (error.startsWith("commands lost")) this.heldCommands.clear();
    else this.trouble = error;
    if (error.startsWith("disagrees")) this.hasToldOfDisagreement = true;
    this.mayGoBack = true;
  }

  applied({ before, command: text, after, isBent }: Application): void {
    const { name, id } = this;
    const starts = this.startsFor(before, text);
    const outcome: Outcome = {
      id,
      before: hashOf(before),
      after: hashOf(after?.text ?? before),
      size: sizeOf(after?.text ?? ""),
      work: workOf(after?.text ?? ""),
      mayBeRejected: after?.isOdd ?? true,
      isBent,
    };
    const next = starts
      .flatMap((start) => stepsFrom(start, text))
      .map((place) => ({ ...place, own: outcome.after }));
    if (next.length === 0) return this.misapplied(starts[0], text, outcome.after);
    this.formerPlaces = starts;
    this.places = distinct(next);
    const commands = new Set(
      next.map(({ line, position }) => line.at(position)?.command as Command),
    );
    for (const command of commands) this.record(command, outcome);
    if ([...commands].every(({ version }) => version > this.version)) {
      this.violate(`${name} applied ${clip(text)} of a version above its own, ${this.version}`);
    }
  }

  shown(state: string): void {
    const places = this.placesWith(state, this.mayGoBack);
    if (places.length > 0) this.places = places;
    else this.unlike(state);
    if (this.position < this.rereadFrom && !this.mayGoBack && this.history.lines.length === 1) {
      this.violate(`${this.name} went back to command ${this.position}, and its app was not told`);
    }
    // A state that repeats fits the end too, and does not show that the replica has moved on.
    const { length } = this.history;
    if (this.places.every(({ line, position }) => line.pastRejected(position) >= length)) {
      this.trouble = undefined;
    }
  }

  /** True once the command is in its state, or has been passed over. */
  hasPassed({ command }: Submission): boolean {
    return this.places.some(
      ({ line, position }) => (line.positionOf(command) ?? Infinity) <= line.pastRejected(position),
    );
  }

  acknowledged(submission: Submission): void {
    const isStored = this.history.lines.some((line) => {
      const step = line.at(line.positionOf(submission.command) ?? 0);
      return step?.state !== undefined && !step.isRejected;
    });
    submission.isAcknowledged = true;
    if (isStored && this.hasPassed(submission)) return;
    const text = clip(submission.text);
    this.violate(`${this.name} acknowledged ${text} before it was stored and applied`);
  }

  /** The app was told that the command had no effect. */
  rejected({ command, text }: Submission, error: string): void {
    const { line } = this.history;
    const position = line.positionOf(command);
    const state = position && line.at(position)?.state;
    if (!state || state === this.history.stateAt(line, position - 1)) return;
    if (this.history.lines.length > 1) return;
    this.violate(`${this.name} failed ${clip(text)} with "${error}", and it was applied`);
  }

  /** The position at which its last outcome is not the one that stands, if its app has not been told. */
  get untoldDifference(): number | undefined {
    const { last, history } = this;
    const position = last && history.line.positionOf(last.command);
    const step = position && history.line.at(position);
    if (!step || step.state === undefined || this.hasToldOfDisagreement) return undefined;
    const { before, after } = last.outcome;
    if (before !== history.stateAt(history.line, position - 1)) return undefined;
    const isPassedOver =
      step.state === before && (step.isRejected || history.mayReject(last.outcome));
    return after === step.state || isPassedOver ? undefined : position;
  }

  /** An acknowledged command that it had, which the disk lacks, if its app has not been told. */
  get untoldLoss(): Command | undefined {
    for (const command of this.heldCommands) {
      if (this.history.line.positionOf(command)) this.heldCommands.delete(command);
      else if (command.submission?.isAcknowledged) return command;
    }
    return undefined;
  }

  private readonly noteHeld = (): void => {
    const [first, ...others] = this.places.map(({ line, position }) => line.commandsUpTo(position));
    const alsoHeld = others.map((commands) => new Set(commands));
    for (const command of first) {
      if (alsoHeld.every((commands) => commands.has(command))) this.heldCommands.add(command);
    }
  };

  private record(command: Command, outcome: Outcome): void {
    const rivals = command.outcomes.filter(({ before }) => before === outcome.before);
    if (!outcome.isBent && rivals.some(({ after, isBent }) => !isBent && after !== outcome.after)) {
      const position = this.places[0].line.positionOf(command) ?? this.leastPosition;
      this.violate(`the reducer of ${this.name} gave another state for command ${position}`);
    }
    command.outcomes = command.outcomes.filter(
      (each) => !rivals.includes(each) || each.id !== this.id,
    );
    command.outcomes.push(outcome);
    if (this.last?.command !== command) this.hasToldOfDisagreement = false;
    this.last = { command, outcome };
  }

  private misapplied(start: Place | undefined, text: string, own: string): void {
    const { line, position } = start ?? this.places[0];
    const due = line.pastRejected(position) + 1;
    this.places = [{ line, position: due, own }];
    if (!start || line.isOutOfSight(due)) return;
    const dueText = line.at(due)?.command.text ?? "nothing";
    this.violate(`${this.name} applied ${clip(text)} as command ${due}, not ${clip(dueText)}`);
  }

  private statesOf({ line, position, own }: Place): (string | undefined)[] {
    const unchanged = line.at(position)?.state
      ? undefined
      : this.history.stateAt(line, position - 1);
    return [own, this.history.stateAt(line, position), unchanged];
  }

  /** A replica may read again from a stored state, as long as its app sees none of that. */
  private startsFor(state: string, command: string): Place[] {
    const ahead = this.placesWith(state, this.mayGoBack || this.last?.outcome.isBent === true);
    if (ahead.some((start) => stepsFrom(start, command).length > 0)) return ahead;
    const all = this.placesWith(state, true);
    if (all.length === 0) this.unlike(state);
    this.rereadFrom = Math.max(
      this.rereadFrom,
      Math.min(...this.formerPlaces.map(positionOf), this.leastPosition),
    );
    return all;
  }

  private unlike(text: string): void {
    const { history, name, leastPosition } = this;
    if (history.line.isOutOfSight(leastPosition + 1)) return;
    this.violate(`${name} is ${clip(text)}, unlike the others after ${leastPosition} commands`);
  }

  /** Each place that it can have reached, with no call of its reducer, and that has this state. */
  private placesWith(text: string, mayGoBack: boolean): Place[] {
    const { history, leastPosition } = this;
    const state = hashOf(text);
    const own = mayGoBack ? [...this.places, ...this.formerPlaces] : this.places;
    const oldest = Math.max(0, Math.min(...own.map(({ line }) => history.lines.indexOf(line))));
    const reached = history.lines.slice(oldest).flatMap((line) => {
      const isOwn = own.every((place) => place.line === line);
      const stored = [0, ...line.bases.keys()].filter(
        (position) => position > leastPosition || mayGoBack || !isOwn,
      );
      const positions = [...stored, ...(isOwn ? [] : own.flatMap(reachOf))];
      return positions.map((position): Place => ({ line, position }));
    });
    return distinct([
      ...own.filter((place) => this.statesOf(place).includes(state)),
      ...reached.filter(({ line, position }) => history.stateAt(line, position) === state),
    ]);
  }
}

function positionOf({ position }: Place): number {
  return position;
}

/** It may have passed rejected commands unseen, and another line need not reject them. */
function reachOf({ line, position }: Place): number[] {
  return Array.from(
    { length: line.pastRejected(position) - position + 1 },
    (_, at) => position + at,
  );
}

/** Where that command leads, if it may be the next that a reducer is given. */
function stepsFrom({ line, position }: Place, text: string): Place[] {
  const found: Place[] = [];
  for (let at = position + 1; at <= line.pastRejected(position) + 1; at++) {
    if (line.at(at)?.command.text === text) found.push({ line, position: at });
  }
  return found;
}

function distinct(places: Place[]): Place[] {
  return places.filter(
    (place, index) =>
      index ===
      places.findIndex(({ line, position }) => line === place.line && position === place.position),
  );
}
