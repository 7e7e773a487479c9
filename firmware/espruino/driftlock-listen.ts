/** The part `driftlock-listen`: `subscribe` and its cancel. It keeps nothing, and goes after each call. */
import type { MessageHandler } from "../core/api.js";
import type { Subscription } from "../core/inbox/handing.js";
import { addSubscription, cancelSubscription, type Subscriber } from "../core/inbox/subscribing.js";
import { warn } from "./library.js";
import { isFilter, UNSUBSCRIBE, unsubscribeFields } from "./mqtt-packets.js";
import type { Client, Part } from "./parts.js";

let client: Client & Subscriber;

function sendUnsubscribe(filter: string): void {
  if (filter !== client.clockTopic) client.send(UNSUBSCRIBE, unsubscribeFields(filter));
}

function subscribe(
  filter: string,
  fn: MessageHandler,
  identity?: unknown,
  listener?: object,
): Subscription {
  if (typeof filter !== "string" || !isFilter(filter)) throw `driftlock: bad filter ${filter}`;
  if (typeof fn !== "function") throw "driftlock: bad handler";
  if (typeof (identity ?? fn) !== "function") throw "driftlock: subscribe has no options";
  // Topics arrive as bytes, and some builds hold a filter as Unicode. A copy takes a further variable.
  const bytes = E.toString([filter]);
  return addSubscription(
    client,
    bytes.length === filter.length ? filter : bytes,
    fn,
    identity,
    listener,
  );
}

function cancel(subscription: Subscription): void {
  cancelSubscription(client, subscription);
}

function takeRefusal(packetId: string): void {
  const lowByte = packetId.charCodeAt(1);
  let filter = lowByte === 0 ? client.clockTopic : undefined;
  for (const each of client.subscriptions) {
    if ((each.requestId as number) % 256 === lowByte) filter = each.wanted;
  }
  if (!filter) return;
  warn(`subscription refused: ${filter}`);
  client.report("denied", filter);
}

exports.attach = (lent: Client): Part => {
  client = Object.assign(lent, { sendUnsubscribe });
  return { serve: subscribe, cancel, takeRefusal };
};
