import type { Premises } from "./theorem.js";
import type { Topology } from "../../scenario/topology.js";

/** `held` and `broken` are verdicts on ε. The others say which premise was missing. */
export type Agreement = "held" | "broken" | "disturbed" | "overstated" | "unsettled";

/** What `sync: peer` adds to a run's result. Every premise but μm is measured, in true time. */
export interface PeerResult extends Premises {
  topology: Topology;
  agreement: Agreement;
  /** The largest difference between two clocks from `fromMs` on. Null means no samples. */
  skewMs: number | null;
  /** When ε starts to hold if it is judged, and otherwise the end of the warmup. */
  fromMs: number;
  /** Null until every arc has carried a stamp. */
  epsilonMs: number | null;
  /** The quickest stamp's true delay. */
  delayMsMin: number | null;
  /** How fast the leading clock gained on true time. */
  groupRatePpm: number | null;
  /** μ */
  influenceMs: number | null;
  /** Whether ε/(1−κ) ≤ μ. Null without μ, or unless ε held. */
  excludesAnomalies: boolean | null;
}
