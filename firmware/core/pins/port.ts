/** What `driftlock-pins` asks of a platform. */
import type { ClockLink } from "../clock.js";

/** One call of `writeAt` or `pulseEvery`. */
export interface Job {
  pin: unknown;
  periodMs?: number;
  widthMs?: number;
  /** The time of the last pulse that began. */
  lastMs?: number;
}

export interface Edge {
  job: Job;
  timeMs: number;
  level: number;
  /** Set while it is armed. By then it has certainly come. */
  dueRawMs?: number;
  /** The port's own, while it is armed. */
  handle?: unknown;
  /** Only a pulse's rise has it: whether its fall and the next rise are listed. */
  isFollowed?: boolean;
}

/** @noSelf */
export interface PinsPort {
  /** Makes the pin an output. One that was not starts low, unless it `keepsLevel`. */
  claim(pin: unknown, keepsLevel: boolean): unknown;
  write(pin: unknown, level: number): void;
  /** Sets the edge's `dueRawMs`, unless the timer has no room. */
  arm(clock: ClockLink, edge: Edge, rawMs: number): void;
  /** Whether that stopped the edge from coming. */
  disarm(clock: ClockLink, edge: Edge): boolean;
  /** Replaces the one pending call. Without `fn`, it only cancels. */
  wake(fn?: (this: void) => void, delayMs?: number): void;
  insert(edges: Edge[], index: number, edge: Edge): void;
  filter<Item>(list: Item[], keeps: (this: void, item: Item) => boolean): Item[];
  warn(text: string): void;
}
