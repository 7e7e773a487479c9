import type { BrokerLimits } from "../limits.js";
import type { Refusals } from "../refusals.js";
import type { Journal } from "./journal.js";

/** What each store of the router needs. */
export interface StoreContext {
  journal: Journal;
  limits: BrokerLimits;
  refusals: Refusals;
}
