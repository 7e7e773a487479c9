/** What `RunOptions.onOrder` hears. */
import type { Stamp } from "../../../firmware/core/order-api.js";
import type { StampKind, Verdict } from "./anomalies.js";
import type { Point } from "./graph.js";

export interface OrderRecord extends Omit<Point, "nextStamp"> {
  kind: "local" | "send" | "receive";
  /** The app's label, or a message's topic. */
  label: unknown;
  /** How many times its board has started. */
  boots: number;
  /** What a receipt received. It has no `id` if no board is known to have made it. */
  received?: { id?: number; stamp: Stamp };
  /** The wires through which it is an effect. */
  crossings: Crossing[];
  breaksCausality: boolean;
}

export interface Crossing {
  /** Such as `lamp1.D4 → lamp2.D5`. */
  wire: string;
  cause: Stamp;
  verdicts: Record<StampKind, Verdict>;
}
