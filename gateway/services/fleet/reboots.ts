/** Tells the boots that nobody asked for from those that were announced, and forgets old ones. */
import {
  ACK,
  FIRST_FIELD,
  KIND_FIELD,
  MAC_DIGITS,
  ON_TRIAL,
  RECEIVING,
  STATUS,
  UPDATE_MARK,
  WORKING,
} from "../../../firmware/core/update/wire.js";
import type { NodeRow } from "./node-row.js";

/** Reboots that are closer than this count together, and after this much quiet they are forgotten. */
const REBOOT_MEMORY_MS = 600_000;
export const REBOOTS_FOR_LOOP = 3;
/** Long enough for an update over a slow link. */
const NOTICE_LASTS_MS = 600_000;

/** The new app's, and the old one's if the new is rolled back. The updater asks for no time. */
const BOOTS_OF_UPDATE = 2;
const UPDATE_STATES = [RECEIVING, WORKING, ON_TRIAL];

/** How many boots a board's message about an update announces. Undefined if it does not say. */
export function bootsAnnouncedBy(payload: string): number | undefined {
  if (!payload.startsWith(UPDATE_MARK)) return undefined;
  const fields = payload.slice(UPDATE_MARK.length + MAC_DIGITS).split(",", FIRST_FIELD + 2);
  if (fields[KIND_FIELD] === ACK) return BOOTS_OF_UPDATE;
  if (fields[KIND_FIELD] !== STATUS) return undefined;
  return UPDATE_STATES.includes(fields[FIRST_FIELD + 1]) ? BOOTS_OF_UPDATE : 0;
}

export class Reboots {
  /** Soonest first, so that a sweep looks at one row however many have rebooted. */
  readonly #forgetAtMs = new Map<NodeRow, number>();
  readonly #notices = new WeakMap<NodeRow, { bootCount: number; untilMs: number }>();
  readonly #onChange: (row: NodeRow) => void;

  constructor(onChange: (row: NodeRow) => void) {
    this.#onChange = onChange;
  }

  /** Whoever restarts a board is mending it, so its earlier reboots are no longer news. */
  expect(row: NodeRow, bootCount: number, monotonicMs: number): void {
    this.#notices.set(row, { bootCount, untilMs: monotonicMs + NOTICE_LASTS_MS });
    if (bootCount > 0) this.forget(row);
  }

  /** Every boot uses up one that was expected. True if there was one. */
  excuse(row: NodeRow, monotonicMs: number): boolean {
    const notice = this.#notices.get(row);
    return notice !== undefined && monotonicMs < notice.untilMs && notice.bootCount-- > 0;
  }

  record(row: NodeRow, timeMs: number, monotonicMs: number): void {
    row.reboots += 1;
    row.rebootedMs = timeMs;
    this.#forgetAtMs.delete(row);
    this.#forgetAtMs.set(row, monotonicMs + REBOOT_MEMORY_MS);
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
