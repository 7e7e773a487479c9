/** What every check is given, and what it gives back. */
import type { Observer } from "../../engine/observer.js";
import type { VirtualNode } from "../../engine/virtual-node.js";
import type { World } from "../../engine/world.js";
import type { Reading } from "./reading.js";

/** One node's clock, as the check of time last saw it. */
export interface SeenClock {
  /** Present from a boot's `connect()` until the power goes. */
  judge?: { readonly reading: Reading; readonly isWaived: boolean };
  /** The furthest that it has been from another peer, after the warmup. */
  skewMsMax: number | null;
  /** That moment, and every peer's offset then. NaN stands for one without a time. */
  skewPeak?: { atMs: number; offsetsMs: number[] };
}

/** `Name` is each promise that the check can find broken. */
export interface Trial<Name extends string> {
  readonly world: World;
  /** In the order of the nodes. */
  readonly clocks: readonly SeenClock[];
  /** The default time is the node's own. */
  readonly violate: (promise: Name, node: VirtualNode, message: string, atMs?: number) => void;
}

export interface Check extends Observer {
  /** Keys for the run's result. Called once it has ended. */
  findings?(): object | undefined;
}
