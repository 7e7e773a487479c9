import type { Port } from "../port.js";

/**
 * What the order module asks of a platform. It reaches the network through the clock.
 * @noSelf
 */
export interface OrderPort extends Pick<Port, "load" | "save"> {
  later(fn: (this: void) => void, delayMs: number): void;
  toJson(value: unknown): string;
  /**
   * Anything but a JSON object or array comes back as its text. Espruino would read "12 apples" as
   * 12, and Lua cannot index a number.
   */
  fromJson(text: string): unknown;
  /** These four are for what the Lua subset cannot say without its library. */
  remove(record: Record<string, number>, key: string): void;
  sort<Item>(list: Item[], compare: (this: void, a: Item, b: Item) => number): Item[];
  filter<Item>(list: Item[], keeps: (this: void, item: Item) => unknown): Item[];
  keysOf(record: Record<string, number>): string[];
  /** MQTT's wildcard match. */
  matches(filter: string, topic: string): boolean;
  warn(text: string): void;
}
