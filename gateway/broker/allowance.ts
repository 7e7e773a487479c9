import type { BrokerLimits, Rate } from "../services/broker-rules/limits.js";

/** A token bucket on monotonic time. It needs no timer, so ten thousand idle ones cost nothing. */
export class Bucket {
  readonly #rate: Rate;
  #level: number;
  #filledMs = performance.now();

  constructor(rate: Rate) {
    this.#rate = rate;
    this.#level = rate.burst;
  }

  /** False, and nothing is taken, if it is empty. */
  take(): boolean {
    if (this.waitMs() > 0) return false;
    this.#level -= 1;
    return true;
  }

  /** For work that is already done, so it may run into debt. */
  charge(amount: number): void {
    this.#level -= amount;
  }

  /** How long until it holds one again. */
  waitMs(): number {
    const { perSecond, burst } = this.#rate;
    const nowMs = performance.now();
    this.#level = Math.min(burst, this.#level + ((nowMs - this.#filledMs) * perSecond) / 1000);
    this.#filledMs = nowMs;
    return Math.max(0, ((1 - this.#level) * 1000) / perSecond);
  }
}

/** What one login may still send. Its connections share it, and reconnecting does not refill it. */
export type Allowance = Record<"logins" | "packets" | "bytes" | "requests" | "events", Bucket>;

export function fullAllowance(limits: BrokerLimits): Allowance {
  return {
    logins: new Bucket(limits.loginRate),
    packets: new Bucket(limits.packetRate),
    bytes: new Bucket(limits.byteRate),
    requests: new Bucket(limits.requestRate),
    events: new Bucket(limits.eventRate),
  };
}
