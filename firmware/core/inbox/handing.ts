/**
 * Gives a message to the subscriptions that want it.
 *
 * A broker sends its retained messages again at every SUBSCRIBE, so each handler remembers a digest
 * of the last text that it got on each topic. Live texts count too, since a message that is being
 * retained reaches those who are connected as a live one.
 */
import type { MessageHandler } from "../api.js";

export interface Subscription {
  /** Its filter, until it is cancelled. */
  wanted?: string;
  fn: MessageHandler;
  /**
   * The digest of a topic gives that of its last text. One handler's filters share it. A protocol
   * subscription has none, and gets each message as it comes.
   */
  seen?: Record<number, number | undefined>;
  /** What stands for `fn` when pairs are compared. */
  identity?: unknown;
  /** The listener that made it, and during which connection. */
  madeBy?: object;
  madeDuring?: number;
}

export interface Message {
  topic: string;
  text: string;
  isRetained: boolean;
}

/** @noSelf */
export interface HandingPort {
  callApp(fn: MessageHandler, text: string, topic: string, isRetained: boolean): void;
  matches(filter: string, topic: string): boolean;
  /** A whole number of 31 bits or more. */
  digest(text: string): number;
  countKeys(record: object): number;
}

/**
 * Those that are to get the message, or nothing if none wants it. A handler remembers `topicsMax`
 * topics, and a further one comes again at each connection.
 */
export function takersOf(
  port: HandingPort,
  subscriptions: Subscription[],
  topicsMax: number,
  topic: string,
  text: string,
  isRetained: boolean,
): Subscription[] | undefined {
  let takers: Subscription[] | undefined;
  for (const subscription of subscriptions) {
    if (port.matches(subscription.wanted as string, topic)) {
      const seen = subscription.seen;
      let isNew = true;
      takers = takers ?? [];
      if (seen) {
        const key = port.digest(topic);
        const last = seen[key];
        // Live topics leave half of the room to retained ones.
        if (last !== undefined || port.countKeys(seen) * (isRetained ? 1 : 2) < topicsMax) {
          seen[key] = port.digest(text);
          isNew = !isRetained || last !== seen[key];
        }
      }
      if (isNew) takers.push(subscription);
    }
  }
  return takers;
}

/** Acknowledge the message only afterwards, so that a board that dies first gets it again. */
export function handOut(port: HandingPort, takers: Subscription[], message: Message): void {
  for (const taker of takers) {
    // An earlier handler may have cancelled it.
    if (taker.wanted !== undefined)
      port.callApp(taker.fn, message.text, message.topic, message.isRetained);
  }
}
