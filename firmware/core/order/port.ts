import type { Cancel, MessageHandler, PublishOptions } from "../api.js";
import type { ClockLink } from "../clock.js";
import type { Stamp, Vector } from "../order-api.js";
import type { Port } from "../port.js";

/**
 * What the order module and its parts all ask of a platform.
 * @noSelf
 */
export interface TextPort {
  /** Text goes in as UTF-8, with no escapes for it. */
  toJson(value: unknown): string;
  /** The rest are for what the Lua subset cannot say without its library. */
  remove(record: Record<string, number>, key: string): void;
  /** Up to 8 letters and digits of the life of an id, or in a `CausalPort` of a `node/topic`. */
  lifeOf(lives: string, name: string): string;
}

/** @noSelf */
export interface EvictionPort extends TextPort {
  /** Replaces the first `part`. */
  replace(text: string, part: string, replacement: string): string;
  keysOf(record: Record<string, number>): string[];
  firstIdOf(lives: string): string;
}

/** @noSelf */
export interface CausalPort extends TextPort {
  later(fn: (this: void) => void, delayMs: number): void;
  sort<Item>(list: Item[], compare: (this: void, a: Item, b: Item) => number): Item[];
  filter<Item>(list: Item[], keeps: (this: void, item: Item) => unknown): Item[];
  /** MQTT's wildcard match. */
  matches(filter: string, topic: string): boolean;
  /** On a platform whose memory cannot always hold a full buffer. The count includes the newcomer. */
  isShortOfMemory?(heldCount: number): boolean;
}

/** @noSelf */
export interface Hold {
  /** Calls `deliver` once the message's causes have been, or never if it is a repeat. */
  take(
    stamp: Stamp,
    topic: string,
    isRetained: boolean,
    ownLives: string,
    deliver: (this: void, missedCause?: boolean) => void,
  ): void;
  /** A cancel that also drops what is held. */
  endWith(cancel: Cancel): Cancel;
}

/**
 * What the order module asks of a platform. It reaches the network through the clock.
 * @noSelf
 */
export interface OrderPort extends Omit<EvictionPort, "firstIdOf">, Pick<Port, "load" | "save"> {
  /**
   * Anything but a JSON object or array comes back as its text. Espruino would read "12 apples" as
   * 12, and Lua cannot index a number.
   */
  fromJson(text: string): unknown;
  /** Whether it has only letters, digits, `_` and `-`. */
  isWord(text: string): boolean;
  /** Up to 8 random digits and small letters. */
  drawLife(): string;
  /** The platform's stamp of the edge whose handler is running, if one is. */
  edgeStamp(): number | undefined;
  /** Where memory is scarce, the handler may then be given `fromJson` of a text in its place. */
  parseEarly(handler: MessageHandler): void;
  /** Calls `fn` at once, or where memory is scarce, when the running handler has ended. */
  whenRoomy(fn: (this: void) => void): void;
  /** These are eviction.ts, options.ts, causal.ts and reports.ts, which a board loads on demand. */
  evict(
    lives: string,
    ownWord: string,
    vector: Vector,
    forgotten: string[],
    ignored: string[],
  ): string;
  checkOptions(
    clock: Pick<ClockLink, "readRawMs">,
    options: unknown,
    known: string,
  ): PublishOptions | undefined;
  holdBack(clock: Pick<ClockLink, "on">, filter: string): Hold;
  keepReport(clock: Pick<ClockLink, "publish">, topic: string, text: string): void;
  warn(text: string): void;
}
