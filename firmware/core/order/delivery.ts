/** One subscription: each message is checked, counted as a receipt, and handed to the app. */
import type { Cancel, MessageHandler } from "../api.js";
import type { Envelope, Stamp, StampedHandler, SubscribeOptions } from "../order-api.js";
import type { Hold } from "./port.js";
import { accepts, type Receiver, receive } from "./receiving.js";

export function subscribeStamped(
  state: Receiver,
  filter: string,
  fn: StampedHandler,
  options?: SubscribeOptions,
): Cancel {
  if (options) state.port.checkOptions(state.clock, options, " causal,");
  const hold = (options && options.causal && state.port.holdBack(state.clock, filter)) as
    | Hold
    | undefined;
  const handler: MessageHandler = (text, topic, isRetained) => {
    const parsed = (typeof text === "string" ? state.port.fromJson(text) : text) as Envelope;
    const stamp = parsed.stamp;
    const isSound = stamp && accepts(state, stamp);
    const deliver = (missedCause?: boolean): void => {
      let receipt: Stamp | undefined;
      try {
        if (isSound) receipt = receive(state, stamp as Stamp, topic);
      } finally {
        // A full store costs the stamp, and not the data. Anything but an envelope is the data.
        let data: unknown = parsed;
        if (receipt) data = parsed.data;
        else if (stamp) data = parsed.data ?? parsed;
        fn(data, receipt && stamp, topic, missedCause, isRetained, receipt);
      }
    };
    if (hold && isSound) hold.take(stamp as Stamp, topic, isRetained, state.lives, deliver);
    else deliver();
  };
  state.port.parseEarly(handler);
  // A variable for the cancel would keep it, and its scope, as long as the handler.
  return hold
    ? hold.endWith(state.clock.subscribe(filter, handler, fn))
    : state.clock.subscribe(filter, handler, fn);
}
