import type { Timer } from "../core/port.js";

function fire(timer: Timer, fn: () => void): void {
  // Espruino reuses handles, so clearing a spent one could cancel one of the app's timers.
  timer.handle = undefined;
  fn();
}

export function setTimer(timer: Timer, fn?: () => void, delayMs?: number): void {
  if (timer.handle) clearTimeout(timer.handle);
  timer.handle = fn && setTimeout(fire, delayMs, timer, fn);
}

export function callApp<A, B>(fn: (a: A, b: B) => void, a?: A, b?: B): void {
  try {
    // `print` would show a second argument even if it were undefined.
    if (b === undefined) (fn as (a: A) => void)(a as A);
    else fn(a as A, b);
  } catch (error) {
    setTimeout(() => {
      throw error;
    }, 0);
  }
}
