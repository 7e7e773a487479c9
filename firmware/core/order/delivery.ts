/** One subscription: each message is checked, counted as a receipt, and handed to the app. */
import type { Cancel } from "../api.js";
import type { Envelope, Stamp, StampedHandler, SubscribeOptions } from "../order-api.js";
import { accepts, type Receiver, receive } from "./receiving.js";

export function subscribeStamped(
  state: Receiver,
  filter: string,
  fn: StampedHandler,
  options?: SubscribeOptions,
): Cancel {
  if (options) state.port.checkOptions(state.clock, options, " causal,");
  let isCancelled: boolean | undefined;
  const hold = options && options.causal && state.port.holdBack(filter);
  const cancel = state.clock.subscribe(
    filter,
    (text, topic, isRetained) => {
      const parsed = state.port.fromJson(text) as Envelope;
      const isSound = parsed.stamp && accepts(state, parsed.stamp);
      const deliver = (missedCause?: boolean): void => {
        // A message may be held until after the cancel.
        if (isCancelled) return;
        let taken: Stamp | undefined;
        try {
          if (isSound) {
            receive(state, parsed.stamp as Stamp, topic);
            taken = parsed.stamp;
          }
        } finally {
          // A full store costs the stamp, and not the data. Anything but an envelope is the data.
          let data: unknown = parsed;
          if (taken) data = parsed.data;
          else if (parsed.stamp) data = parsed.data ?? parsed;
          fn(data, taken, topic, missedCause, isRetained);
        }
      };
      if (hold && isSound) hold(parsed.stamp as Stamp, topic, isRetained, state.lives, deliver);
      else deliver();
    },
    fn,
  );
  return () => {
    isCancelled = true;
    cancel();
  };
}
