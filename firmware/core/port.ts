/** Everything that the core asks of a platform. */
import type { Cancel, MessageHandler, Payload, Published, PublishOptions } from "./api.js";

/** Holds at most one pending call. */
export interface Timer {
  handle?: unknown;
}

/**
 * In place of the options, it marks a message or a subscription as driftlock's own. Those are at
 * QoS 0, so they are never queued or replayed.
 */
export const PROTOCOL = "p";
export type Protocol = typeof PROTOCOL;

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
   * Returns a raw time no later than the message's departure, or nothing if it is not taken.
   * A protocol message is refused only when there is no connection, never for a backlog.
   */
  publish(
    topic: string,
    data: Payload,
    options?: PublishOptions | Protocol,
    fn?: Published,
  ): number | undefined;
  /**
   * A subscription with the mark `PROTOCOL` lasts for good, has no cancel, and has no wildcard but a
   * last `+`. A mark that is a function stands for `fn` when pairs are compared. `listener` is the
   * one that is running, if any. inbox.ts has the rules.
   */
  subscribe(
    filter: string,
    fn: MessageHandler,
    mark?: Protocol | object,
    listener?: object,
  ): Cancel | undefined;
  /** Waits up to 10 s for what is on its way, disconnects for good, then calls `fn`. */
  close(fn?: (this: void) => void): void;
  load(name: string): string | undefined;
  /** Throws when the store is full. */
  save(name: string, text: string): void;
  /** Joins whole numbers and words with commas. */
  encode(fields: (number | string)[]): string;
  /** Splits at commas. A field that is no number becomes NaN or 0, or leaves no fields at all. */
  decode(text: string): number[];
}
