/** What an app sees of `driftlock-calendar`. */
import type { Cancel } from "./api.js";

export interface DailyOptions {
  /** 0 is Sunday and 6 is Saturday. Without it, every day. */
  days?: number[];
  /** A cue that would be later than this is skipped. From a second to 12 hours; 2 hours by default. */
  lateMsMax?: number;
}

/** @noSelf */
export interface Calendar {
  /** Calls `fn` once on each chosen day, at the local `time`: "HH:MM" or "HH:MM:SS". */
  daily(
    time: string,
    fn: (this: void, scheduledMs: number) => void,
    options?: DailyOptions,
  ): Cancel;
}
