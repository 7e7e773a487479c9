/** What an app sees of `driftlock-pins`. */
import type { Cancel } from "./api.js";

/**
 * `pin` is whatever `digitalWrite` takes, or `gpio.write` on NodeMCU. It becomes an output at once.
 * @noSelf
 */
export interface Pins {
  /** Sets the pin when `now()` reaches `timeMs`, or at once if it has. */
  writeAt(timeMs: number, pin: unknown, value: boolean | number): Cancel;
  /** Raises the pin for `widthMs` on multiples of the period. A cancel ends a pulse at once. */
  pulseEvery(periodMs: number, pin: unknown, widthMs: number): Cancel;
}
