import { UTC_TOPIC, WIRE_FORMAT } from "../../firmware/core/wire.js";
import type { Publish } from "../network/publish.js";
import type { HostClock } from "./clock.js";
import { readHostSynchronisation } from "./synchronisation.js";

export interface UtcOffset {
  /** The gateway's time minus UTC: positive when the gateway is ahead. */
  offsetMs: number;
  /** The most that `offsetMs` is wrong by. */
  errorMs: number;
}

/** It names its own moment, so a late or stored copy stays true. */
export interface UtcReport {
  nowMs: number;
  era: number;
  /** Null unless the host's time daemon states its error. */
  utc: UtcOffset | null;
}

const PUBLISH_PERIOD_MS = 5000;
/** `Date.now()` drops the fraction. */
const WALL_TICK_MS = 1;

/** How far the gateway's time is from UTC: its distance from the wall clock, and that clock's error. */
export class UtcReporter {
  readonly #clock: Pick<HostClock, "stamp" | "nowMs" | "era">;
  #last: { era: number; errorMs: number | null } | undefined;
  #awaitsDaemon = false;
  #published: UtcReport | undefined;

  constructor(clock: Pick<HostClock, "stamp" | "nowMs" | "era">) {
    this.#clock = clock;
  }

  read(): UtcReport {
    const wallEarliestMs = Date.now();
    const now = this.#clock.stamp();
    const wallLatestMs = Date.now() + WALL_TICK_MS;
    if (now === undefined) return { nowMs: this.#clock.nowMs(), era: this.#clock.era, utc: null };
    const { timeMs: nowMs, era } = now;
    const wallErrorMs = this.#readWallErrorMs(era);
    if (wallErrorMs === null) return { nowMs, era, utc: null };
    const offsetMs = nowMs - (wallEarliestMs + wallLatestMs) / 2;
    const errorMs = wallErrorMs + Math.abs(wallLatestMs - wallEarliestMs) / 2;
    return { nowMs, era, utc: { offsetMs, errorMs } };
  }

  /** Call it a few times a second. */
  publishIfDue(prefix: string, publish: Publish): void {
    const report = this.read();
    const last = this.#published;
    if (last?.era === report.era && report.nowMs - last.nowMs < PUBLISH_PERIOD_MS) return;
    this.#published = report;
    publish(prefix + UTC_TOPIC, JSON.stringify({ format: WIRE_FORMAT, ...report }));
  }

  /**
   * The kernel's figure does not grow during a suspend, which can leave the wall clock seconds out.
   * So one from before this era counts only once it falls, which only the daemon can make it do.
   */
  #readWallErrorMs(era: number): number | null {
    const { errorMs } = readHostSynchronisation();
    const last = this.#last;
    this.#last = { era, errorMs };
    if (errorMs === null || last === undefined || last.errorMs === null) this.#awaitsDaemon = false;
    else if (era !== last.era) this.#awaitsDaemon = true;
    else if (errorMs < last.errorMs) this.#awaitsDaemon = false;
    return this.#awaitsDaemon ? null : errorMs;
  }
}
