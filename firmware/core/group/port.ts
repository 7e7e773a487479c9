import type { Port } from "../port.js";
import type { MemberLink } from "./member.js";

/** `group.replicate`, with what it needs of the group in front. */
export type Replicate = (
  this: void,
  link: MemberLink,
  name: string,
  initial: unknown,
  reducer: unknown,
  options?: unknown,
) => unknown;

/**
 * What the group module asks of a platform. It reaches the network through the clock.
 * @noSelf
 */
export interface GroupPort extends Pick<Port, "setTimer" | "callApp"> {
  /** The text must be ASCII, so that its length is its size on every platform. */
  toJson(value: unknown): string;
  fromJson(text: string): unknown;
  /** A whole number, 1 to 2^31, that another boot is unlikely to draw. */
  random(): number;
  /** True of 1 to 32 of `A-Z a-z 0-9 _ -`. */
  isName(text: string): boolean;
  filter<Item>(list: Item[], keeps: (this: void, item: Item) => unknown): Item[];
  warn(text: string): void;
  /** How many may wait now, on a platform whose memory cannot always hold `OPERATIONS_MAX`. */
  operationsMax?(): number;
  /** Whether messages on this topic are piling up unsent, as on a dead link, and memory is short. */
  isBackedUp?(topic: string): boolean;
  /** An app that only takes locks never pays for replicas. */
  loadReplicas(): Replicate;
}
