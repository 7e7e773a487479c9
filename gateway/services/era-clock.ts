/** The host's two clocks, read together. */
export interface HostReading {
  monotonicMs: number;
  wallMs: number;
}

/** One instant on the gateway's clock. */
export interface GatewayTime {
  era: number;
  timeMs: number;
  /** For durations, which may span eras. */
  monotonicMs: number;
}

/** Linux stops its monotonic clock in a suspend, so there a suspend shows as `wall-clock`. */
export type EraEnd = "wall-clock" | "suspend";

const WALL_DISTANCE_MS_MAX = 500;

/**
 * The gateway's time: the monotonic clock plus an anchor to the wall clock. It is never slewed,
 * since that would widen every bound. When the anchor no longer holds, the era ends instead.
 *
 * Call `endedBy` before each `stamp`. If it answers, persist a higher era, then `begin` it.
 */
export class EraClock {
  #era = 0;
  #anchorMs = 0;
  #checkedMonotonicMs = 0;
  readonly #pauseMsMax: number;

  /**
   * `era` is already persisted. A caller that checks on a timer gives `pauseMsMax`, and a longer
   * gap between checks then counts as a suspend.
   */
  constructor(era: number, reading: HostReading, pauseMsMax = Infinity) {
    this.#pauseMsMax = pauseMsMax;
    this.begin(era, reading);
  }

  get era(): number {
    return this.#era;
  }

  /** Why the era is over, or undefined while it holds. */
  endedBy({ monotonicMs, wallMs }: HostReading): EraEnd | undefined {
    if (monotonicMs - this.#checkedMonotonicMs > this.#pauseMsMax) return "suspend";
    if (Math.abs(monotonicMs + this.#anchorMs - wallMs) >= WALL_DISTANCE_MS_MAX) {
      return "wall-clock";
    }
    this.#checkedMonotonicMs = monotonicMs;
    return undefined;
  }

  begin(era: number, { monotonicMs, wallMs }: HostReading): void {
    if (era <= this.#era) throw new RangeError(`Era ${era} does not follow era ${this.#era}`);
    this.#era = era;
    this.#anchorMs = wallMs - monotonicMs;
    this.#checkedMonotonicMs = monotonicMs;
  }

  stamp(monotonicMs: number): GatewayTime {
    return { era: this.#era, timeMs: monotonicMs + this.#anchorMs, monotonicMs };
  }
}
