/** One subscription's deliveries: at once, or held until their causes have been delivered. */
import type { Envelope, Stamp, StampedHandler, SubscribeOptions } from "../order-api.js";
import { type Counts, countOf, keepLatest } from "./counts.js";
import { accepts, type Receiver, receive } from "./receiving.js";

const WAIT_MS = 2000;
const HELD_MAX = 16;
const SEEN_BYTES_MAX = 2000;

/** Marks a cause as given up: nothing waits for it again, yet it is no repeat if it does come. */
const GIVEN_UP = 0.5;

interface Held {
  sentAt: number;
  /** Delivers the message, unless it lacks a cause and may still wait. */
  offer: (this: void, isOverdue: boolean) => void;
}

export function subscribeStamped(
  state: Receiver,
  filter: string,
  fn: StampedHandler,
  options?: SubscribeOptions,
): void {
  const seen: Counts = {};
  let held: Held[] = [];

  // Causes have lower Lamport times than their effects, so one pass in that order is enough.
  const release = (overdueAt: number): void => {
    const waiting = state.port.sort(held, (a, b) => a.sentAt - b.sentAt);
    held = [];
    for (const message of waiting) message.offer(message.sentAt <= overdueAt);
  };

  state.clock.subscribe(filter, (text, topic) => {
    const parsed = state.port.fromJson(text) as Envelope;
    const stamp = (parsed && parsed.stamp) as Stamp;
    // Anything but an envelope is the data itself.
    if (!(stamp && accepts(state, stamp)))
      return fn(stamp ? parsed.data : parsed, undefined, topic);
    const sentAt = stamp.lamport;
    const name = `${stamp.node}/${topic}`;
    const causes = stamp.causes ?? {};
    let missedCause: boolean | undefined;
    const deliver = (): void => {
      receive(state, stamp, topic);
      fn(parsed.data, stamp, topic, missedCause);
    };
    if (!(options && options.causal)) return deliver();
    const offer = (isOverdue: boolean): void => {
      for (const cause in causes) {
        const givenUp = causes[cause] - GIVEN_UP;
        if (countOf(seen, cause) < givenUp && state.port.matches(`+/${filter}`, cause)) {
          if (!isOverdue) return void held.push({ sentAt, offer });
          seen[cause] = givenUp;
          missedCause = true;
        }
      }
      if (countOf(seen, name) >= sentAt) return;
      seen[name] = sentAt;
      keepLatest(state.port, seen, SEEN_BYTES_MAX);
      // Apart from this pass, so that a handler that throws loses no other message.
      state.port.later(deliver, 0);
    };
    release(held.push({ sentAt, offer }) > HELD_MAX ? held[0].sentAt : 0);
    if (held.length > 0) state.port.later(() => release(sentAt), WAIT_MS);
  });
}
