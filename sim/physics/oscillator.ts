/**
 * A board's oscillator. True time and raw time both count milliseconds from the start of the run;
 * a reboot's zero and `setTime` are offsets that the board adds.
 *
 * Every answer is a function of the seed and the time asked about, so reading changes nothing.
 * Times may come in any order. It is cheap when they rise, or fall back by under a minute.
 */
import type { Random } from "./random.js";
import { type FillSpan, modelledRate, type RateModel, Span, tracedRate } from "./rate.js";
import type { Trace } from "./trace.js";

export interface OscillatorSpec {
  rate: RateModel | Trace;
  /** One tick of the counter. */
  resolutionMs: number;
}

/** From `fromMs` on, a rate that a fault adds. `gainMs` is what earlier ones had added by then. */
interface AddedRate {
  fromMs: number;
  gainMs: number;
  ratePpm: number;
}

const LOOK_BACK_MS = 60_000;

export class Oscillator {
  readonly resolutionMs: number;
  private readonly fill: FillSpan;
  private readonly added: AddedRate[] = [{ fromMs: 0, gainMs: 0, ratePpm: 0 }];
  /** Few ever have, and the others are spared the search at every reading. */
  private hasAdded = false;
  private readonly present = new Span();
  /** Two earlier states of `present`, to replay from. */
  private readonly recent = new Span();
  private readonly older = new Span();
  /** The furthest that a deadline has looked, so that re-arming a long timer is cheap. */
  private readonly furthest = new Span();
  private readonly scratch = new Span();

  constructor(spec: OscillatorSpec, random: Random) {
    this.resolutionMs = spec.resolutionMs;
    this.fill =
      spec.rate.kind === "trace" ? tracedRate(spec.rate) : modelledRate(spec.rate, random);
    this.advance(this.present);
  }

  /** What the counter shows: raw time, rounded down to a tick. */
  readMsAt(trueMs: number): number {
    return Math.floor(this.rawMsAt(trueMs) / this.resolutionMs) * this.resolutionMs;
  }

  /** Raw time, unrounded. */
  rawMsAt(trueMs: number): number {
    return this.rawMsIn(this.spanAt(trueMs), trueMs);
  }

  /** The true rate error, faults included. Positive is fast. */
  ratePpmAt(trueMs: number): number {
    return this.spanAt(trueMs).ratePpm + (this.hasAdded ? this.addedAt(trueMs).ratePpm : 0);
  }

  /**
   * The true time, `nowMs` or later, at which the counter first shows `deadlineMs` or more.
   * Ask again after `addRate`.
   */
  trueMsAtRaw(deadlineMs: number, nowMs: number): number {
    if (this.readMsAt(nowMs) >= deadlineMs) return nowMs;
    if (deadlineMs === Infinity) return Infinity;
    // Aiming just past the tick's edge keeps rounding from leaving the counter one short.
    const edgeMs = Math.ceil(deadlineMs / this.resolutionMs) * this.resolutionMs;
    const targetMs = edgeMs + this.resolutionMs * 1e-3 + edgeMs * 4 * Number.EPSILON;

    const { furthest } = this;
    const canResume =
      furthest.startMs > nowMs && this.rawMsIn(furthest, furthest.startMs) <= targetMs;
    let span = canResume ? furthest : this.spanAt(nowMs);
    while (span.endMs < Infinity && this.rawMsIn(span, span.endMs) < targetMs) {
      if (span !== this.scratch) span = this.scratch.copy(span);
      this.advance(span);
    }
    if (span.index > furthest.index) furthest.copy(span);

    const fromMs = Math.max(span.startMs, nowMs);
    const rate = 1 + (span.ratePpm + this.addedAt(fromMs).ratePpm) * 1e-6;
    return fromMs + (targetMs - this.rawMsIn(span, fromMs)) / rate;
  }

  /** Changes the rate from now on, for the `drift` fault. Add the opposite to end it. */
  addRate(byPpm: number, nowMs: number): void {
    const ratePpm = this.addedAt(nowMs).ratePpm + byPpm;
    this.hasAdded = true;
    this.added.push({ fromMs: nowMs, gainMs: this.addedGainMsAt(nowMs), ratePpm });
  }

  private rawMsIn(span: Span, trueMs: number): number {
    return trueMs + (span.gainMsAt(trueMs) + (this.hasAdded ? this.addedGainMsAt(trueMs) : 0));
  }

  private addedAt(trueMs: number): AddedRate {
    let index = this.added.length - 1;
    while (index > 0 && this.added[index].fromMs > trueMs) index--;
    return this.added[index];
  }

  private addedGainMsAt(trueMs: number): number {
    const added = this.addedAt(trueMs);
    return added.gainMs + (trueMs - added.fromMs) * added.ratePpm * 1e-6;
  }

  /** Nearly every call ends on the first line, which V8 can then inline. */
  private spanAt(trueMs: number): Span {
    const { present } = this;
    return trueMs >= present.startMs && trueMs < present.endMs ? present : this.moveTo(trueMs);
  }

  private moveTo(trueMs: number): Span {
    const { present, recent, older } = this;
    if (trueMs < present.startMs) return this.replayTo(trueMs);
    while (trueMs >= present.endMs) {
      // A deadline has often worked it out already.
      if (this.furthest.index === present.index + 1) present.copy(this.furthest);
      else this.advance(present);
      if (present.startMs - recent.startMs >= LOOK_BACK_MS) {
        older.copy(recent);
        recent.copy(present);
      }
    }
    return present;
  }

  private replayTo(trueMs: number): Span {
    const span = this.scratch.copy(trueMs >= this.older.startMs ? this.older : new Span());
    while (trueMs >= span.endMs) this.advance(span);
    return span;
  }

  private advance(span: Span): void {
    span.gainMs = span.gainMsAt(span.endMs);
    span.startMs = span.endMs;
    span.index++;
    this.fill(span);
  }
}
