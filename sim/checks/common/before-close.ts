import type { Clock } from "../../../firmware/core/api.js";

/** Calls `listener` whenever the script closes the clock, before the clock hears of it. */
export function beforeClose(clock: Clock, listener: () => void): void {
  const { close } = clock;
  clock.close = (options, fn) => {
    listener();
    close.call(clock, options, fn);
  };
}
