/** The best guess of gateway time and rate. It is statistical, and the bound never uses it. */
import type { Exchange } from "./exchange.js";

export interface Estimate {
  /** The guess `timeMs` is for this raw time. */
  rawMs: number;
  timeMs: number;
  /** Gateway milliseconds per raw millisecond. */
  rate: number;
}

export function startEstimate(rate: number, _rateSpread: number, _stability: number): Estimate {
  return { rawMs: 0, timeMs: 0, rate };
}

export function refine(estimate: Estimate, exchange: Exchange): void {
  estimate.rawMs = exchange.arrivedRawMs;
  estimate.timeMs =
    (exchange.servedFromMs + exchange.servedUntilMs + exchange.arrivedRawMs - exchange.sentRawMs) /
    2;
}
