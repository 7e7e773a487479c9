/**
 * A pass is a run of the gateway's time that never goes back. Setting the clock back begins the next,
 * so a pass and a time together name one moment. Restarts and steps forward stay in their pass.
 */
import { STEP_THRESHOLD_MS } from "../../firmware/core/limits.js";
import type { OwnedFile } from "../sqlite/owned-file.js";
import type { HistoryRange, Pass } from "./types.js";

/** The times that one era of this run has covered so far. */
export interface EraSpan {
  era: number;
  fromMs: number;
  toMs: number;
}

/** A part of a pass. Between two, the gateway was stopped, suspended or stepped forward. */
type Stretch = Pass;

export const FIRST_PASS = 1;

export const PASSES_SCHEMA = `
  CREATE TABLE stretches (position INTEGER PRIMARY KEY, pass INTEGER NOT NULL,
    from_ms REAL NOT NULL, to_ms REAL NOT NULL);`;

export class Passes {
  readonly #file: OwnedFile;
  /** Kept, since a gateway may run for a while before it gets the file. */
  readonly #spans = new Map<number, EraSpan>();
  readonly #stretchByEra = new Map<number, Stretch>();
  #stretches: Stretch[] = [];

  constructor(file: OwnedFile) {
    this.#file = file;
  }

  get current(): number {
    return this.#stretches.at(-1)?.pass ?? FIRST_PASS;
  }

  load(): void {
    this.#stretches = this.#file
      .select<number[]>("SELECT pass, from_ms, to_ms FROM stretches ORDER BY position")
      .map(([pass, fromMs, toMs]) => ({ pass, fromMs, toMs }));
    this.#stretchByEra.clear();
    for (const span of this.#spans.values()) this.note(span);
  }

  /** Eras come in order. */
  note(span: EraSpan): void {
    const stretch = this.#stretchByEra.get(span.era) ?? this.#stretchFrom(span.fromMs);
    stretch.toMs = Math.max(stretch.toMs, span.toMs);
    this.#stretchByEra.set(span.era, stretch);
    this.#spans.set(span.era, span);
  }

  of(era: number): number {
    return this.#stretchByEra.get(era)?.pass ?? this.current;
  }

  lastBegunBy(timeMs: number): number {
    return this.#stretches.findLast(({ fromMs }) => fromMs <= timeMs)?.pass ?? FIRST_PASS;
  }

  /** One for each pass that reaches into the range, oldest first. */
  within({ fromMs, toMs }: HistoryRange): Pass[] {
    const byPass = new Map<number, Stretch>();
    for (const stretch of this.#stretches) {
      if (stretch.toMs < fromMs || stretch.fromMs > toMs) continue;
      byPass.set(stretch.pass, { ...(byPass.get(stretch.pass) ?? stretch), toMs: stretch.toMs });
    }
    return [...byPass.values()];
  }

  /** The times within a pass of which there is no record, as far as they reach into the range. */
  gaps({ fromMs, toMs }: HistoryRange): Pass[] {
    return this.#stretches.flatMap((next, index) => {
      const last = this.#stretches[index - 1];
      const isWanted = last?.pass === next.pass && last.toMs < toMs && next.fromMs > fromMs;
      return isWanted ? [{ pass: next.pass, fromMs: last.toMs, toMs: next.fromMs }] : [];
    });
  }

  /** A pass's records are wanted before this time: where a later pass that is wanted takes over. */
  cutsOf(range: HistoryRange): (pass: number) => number {
    const { pass: lastPass } = range;
    if (lastPass === undefined) return () => Infinity;
    const wanted = this.within(range).filter(({ pass }) => pass <= lastPass);
    return (pass) =>
      pass > lastPass
        ? -Infinity
        : Math.min(...wanted.filter((later) => later.pass > pass).map(({ fromMs }) => fromMs));
  }

  /** Call it in a transaction. Of the stored stretches, only the last can have grown. */
  save(): void {
    const [[first]] = this.#file.select<[number]>("SELECT ifnull(max(position), 0) FROM stretches");
    const replace = this.#file.prepare("REPLACE INTO stretches VALUES (?, ?, ?, ?)");
    this.#stretches
      .slice(first)
      .forEach(({ pass, fromMs, toMs }, index) => replace.run(first + index, pass, fromMs, toMs));
  }

  /** Boards do not step for less than their threshold, and no chart could show it. */
  #stretchFrom(fromMs: number): Stretch {
    const last = this.#stretches.at(-1);
    const isSetBack = last !== undefined && fromMs < last.toMs - STEP_THRESHOLD_MS;
    if (last && !isSetBack && fromMs < last.toMs + STEP_THRESHOLD_MS) return last;
    const stretch = { pass: this.current + Number(isSetBack), fromMs, toMs: fromMs };
    this.#stretches.push(stretch);
    return stretch;
  }
}

export function inOrderOfHappening(
  one: { pass: number; atMs: number },
  other: { pass: number; atMs: number },
): number {
  return one.pass - other.pass || one.atMs - other.atMs;
}
