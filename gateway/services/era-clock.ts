/**
 * The gateway's time. It counts on the host's raw clock, which no daemon bends, and is steered gently
 * toward the wall clock. When that is not enough, the era ends instead.
 *
 * The wall clock is confirmed once the host says that it is synchronised, or it is seen being set.
 * Until then it may be stale: it is not steered toward, and the time does not start below the last
 * that was served. A host that cannot say is followed unless that record, or the boards, contradict it.
 */
import type { ClockMemory, PastEra } from "./clock-memory.js";
import { DateWitnesses } from "./date-witnesses.js";
import { EraLine } from "./era-line.js";
import { EraNumbers } from "./era-numbers.js";
import type { EraCause, HostClocks, HostReading } from "./host-clocks.js";
import { HostRate, ratePpmBetween } from "./host-rate.js";
import type { SyncRequest } from "./messages.js";

/** One instant on the gateway's clock. */
export interface GatewayTime {
  era: number;
  timeMs: number;
  /** For leases and other durations, which may span eras. It has the time's rate, and never jumps. */
  monotonicMs: number;
}

/** On macOS and Windows both clocks run through a suspend, so only the missed ticks show it. */
const PAUSE_MS_MAX = 5000;
/** Linux lets a daemon slew by a tenth, and some wall clocks tick each 16 ms. More is a step. */
const SLEW_SHARE_MAX = 0.11;
const JUMP_MS_MIN = 20;
/** A smaller distance is left to steering, even after a step. */
const STEP_MS_MIN = 100;
/** A host that cannot say has a battery clock, which may be out by seconds without being stale. */
const BATTERY_CLOCK_MS_MAX = 5000;
/** The wall clock is this near to the host's rate when nothing slews it. */
const SETTLED_PPM = 10;
/** How often the clock is steered and saved. */
const REVIEW_PERIOD_MS = 10_000;
const RECENT_ERAS_MAX = 16;

/** An era that is over. Until its successor is on disk, no time is served. */
interface Ending {
  cause: EraCause;
  /** The next era's time minus the wall clock. */
  leadMs: number;
}

export class EraClock {
  readonly #host: HostClocks;
  readonly #hostRate: HostRate;
  readonly #numbers: EraNumbers;
  #eras: PastEra[];
  #current!: PastEra;
  #line!: EraLine;
  #rawRun!: string;
  #ending: Ending | undefined;
  #checked: HostReading;
  #reviewed: HostReading;
  /** What ended eras have gained on the raw clock. */
  #gainMs = 0;
  readonly #startRawMs: number;
  /** Null while the wall clock of a host that cannot say is followed. */
  #isConfirmed: boolean | null;
  #datedEra: number;
  #witnesses: DateWitnesses | undefined;

  /** `highestEra` is the highest that is known to have been served, or 0. */
  constructor(host: HostClocks, highestEra: number, memory?: ClockMemory) {
    this.#host = host;
    this.#hostRate = new HostRate(memory?.hostRatePpm ?? 0);
    this.#eras = structuredClone(memory?.eras ?? []);
    const last = this.#eras.at(-1);
    this.#numbers = new EraNumbers(host, Math.max(highestEra, last?.era ?? 0));
    this.#isConfirmed = host.daemon().synchronised;
    const era = this.#reserveEra("start") as number;
    const reading = (this.#checked = this.#reviewed = host.readExactly());
    this.#startRawMs = reading.rawMs;
    this.#datedEra = era;
    let timeMs = reading.wallMs;
    if (memory && last) {
      const { servedMsMax, datedEra } = memory;
      const offMs = (reading.rawMs - memory.rawMs) * (1 + memory.ratePpm / 1e6);
      const ranOnMs = memory.rawRun === host.rawRun() ? last.lastServedMs + offMs : undefined;
      if (this.#isConfirmed !== true) {
        const servedMs = Math.min(ranOnMs ?? last.lastServedMs, servedMsMax);
        if (timeMs + (this.#isConfirmed === null ? BATTERY_CLOCK_MS_MAX : 0) < servedMs) {
          timeMs = ranOnMs ?? servedMsMax;
          this.#isConfirmed = false;
        }
        this.#datedEra = datedEra;
        this.#witnesses = new DateWitnesses({
          fromEra: datedEra,
          untilEra: last.era,
          servedMsMax,
          ranOnMs,
          startMs: timeMs,
        });
      }
      if (ranOnMs !== undefined) last.nextOffsetMs = timeMs - ranOnMs;
    }
    this.#begin(era, reading, timeMs);
  }

