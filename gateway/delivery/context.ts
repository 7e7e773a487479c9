import type { Journal } from "./journal.js";
import type { DELIVERY_LIMITS } from "../services/broker-rules/delivery-limits.js";

/** The limit that keeps a session or a message from being kept. */
export type NoRoom = "sessions" | "waiting-for-login" | "waiting-from-login" | "waiting-in-all";

/** Why a message will never reach a session. */
export type Discard =
  | "expired"
  | "session-expired"
  | "session-replaced"
  | "clean-login"
  | "revoked"
  | "waiting-full"
  | "retained-full";

interface Named {
  readonly sender: { login: string; address: undefined };
}

/** Counts and logs all that is not kept. */
export interface Reporter {
  excess(session: Named, cause: NoRoom): void;
  discard(session: Named, cause: Discard, count: number): void;
  endSession(sender: Named["sender"], cause: Discard, waitingCount: number): void;
}

/** What each store of the router needs. */
export interface StoreContext {
  journal: Journal;
  limits: typeof DELIVERY_LIMITS;
  refusals: Reporter;
}
