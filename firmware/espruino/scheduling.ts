import type { Timer } from "../core/port.js";
import { LAST_THROWN } from "./parts.js";

function fire(timer: Timer, fn: () => void): void {
  // Espruino reuses handles, so clearing a spent one could cancel one of the app's timers.
  timer.handle = undefined;
  fn();
}

export function setTimer(timer: Timer, fn?: () => void, delayMs?: number): void {
  if (timer.handle) clearTimeout(timer.handle);
  timer.handle = fn && setTimeout(fire, delayMs, timer, fn);
}

export function callApp<A, B, C>(fn: (a: A, b: B, c: C) => void, a?: A, b?: B, c?: C): void {
  try {
    // `print` would show a second argument even if it were undefined.
    if (b === undefined) (fn as (a: A) => void)(a as A);
    else fn(a as A, b, c as C);
  } catch (error) {
    setTimeout(() => {
      // A `try` in any other timer that is due would make Espruino forget what was thrown.
      throw (E[LAST_THROWN] = error);
    });
  }
}
