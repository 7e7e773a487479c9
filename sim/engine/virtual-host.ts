/** The gateway's host in virtual time. Its raw clock is the truth, and faults bend its wall clock. */
import type { ClockMemory } from "../../gateway/services/clock-memory.js";
import type { DaemonReport, HostClocks, HostReading } from "../../gateway/services/host-clocks.js";
import type { Random } from "../physics/random.js";
import { SLEW_PPM_MAX } from "../scenario/limits.js";
import type { EventQueue } from "./event-queue.js";

interface Slew {
  byPpm: number;
  untilMs: number;
}

/** What the daemon states while it has nothing left to slew. */
const SETTLED_ERROR_MS = 1;

export class VirtualHost implements HostClocks {
  /** These two are on its disk, and outlive the gateway. */
  memory: ClockMemory | undefined;
  era = 0;
  /** Its date has been set back at some time, so the date is no proof of what came before. */
  hasGoneBack = false;
  private boots = 0;
  private isSynchronised = true;
  private readonly slews = new Set<Slew>();
  private slewPpm = 0;
  private slewSinceMs = 0;

  constructor(
    private readonly queue: EventQueue,
    private wallOriginMs: number,
    private readonly random: Random,
  ) {}

  step(byMs: number): void {
    this.wallOriginMs += byMs;
    this.hasGoneBack ||= byMs < 0;
    this.isSynchronised = true;
  }

  /** As a host with no battery clock does, when no time server answers. */
  bootWrongBy(byMs: number): void {
    this.wallOriginMs += byMs;
    this.hasGoneBack ||= byMs < 0;
    this.isSynchronised = false;
    this.boots++;
  }

  /** Returns the function that puts the copy back. */
  copyDisk(): () => void {
    const { era, memory } = this;
    const copy = { era, memory: structuredClone(memory) };
    return () => Object.assign(this, copy);
  }

  /** Returns the function that ends it. */
  slew(byPpm: number, forMs: number): () => void {
    const slew = { byPpm, untilMs: this.queue.nowMs + forMs };
    this.slews.add(slew);
    this.sumSlews();
    return () => {
      this.slews.delete(slew);
      this.sumSlews();
    };
  }

  read(): HostReading {
    const rawMs = this.queue.nowMs;
    return { rawMs, wallMs: this.wallOriginMs + this.slewedMs() + rawMs };
  }

  readExactly(): HostReading {
    return this.read();
  }

  rawRun(): string {
    return String(this.boots);
  }

  /** Like chrony, it counts what it has yet to slew. */
  daemon(): DaemonReport {
    if (!this.isSynchronised) return { synchronised: false, errorMs: null };
    let errorMs = SETTLED_ERROR_MS;
    for (const { byPpm, untilMs } of this.slews) {
      errorMs += (Math.abs(byPpm) * (untilMs - this.queue.nowMs)) / 1e6;
    }
    return { synchronised: true, errorMs };
  }

  randomBelow(count: number): number {
    return this.random.below(count);
  }

  reserveEra(least: number): number {
    return (this.era = least);
  }

  save(memory: ClockMemory): void {
    this.memory = memory;
  }

  private slewedMs(): number {
    return ((this.queue.nowMs - this.slewSinceMs) * this.slewPpm) / 1e6;
  }

  private sumSlews(): void {
    this.wallOriginMs += this.slewedMs();
    this.slewSinceMs = this.queue.nowMs;
    const sumPpm = [...this.slews].reduce((sum, { byPpm }) => sum + byPpm, 0);
    this.slewPpm = Math.min(Math.max(sumPpm, -SLEW_PPM_MAX), SLEW_PPM_MAX);
  }
}
