/** What one run of the witness knows of the runs before it, and of the date. */
import { LEASE_MS_DEFAULT, LEASE_MS_MAX } from "../../../firmware/core/group/wire.js";

/**
 * `whole`: the file has all that any member was told. `restored`: it is known to lack some.
 * `unknown`: it is new, or nobody can tell.
 */
export type Past = "whole" | "unknown" | "restored";

/** Tokens are above 2^32, whatever the date. */
const MARK_MIN = 2 ** 32;
/** The year 2286, as a date. A host whose own date is stale believes any mark up to this. */
const BELIEVED_MARK_MIN = 1e13;
const BELIEVED_LEAD_MAX = 1e10;
const DATE_STEP_MS_MIN = 1000;

/** For so much running time after a restore, a member may turn up that had a part in what was lost. */
export const RESTORE_RECENT_MS = 86_400_000;
/**
 * After a restore the mark leaps, over tokens that went to members which have not come back. Grants
 * wait at least as many milliseconds, so no token is ahead of a right date.
 */
export const RESTORE_LEAP = LEASE_MS_DEFAULT;

export class Start {
  /** Marks start from the date, so that tokens rise even past a lost or restored file. */
  markFloor = MARK_MIN;
  isRestoreRecent = false;
  /** The file is as the last run left it, whatever that run doubted. */
  readonly followsLastRun: boolean;
  /** The file is known to have gone back just before this run. */
  readonly isCopy: boolean;
  private startDateMs = -Infinity;

  constructor(
    readonly atMs: number,
    public past: Past,
    /** What the folder showed, without the doubts of the last run. */
    pastOfFolder: Past,
  ) {
    this.followsLastRun = pastOfFolder === "whole";
    this.isCopy = pastOfFolder === "restored";
  }

  /** In steady running marks do not follow the date, so that any member's is near the newest. */
  learnDate(dateMs: number, nowMs: number): void {
    const startDateMs = dateMs - (nowMs - this.atMs);
    const isNews = startDateMs > this.startDateMs + DATE_STEP_MS_MIN;
    if (isNews) this.startDateMs = startDateMs;
    if (isNews || nowMs <= this.leasesEndMs(LEASE_MS_MAX)) {
      this.markFloor = Math.max(this.markFloor, Math.floor(dateMs));
    }
  }

  /** It is fixed for a run, so no member can use up the tokens, however often it asks. */
  believedMarkMax(markAtStart: number): number {
    return Math.max(BELIEVED_MARK_MIN, this.markFloor, markAtStart) + BELIEVED_LEAD_MAX;
  }

  /** An earlier run gave out no lease after this one started, but the file may not know its holder. */
  leasesEndMs(longestLeaseMs: number): number {
    if (this.past === "whole") return -Infinity;
    return this.atMs + Math.max(longestLeaseMs, LEASE_MS_DEFAULT);
  }
}
