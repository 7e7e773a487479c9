import type { Port } from "../port.js";

/**
 * What the order module asks of a platform. It reaches the network through the clock.
 * @noSelf
 */
export interface OrderPort extends Pick<Port, "load" | "save"> {
  later(fn: (this: void) => void, delayMs: number): void;
  toJson(value: unknown): string;
  /** Text that is not JSON comes back as it is. */
  fromJson(text: string): unknown;
  /** These three are for what the Lua subset cannot say without its library. */
  remove(record: Record<string, number>, key: string): void;
  sort<Item>(list: Item[], compare: (this: void, a: Item, b: Item) => number): Item[];
  keysOf(record: Record<string, number>): string[];
  /** MQTT's wildcard match. */
  matches(filter: string, topic: string): boolean;
  warn(text: string): void;
}
