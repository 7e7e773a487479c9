import type { Logger } from "pino";
import { reserveEra } from "../data-folder/era-store.js";
import {
  EraClock,
  type EraEnd,
  type HostReading,
  type GatewayTime,
} from "../services/era-clock.js";

/** On macOS and Windows both clocks run through a suspend, so only the missed ticks show it. */
const PAUSE_MS_MAX = 5000;
const WALL_TICK_WAIT_MS_MAX = 2;

/** The gateway's time on this host. Each era is on disk before any stamp carries it. */
export class HostClock {
  readonly #dataDir: string;
  readonly #log: Logger;
  readonly #clock: EraClock;
  /** Set while the era is over and its successor cannot be saved. */
  #ended: EraEnd | undefined;

  constructor(dataDir: string, log: Logger) {
    this.#dataDir = dataDir;
    this.#log = log;
    this.#clock = new EraClock(reserveEra(dataDir), readAtWallTick(), PAUSE_MS_MAX);
    log.info({ era: this.era, cause: "start" }, "A new era began");
  }

  get era(): number {
    return this.#clock.era;
  }

  /** Undefined while no era can be saved: silence is better than a wrong time. */
  stamp(): GatewayTime | undefined {
    if (this.#ended !== undefined) return undefined;
    const reading = { monotonicMs: performance.now(), wallMs: Date.now() };
    const cause = this.#clock.endedBy(reading);
    if (cause === undefined) return this.#clock.stamp(reading.monotonicMs);
    return this.#beginEra(cause) ? this.#clock.stamp(performance.now()) : undefined;
  }

  nowMs(): number {
    return (this.stamp() ?? this.#clock.stamp(performance.now())).timeMs;
  }

  /** Call it several times a second, or the gap is taken for a suspend. */
  tick(): void {
    if (this.#ended === undefined) this.stamp();
    else this.#beginEra(this.#ended);
  }

  #beginEra(cause: EraEnd): boolean {
    try {
      this.#clock.begin(reserveEra(this.#dataDir), readAtWallTick());
    } catch (err) {
      if (this.#ended === undefined) {
        this.#log.error({ err, cause }, "No time is served until a new era can be saved");
      }
      this.#ended = cause;
      return false;
    }
    this.#ended = undefined;
    this.#log.warn({ era: this.era, cause }, "A new era began");
    return true;
  }
}

/** `Date.now()` counts whole milliseconds, so it is exact only as it ticks. */
function readAtWallTick(): HostReading {
  const startWallMs = Date.now();
  const deadlineMs = performance.now() + WALL_TICK_WAIT_MS_MAX;
  for (;;) {
    const reading = { wallMs: Date.now(), monotonicMs: performance.now() };
    if (reading.wallMs !== startWallMs || reading.monotonicMs > deadlineMs) return reading;
  }
}
