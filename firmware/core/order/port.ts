import type { PublishOptions } from "../api.js";
import type { ClockLink } from "../clock.js";
import type { Stamp } from "../order-api.js";
import type { Port } from "../port.js";

/**
 * What both the order module and its causal delivery ask of a platform.
 * @noSelf
 */
export interface TextPort {
  /** Text goes in as UTF-8, with no escapes for it. */
  toJson(value: unknown): string;
  /** The rest are for what the Lua subset cannot say without its library. */
  remove(record: Record<string, number>, key: string): void;
  /** Up to 8 characters of the life of an id, or of a `node/topic`. It is empty if there is none. */
  lifeOf(lives: string, name: string): string;
}

/** @noSelf */
export interface CausalPort extends TextPort {
  later(fn: (this: void) => void, delayMs: number): void;
  sort<Item>(list: Item[], compare: (this: void, a: Item, b: Item) => number): Item[];
  filter<Item>(list: Item[], keeps: (this: void, item: Item) => unknown): Item[];
  /** MQTT's wildcard match. */
  matches(filter: string, topic: string): boolean;
}

/** Takes a message, and calls `deliver` once its causes have been, or never if it is a repeat. */
export type Hold = (
  this: void,
  stamp: Stamp,
  topic: string,
  isRetained: boolean,
  ownLives: string,
  deliver: (this: void, missedCause?: boolean) => void,
) => void;

/**
 * What the order module asks of a platform. It reaches the network through the clock.
 * @noSelf
 */
export interface OrderPort extends TextPort, Pick<Port, "load" | "save"> {
  /**
   * Anything but a JSON object or array comes back as its text. Espruino would read "12 apples" as
   * 12, and Lua cannot index a number.
   */
  fromJson(text: string): unknown;
  /** Replaces the first `part`. */
  replace(text: string, part: string, replacement: string): string;
  keysOf(record: Record<string, number>): string[];
  firstIdOf(lives: string): string;
  /** Whether it has only letters, digits, `_` and `-`. */
  isWord(text: string): boolean;
  /** Up to 8 random digits and small letters. */
  drawLife(): string;
  /** The platform's stamp of the edge whose handler is running, if one is. */
  edgeStamp(): number | undefined;
  /** These are options.ts, causal.ts and reports.ts, which a board loads only when it needs them. */
  checkOptions(
    clock: Pick<ClockLink, "readRawMs">,
    options: unknown,
    known: string,
  ): PublishOptions | undefined;
  holdBack(filter: string): Hold;
  keepReport(clock: Pick<ClockLink, "publish">, topic: string, text: string): void;
  warn(text: string): void;
}
