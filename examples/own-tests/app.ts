// A starting gate. A message on race/start names a time, and every gate opens at that time.
import { type Cancel, connect } from "driftlock/board";

declare const D4: unknown;
declare function digitalPulse(pin: unknown, level: 0 | 1, widthMs: number): void;

const SOLENOID_MS = 200;
const LATE_MS_MAX = 5;
const clock = connect();
let cancel: Cancel | undefined;

clock.subscribe("race/start", (text) => {
  const startMs = Number(text);
  if (!isFinite(startMs) || startMs <= 0) return;
  // A new time replaces the old one.
  cancel?.();
  cancel = clock.at(startMs, () => open(startMs));
});

function open(startMs: number): void {
  // A gate that opens late spoils the race, so it stays shut and says why.
  const lateMs = (clock.now() ?? Infinity) - startMs;
  if (lateMs > LATE_MS_MAX) {
    clock.publish(`race/missed/${clock.id}`, JSON.stringify({ lateMs }));
    return;
  }
  digitalPulse(D4, 1, SOLENOID_MS);
  clock.publish(`race/opened/${clock.id}`, JSON.stringify({ at: clock.bounds() }));
}
