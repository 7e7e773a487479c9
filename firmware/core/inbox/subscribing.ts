/** Adds and cancels the app's subscriptions. The port sends the whole list again at each connection. */
import type { MessageHandler } from "../api.js";
import type { Subscription } from "./handing.js";

/** @noSelf */
export interface Subscriber {
  /** The protocol's too. It is changed in place. */
  subscriptions: Subscription[];
  connectionCount: number;
  /** These two do nothing when offline. The app's filters are at QoS 1. */
  sendSubscribe(subscription: Subscription): void;
  sendUnsubscribe(filter: string): void;
}

export function cancelSubscription(subscriber: Subscriber, cancelled: Subscription): void {
  const subscriptions = subscriber.subscriptions;
  const filter = cancelled.wanted;
  let isStillWanted = false;
  cancelled.wanted = undefined;
  for (let count = subscriptions.length; count > 0; count--) {
    const each = subscriptions.shift() as Subscription;
    if (each !== cancelled) subscriptions.push(each);
    if (each.wanted === filter) isStillWanted = true;
  }
  if (filter !== undefined && !isStillWanted) subscriber.sendUnsubscribe(filter);
}

/**
 * Other clients teach subscribing in the `connect` handler, often with a new closure each time. So
 * what a listener subscribes takes the place of what it gave for that filter in an earlier connection.
 */
export function addSubscription(
  subscriber: Subscriber,
  filter: string,
  fn: MessageHandler,
  identity?: unknown,
  listener?: object,
): Subscription {
  let same: Subscription | undefined;
  let earlier: Subscription | undefined;
  let seen: Subscription["seen"] = {};
  for (const each of subscriber.subscriptions) {
    const hasHandler = each.seen !== undefined && (each.identity ?? each.fn) === (identity ?? fn);
    const isEarlier = each.madeDuring !== subscriber.connectionCount;
    if (hasHandler) seen = each.seen;
    if (each.wanted === filter && hasHandler) same = each;
    if (each.wanted === filter && listener && each.madeBy === listener && isEarlier) earlier = each;
  }
  const subscription = same ?? { wanted: filter, fn, seen: earlier ? earlier.seen : seen };
  if (identity !== undefined) subscription.identity = identity;
  if (listener) {
    subscription.madeBy = listener;
    subscription.madeDuring = subscriber.connectionCount;
  }
  if (!same) {
    subscriber.subscriptions.push(subscription);
    if (earlier) cancelSubscription(subscriber, earlier);
    subscriber.sendSubscribe(subscription);
  }
  return subscription;
}
