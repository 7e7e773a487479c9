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

/** @noSelf */
export interface HandingPort {
  callApp(fn: MessageHandler, text: string, topic: string, isRetained: boolean): void;
  matches(filter: string, topic: string): boolean;
  /** A whole number of 31 bits or more. */
  digest(text: string): number;
  countKeys(record: object): number;
  copyOf(subscriptions: Subscription[]): Subscription[];
}

/**
 * Says whether any wanted it. Acknowledge it only afterwards, so that a board that dies first gets it
 * again. A handler remembers `topicsMax` topics, and a further one comes again at each connection.
 */
export function handOut(
  port: HandingPort,
  subscriptions: Subscription[],
  topicsMax: number,
  topic: string,
  text: string,
  isRetained: boolean,
): boolean {
  let isWanted = false;
  // A handler may subscribe or cancel.
  for (const subscription of port.copyOf(subscriptions)) {
    if (subscription.wanted !== undefined && port.matches(subscription.wanted, topic)) {
      const seen = subscription.seen;
      let isNew = true;
      isWanted = true;
      if (seen) {
        const key = port.digest(topic);
        const last = seen[key];
        // Live topics leave half of the room to retained ones.
        if (last !== undefined || port.countKeys(seen) * (isRetained ? 1 : 2) < topicsMax) {
          seen[key] = port.digest(text);
          isNew = !isRetained || last !== seen[key];
        }
      }
      if (isNew) port.callApp(subscription.fn, text, topic, isRetained);
    }
  }
  return isWanted;
}
