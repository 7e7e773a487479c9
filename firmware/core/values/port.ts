/**
 * How commands and states cross platforms. Each value has one canonical text, the same on every
 * platform: ASCII JSON with no spaces, in which
 *
 * - keys that are list indexes come first, rising, as JavaScript keeps them, and the others follow in
 *   the order of their UTF-8 bytes;
 * - a number has the digits of decimal.ts, and -0 is 0, since Espruino cannot keep the two apart;
 * - a character outside ` ` to `~` is `\b`, `\t`, `\n`, `\f`, `\r`, or else `\u` in upper case.
 */

/** Lists and records nest this deep. Espruino's parser takes stack for each level. */
export const DEPTH_MAX = 16;
/** The highest key that JavaScript takes for a list index. */
export const INDEX_MAX = 4294967294;
/** Espruino throws on a key that is a whole number of more digits. */
export const KEY_DIGITS_MAX = 31;
/** About what an item or a key takes once parsed, apart from its text. */
export const MARK_BYTES = 16;

/**
 * A state's work stands for the time of a step, in tenths of a millisecond on an ESP32. It is the
 * size for a flat list, twice that with keys or nesting, and three times with a fraction or a `\u`,
 * each of which adds one of these. docs/internals/calibration.md has the times that they were
 * fitted to.
 */
export const ESCAPE_WORK = 200;
export const SHORT_FRACTION_WORK = 85;
export const LONG_FRACTION_WORK = 300;
/** With the mark before it. */
export const SHORT_FRACTION_LENGTH_MAX = 15;
export const WORK_PER_POWER_OF_TEN = 8;
/** Text that only looks like a number may have a higher one. */
export const POWER_OF_TEN_MAX = 340;
/** That of a list of `1e308`. */
export const WORK_PER_CHARACTER_MAX = 500;

/** It has no `text` if the command is rejected. `error` may then be anything that can be thrown. */
export interface Outcome {
  text?: string;
  error?: unknown;
}

export type Reducer = (this: void, state: never, command: never) => unknown;

/** @noSelf */
export interface Values {
  /** Throws, naming the value and its path, for what would not arrive unchanged. */
  toCanonical(value: unknown): string;
  fromCanonical(text: string): unknown;
  /** CRC-32. */
  digest(text: string): number;
  /** The length, and `MARK_BYTES` for each `,`, `:`, `[` and `{`. It bounds the parsed value too. */
  sizeOf(text: string): number;
  /** What a step of this state takes in time. It is never under `sizeOf`. */
  workOf(text: string): number;
  /** The largest state, by `sizeOf`, that this node has the memory to step. */
  stateBytesMax: number;
  /**
   * Applies one command. It gives nothing if memory or stack ran short. Espruino may then end the
   * whole handler instead, and no `catch` or `finally` runs.
   */
  step(reducer: Reducer, stateText: string, commandText: string): Outcome | undefined;
}
