/**
 * The Lamport counter, which must never repeat or fall across a power cut. Flash holds a mark that
 * no stamp has passed, as `[1,mark,life]`, and a boot resumes from it. Two files take turns, since
 * a power cut in mid-write loses the one being written. With no mark, a new life begins.
 */
import type { OrderPort } from "./port.js";

const MARK_FILE = "driftlock.order";
const MARK_FORMAT = 1;
type Saved = [format: number, mark: number, life?: string];
const SAVED_FORMAT = 0;
const SAVED_MARK = 1;
const SAVED_LIFE = 2;

/** Below every stamp. Raising the counter to it only reads the counter. */
export const NO_STAMP = 0;

/** The mark moves by a block that doubles, so a boot's writes grow with the log of its stamps. */
export const BLOCK_MIN = 1000;
/** A reboot skips up to a block, and takes every peer with it. */
const BLOCK_MAX = 1e6;

export interface LamportClock {
  port: OrderPort;
  lamportTime: number;
  mark: number;
  block: number;
  /** The file that holds the mark. */
  slot: number;
  /** Tells this Storage from any other that has had the id. A mark from before lives has "". */
  life: string;
}

/** Takes up the higher of the marks that are whole. */
export function resumeLamport(state: LamportClock): void {
  state.life = state.port.drawLife();
  for (const slot of [0, 1]) {
    const saved = state.port.fromJson(state.port.load(`${MARK_FILE}${slot}`) ?? "") as Saved;
    if (saved[SAVED_FORMAT] === MARK_FORMAT && saved[SAVED_MARK] > state.mark) {
      state.mark = saved[SAVED_MARK];
      state.slot = slot;
      state.life = saved[SAVED_LIFE] ?? "";
    }
  }
  state.lamportTime = state.mark;
}

/** Raises the counter to at least `time`. A full store throws before anything has changed. */
export function raiseLamport(state: LamportClock, time: number): number {
  if (time > state.mark) {
    state.port.save(
      `${MARK_FILE}${1 - state.slot}`,
      state.port.toJson([MARK_FORMAT, time + state.block, state.life]),
    );
    state.mark = time + state.block;
    state.slot = 1 - state.slot;
    if (state.block < BLOCK_MAX) state.block *= 2;
  }
  if (time > state.lamportTime) state.lamportTime = time;
  return state.lamportTime;
}
