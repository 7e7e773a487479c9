/** What the gateway's clock keeps from one run to the next. */

export interface PastEra {
  era: number;
  /** Both are on the era's own time. It was still being served at `lastServedMs`, and maybe later. */
  startMs: number;
  lastServedMs: number;
  /** How much faster than the raw clock it began. Steering stays close to that. */
  ratePpm: number;
  /**
   * The time of the next era in the list minus this one's, at the instant when the next began. It is
   * known only if one raw clock ran through. From that instant on, their rates may differ.
   */
  nextOffsetMs?: number;
}

export interface ClockMemory {
  /** Oldest first. The last was being served. */
  eras: PastEra[];
  /** No later time was served in the last era, unless a save failed. */
  servedMsMax: number;
  /** The raw clock at the last era's `lastServedMs`, and how much faster than it the era ran. */
  rawRun: string;
  rawMs: number;
  ratePpm: number;
  /** How much faster than the raw clock the wall clock runs, between slews. */
  hostRatePpm: number;
  /** Every era from this one on has carried on the date of the one before. */
  datedEra: number;
}
