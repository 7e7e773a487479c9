/** Apps stamp events with `performance.now()`, which a daemon may slew. This puts a stamp on the raw clock. */
import { hostRawClock } from "./node-raw-clock.js";
import type { Ticks } from "./platform.js";

/** Both clocks at one instant. */
interface Mark {
  stampMs: number;
  rawMs: number;
}

const MARK_GAP_MS_MIN = 100;
/** When there are more, the older half is thinned. */
const MARKS_MAX = 1024;
const PAIR_TRIES = 3;
/** Linux lets a daemon slow its clock by a tenth, and the raw clock then runs a ninth faster. */
const DAEMON_SLEW_MAX = 1 / 9;

export class NodeTicks implements Ticks {
  #marks = [readMark()];

  nowMs(): number {
    const rawMs = hostRawClock.nowMs();
    if (rawMs - this.#marks[this.#marks.length - 1].rawMs >= MARK_GAP_MS_MIN) this.#addMark();
    return rawMs;
  }

  /** Between two marks the slew is taken as even, and outside them as none. */
  atStamp(stampMs: number): number {
    const [before, after] = this.#marksAround(stampMs);
    const speed =
      after === before ? 1 : (after.rawMs - before.rawMs) / (after.stampMs - before.stampMs);
    return before.rawMs + (stampMs - before.stampMs) * speed;
  }

  /** Between two marks, all of the slew may have come before the stamp, or all after it. */
  doubtAtStampMs(stampMs: number): number {
    const [before, after] = this.#marksAround(stampMs);
    if (after === before) return Math.abs(stampMs - before.stampMs) * DAEMON_SLEW_MAX;
    return Math.abs(after.rawMs - before.rawMs - (after.stampMs - before.stampMs));
  }

  /** Outside the marks, the nearest one twice. */
  #marksAround(stampMs: number): [Mark, Mark] {
    const marks = [...this.#marks, readMark()];
    const index = marks.findLastIndex((mark) => mark.stampMs <= stampMs);
    const before = marks[Math.max(index, 0)];
    return [before, marks[index + 1] ?? before];
  }

  #addMark(): void {
    if (this.#marks.push(readMark()) <= MARKS_MAX) return;
    this.#marks = this.#marks.filter((_, index) => index % 2 === 0 || index > MARKS_MAX / 2);
  }
}

/** Of a few tries, the one in which the thread was least held up. */
function readMark(): Mark {
  let best = { stampMs: 0, rawMs: 0, spanMs: Infinity };
  for (let tries = 0; tries < PAIR_TRIES; tries++) {
    const beforeMs = performance.now();
    const rawMs = hostRawClock.nowMs();
    const spanMs = performance.now() - beforeMs;
    if (spanMs < best.spanMs) best = { stampMs: beforeMs + spanMs / 2, rawMs, spanMs };
  }
  return best;
}
