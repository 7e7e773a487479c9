// A starting gate. A message on race/start names a time, and every gate opens at that time.
import { type Cancel, connect } from "driftlock/board";
import { attach } from "driftlock/board/pins";

declare const D4: unknown;
declare function digitalWrite(pin: unknown, level: 0 | 1): void;

const SOLENOID_MS = 200;
/** What a board needs to arm its timer. */
const NOTICE_MS_MIN = 100;
const clock = connect();
const pins = attach(clock);
let cancels: Cancel[] = [];

clock.subscribe("race/start", (text) => {
  const startMs = Number(text);
  if (!isFinite(startMs) || startMs <= 0) return;
  // A new time replaces the old one.
  for (const cancel of cancels) cancel();
  if (cancels.length > 0) digitalWrite(D4, 0);
  cancels = [];

  // A gate that opens late spoils the race, so it stays shut and says why.
  const noticeMs = startMs - (clock.now() ?? Infinity);
  if (noticeMs < NOTICE_MS_MIN) {
    clock.publish(`race/missed/${clock.id}`, JSON.stringify({ noticeMs }));
    return;
  }
  cancels = [
    pins.writeAt(startMs, D4, 1),
    pins.writeAt(startMs + SOLENOID_MS, D4, 0),
    clock.at(startMs, reportOpened),
  ];
});

function reportOpened(): void {
  // A gate that has opened must shut again, whatever it hears next.
  cancels = [];
  clock.publish(`race/opened/${clock.id}`, JSON.stringify({ at: clock.bounds() }));
}