  get era(): number {
    return this.#current.era;
  }

  /** How much faster than the raw clock the time runs now. */
  get ratePpm(): number {
    return this.#line.ratePpm;
  }

  /** Null on a host that cannot say, while nothing contradicts its wall clock. */
  get isDateConfirmed(): boolean | null {
    return this.#isConfirmed;
  }

  /** Oldest first. The last is the present one. */
  get recentEras(): PastEra[] {
    return this.#eras.map((each) => ({ ...each }));
  }

  /** Undefined while no era can be saved: silence is better than a wrong time. */
  stamp(): GatewayTime | undefined {
    if (this.#ending) return undefined;
    this.#check(this.#host.read());
    if (this.#ending) return undefined;
    const { rawMs } = this.#checked;
    const timeMs = (this.#current.lastServedMs = this.#line.timeMs(rawMs));
    return { era: this.era, timeMs, monotonicMs: this.#monotonicAt(rawMs) };
  }

  /** It answers even while no time is served. */
  nowMs(): number {
    return this.stamp()?.timeMs ?? this.#line.timeMs(this.#host.read().rawMs);
  }

  monotonicMs(): number {
    return this.#monotonicAt(this.#host.read().rawMs);
  }

  /** Call it at least once a second, or the gap may be taken for a suspend. */
  tick(): void {
    if (this.#ending) this.#end(this.#ending);
    if (!this.stamp()) return;
    if (this.#isConfirmed !== true && this.#host.daemon().synchronised) this.#confirm();
    else if (this.#checked.rawMs - this.#reviewed.rawMs >= REVIEW_PERIOD_MS) this.#review();
  }

  /**
   * Call it before a request is answered. True means that the board's reading has ended the era, and
   * the request needs a new stamp. Give `arrived` if other stamps may have been taken since.
   */
  hear(id: string, request: SyncRequest, arrived?: GatewayTime): boolean {
    return !this.#ending && (this.#hearEra(id, request) || this.#hearDate(id, request, arrived));
  }

  /** Saves the last time served. Nothing may be served afterwards. */
  close(): void {
    this.stamp();
    this.#save(0);
  }

  /** A higher era than the present one is of a run that this data folder does not remember. */
  #hearEra(id: string, { atSend, atReceipt }: SyncRequest): boolean {
    const { rawMs, wallMs } = this.#checked;
    const era = Math.max(atSend?.era ?? 0, atReceipt?.era ?? 0);
    if (era <= this.era || !this.#numbers.believe(id, era, wallMs)) return false;
    return this.#tryEnding({ cause: "lost-era", leadMs: this.#line.timeMs(rawMs) - wallMs });
  }

  #hearDate(id: string, request: SyncRequest, arrived?: GatewayTime): boolean {
    const witnesses = this.#witnesses;
    if (!witnesses?.isOpen(this.#checked.rawMs - this.#startRawMs)) return false;
    const { rawMs, wallMs } = this.#checked;
    const marginMs = this.#isConfirmed === null ? BATTERY_CLOCK_MS_MAX : STEP_MS_MIN;
    const waitedMs = arrived ? this.#monotonicAt(rawMs) - arrived.monotonicMs : 0;
    const [runMs, servedMs] = [rawMs - this.#startRawMs, this.#line.timeMs(rawMs)];
    const timeMs = witnesses.hear(id, request, runMs - waitedMs, servedMs - waitedMs, marginMs);
    if (timeMs === undefined) return false;
    const leadMs = timeMs + waitedMs - wallMs;
    const isBelieved = this.#host.daemon().synchronised === null && leadMs < BATTERY_CLOCK_MS_MAX;
    this.#isConfirmed = isBelieved ? null : false;
    return this.#tryEnding({ cause: "boards", leadMs });
  }

  #monotonicAt(rawMs: number): number {
    return rawMs + this.#gainMs + this.#line.gainMs(rawMs);
  }

  #check(reading: HostReading): void {
    const before = this.#checked;
    const pauseMs = reading.rawMs - before.rawMs;
    const jumpMs = Math.abs(reading.wallMs - before.wallMs - pauseMs);
    const hasJumped = jumpMs > JUMP_MS_MIN + pauseMs * SLEW_SHARE_MAX;
    // Linux stops its raw clock in a suspend, and then the wall clock jumps without being set.
    const wasSet = hasJumped && this.#host.rawRun() === this.#rawRun;
    if (pauseMs > PAUSE_MS_MAX || (hasJumped && !wasSet)) {
      const leadMs = this.#line.timeMs(before.rawMs) - before.wallMs;
      this.#hostRate.restart();
      if (wasSet) this.#believeWallClock();
      return this.#end({ cause: "suspend", leadMs: this.#isConfirmed === false ? leadMs : 0 });
    }
    this.#checked = reading;
    if (wasSet) this.#confirm();
  }

  #believeWallClock(): void {
    this.#isConfirmed = true;
    this.#witnesses = undefined;
  }

  /** The wall clock wins from here on. */
  #confirm(): void {
    this.#believeWallClock();
    this.#hostRate.restart();
    const { rawMs, wallMs } = this.#checked;
    const isNear = Math.abs(wallMs - this.#line.timeMs(rawMs)) < STEP_MS_MIN;
    if (!isNear) return this.#end({ cause: "wall-clock", leadMs: 0 });
    this.#datedEra = this.era;
    // The time is right, but the era's number may be below those of a lost run.
    if (!this.#numbers.isDated && this.#host.daemon().synchronised) {
      this.#tryEnding({ cause: "wall-clock", leadMs: 0 });
    }
  }

  #review(): void {
    const before = this.#reviewed;
    const reading = (this.#reviewed = this.#host.readExactly());
    if (this.#isConfirmed !== false) {
      this.#hostRate.add(reading, this.#host.daemon().errorMs);
      const { ratePpm } = this.#hostRate;
      const behindMs = reading.wallMs - this.#line.timeMs(reading.rawMs);
      const isSettled = Math.abs(ratePpmBetween(before, reading) - ratePpm) <= SETTLED_PPM;
      const isOutrun = this.#line.isOutrun(reading.rawMs, behindMs, ratePpm, isSettled);
      if (isOutrun && this.#tryEnding({ cause: "correction", leadMs: 0 })) return;
      this.#line.steer(reading.rawMs, behindMs, ratePpm);
    }
    if (this.stamp()) this.#save();
  }

  #end(ending: Ending): void {
    this.#ending = this.#tryEnding(ending) ? undefined : ending;
  }

  /** False if no era can be saved. One that is still sound is then better than silence. */
  #tryEnding(ending: Ending): boolean {
    const era = this.#reserveEra(ending.cause);
    if (era === undefined) return false;
    const reading = this.#host.readExactly();
    const timeMs = reading.wallMs + ending.leadMs;
    if (ending.cause !== "suspend" && this.#host.rawRun() === this.#rawRun) {
      this.#current.nextOffsetMs = timeMs - this.#line.timeMs(reading.rawMs);
    }
    this.#gainMs += this.#line.gainMs(reading.rawMs);
    if (this.#isConfirmed !== false) this.#datedEra = era;
    this.#begin(era, reading, timeMs);
    return true;
  }

  #reserveEra(cause: EraCause): number | undefined {
    const dateMs = this.#isConfirmed ? this.#host.read().wallMs : undefined;
    return this.#numbers.take(dateMs, (least) => this.#host.reserveEra(least, cause));
  }

  #begin(era: number, reading: HostReading, timeMs: number): void {
    this.#line = new EraLine(reading.rawMs, timeMs, this.#hostRate.ratePpm);
    this.#current = { era, startMs: timeMs, lastServedMs: timeMs, ratePpm: this.ratePpm };
    this.#eras = [...this.#eras, this.#current].slice(-RECENT_ERAS_MAX);
    this.#rawRun = this.#host.rawRun();
    this.#checked = this.#reviewed = reading;
    this.#save();
  }

  /** The next save is a period away, and late by less than a pause. */
  #save(servesOnMs = REVIEW_PERIOD_MS + PAUSE_MS_MAX): void {
    const { rawMs } = this.#checked;
    // While the era is over, the last check may be later than the last time served.
    const sinceServedMs = this.#line.timeMs(rawMs) - this.#current.lastServedMs;
    this.#host.save({
      eras: this.recentEras,
      servedMsMax: this.#current.lastServedMs + servesOnMs,
      rawRun: this.#rawRun,
      rawMs: rawMs - sinceServedMs,
      ratePpm: this.ratePpm,
      hostRatePpm: this.#hostRate.ratePpm,
      datedEra: this.#datedEra,
    });
  }
}
