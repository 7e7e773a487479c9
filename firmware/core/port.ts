/** Everything that the core asks of a platform. */

/** Holds at most one pending call. */
export interface Timer {
  handle?: unknown;
}

export type MessageHandler = (this: void, text: string, topic: string) => void;

/** @noSelf */
export interface Port {
  /** A random number, 1 to 2^31, that names this boot. It is set before the first connection. */
  bootId: number;
  /** The oscillator's count, now or at one of the platform's own stamps. It never goes back. */
  rawMs(stamp?: number): number;
  /** Replaces the timer's pending call. Without `fn`, it only cancels. */
  setTimer(timer: Timer, fn?: (this: void) => void, delayRawMs?: number): void;
  /** Calls the app. What it throws is reported, and does not reach the core. */
  callApp<A, B>(fn: (this: void, a: A, b: B) => void, a?: A, b?: B): void;
  /**
   * Returns a raw time no later than the message's departure, or nothing if it cannot be sent.
   * A protocol message is refused only when there is no connection, never for a backlog.
   */
  publish(topic: string, text: string, isProtocol?: boolean): number | undefined;
  subscribe(filter: string, fn: MessageHandler): void;
  /** Sends what waits, disconnects for good, then calls `fn`. */
  close(fn?: (this: void) => void): void;
  load(name: string): string | undefined;
  /** Throws when the store is full. */
  save(name: string, text: string): void;
  /** Joins whole numbers and words with commas. */
  encode(fields: (number | string)[]): string;
  /** Splits at commas. A field that is no number becomes NaN or 0, or leaves no fields at all. */
  decode(text: string): number[];
}
