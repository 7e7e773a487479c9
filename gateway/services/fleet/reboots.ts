/** Tells the boots that nobody asked for from those that were announced, and forgets old ones. */
import type { NodeRow } from "./node-row.js";

/** Reboots that are closer than this count together, and after this much quiet they are forgotten. */
export const REBOOT_MEMORY_MS = 600_000;
export const REBOOTS_FOR_LOOP = 3;
/** Long enough for an update over a slow link. */
const NOTICE_LASTS_MS = 600_000;

export class Reboots {
  /** Soonest first, so that a sweep looks at one row however many have rebooted. */
  readonly #forgetAtMs = new Map<NodeRow, number>();
  readonly #excusedUntilMs = new WeakMap<NodeRow, number>();
  readonly #onChange: (row: NodeRow) => void;

  constructor(onChange: (row: NodeRow) => void) {
    this.#onChange = onChange;
  }

  /** Excuses one boot. Someone is mending the board, so its earlier reboots are no longer news. */
  expect(row: NodeRow, monotonicMs: number): void {
    this.#excusedUntilMs.set(row, monotonicMs + NOTICE_LASTS_MS);
    this.forget(row);
  }

  /** Takes a boot that followed no goodbye. False if it was excused. */
  record(row: NodeRow, timeMs: number, monotonicMs: number): boolean {
    const isExcused = monotonicMs < (this.#excusedUntilMs.get(row) ?? -Infinity);
    if (isExcused) return false;
    row.reboots += 1;
    row.rebootedMs = timeMs;
    this.#forgetAtMs.delete(row);
    this.#forgetAtMs.set(row, monotonicMs + REBOOT_MEMORY_MS);
    return true;
  }

  /** Any boot uses a notice up. */
  endNotice(row: NodeRow): void {
    this.#excusedUntilMs.delete(row);
  }

  sweep(monotonicMs: number): void {
    for (const [row, atMs] of this.#forgetAtMs) {
      if (atMs > monotonicMs) return;
      this.forget(row);
    }
  }

  forget(row: NodeRow): void {
    if (!this.#forgetAtMs.delete(row)) return;
    row.reboots = 0;
    row.rebootedMs = null;
    this.#onChange(row);
  }
}
