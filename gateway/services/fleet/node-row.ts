import type { Status } from "../../../firmware/core/api.js";
import type { BoardDiagnosisKind } from "./diagnosis.js";

/** One word for how a board is doing. `overdue` is a sleeper that should have been back by now. */
export type Condition = Status | "id clash" | "offline" | "asleep" | "overdue";

/** One board, as `/api/nodes` and `<prefix>/status/<id>` give it. Unknown figures are null. */
export interface NodeRow {
  id: string;
  /** As the board last reported it. */
  status: Status;
  online: boolean;
  /** Half the width of the board's bounds at its last request. */
  boundMs: number | null;
  /** The furthest that its `now()` can be from the gateway's time. Null where that is not known. */
  errorBoundMs: number | null;
  /** That holds up to this time, and is renewed before then. Null if it leaves out drift. */
  errorBoundUntilMs: number | null;
  /** The board's estimate of its oscillator's rate error; positive is fast. */
  driftPpm: number | null;
  rttMs: number | null;
  /** The gateway's time, in milliseconds since 1970, of the board's last message. */
  lastHeardMs: number;
  era: number | null;
  /** The `errorMs` of the board's last sample. */
  errorMs: number | null;
  /** Readings whose bounds the gateway's own stamps proved wrong. */
  auditFailures: number;
  /** The least that `now()` was wrong by in the last request's readings; 0 if none is proved. */
  provenErrorMs: number | null;
  /** Malformed or unexpected replies that the board has counted since its boot. */
  droppedReplies: number;
  /** Two running boards use this id. */
  clash: boolean;
  /** When a board that said goodbye expects to be back. */
  asleepUntilMs: number | null;
  /** Boots that nobody asked for, each within ten minutes of the next, and the time of the last. */
  reboots: number;
  rebootedMs: number | null;
  /** The id of the build that runs. Null if neither `flash` nor `update` installed it. */
  app: string | null;
  /** Its uncaught errors, over all its boots. Null for a board or a client that does not report them. */
  appErrors: number | null;
  /** The last, as `app.js:12:5: Error: boom`. On `<prefix>/status/<id>` it ends after the type. */
  lastError: string | null;
  /** The `app.js:12:5` of that. A thrown string has none, and nor has a want of memory. */
  lastErrorPlace: string | null;
  lastErrorMs: number | null;
  /** The boot that it came from, and how many of `appErrors` are that boot's. */
  lastErrorBoot: { id: number; errors: number } | null;
  condition: Condition;
  /** The gateway's time at which it entered that condition. */
  conditionSinceMs: number;
  /** Worst first. The gateway's status has the words for each kind that any row has. */
  diagnoses: BoardDiagnosisKind[];
}

/** What one exchange shows of a board's clock. */
export interface SyncSample {
  id: string;
  /** The gateway's time at the exchange, and its era. */
  atMs: number;
  era: number;
  /** Measured: the board's `now()` minus the gateway's time, good to half of `rttMs`. */
  errorMs: number;
  rttMs: number;
  /** The board's bounds minus its `now()`: its claim is -latest <= true error <= -earliest. */
  earliestOffsetMs: number;
  latestOffsetMs: number;
  /** The furthest that `now()` was from the gateway's time since the exchange before this one. */
  errorBoundMs: number;
}
