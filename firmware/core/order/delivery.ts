/** One subscription's deliveries: at once, or held until their causes have been delivered. */
import type { Envelope, Stamp, StampedHandler, SubscribeOptions } from "../order-api.js";
import { type Counts, countOf, keepLatest } from "./counts.js";
import { NO_STAMP } from "./lamport.js";
import { compareLists, type Ranked, RANKED_COUNT } from "./lists.js";
import { accepts, type Receiver, receive } from "./receiving.js";

const WAIT_MS = 2000;
const HELD_MAX = 16;
const SEEN_BYTES_MAX = 2000;

/** Marks a cause as given up: nothing waits for it again, yet it is no repeat if it does come. */
const GIVEN_UP = 0.5;

interface Held {
  /** Its Lamport time and its `node/topic`. */
  rank: Ranked;
  /** Delivers the message, or returns true if it lacks a cause and may still wait. */
  offer: (this: void, isOverdue: boolean) => true | undefined;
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
    held = state.port.filter(
      state.port.sort(held, (a, b) => compareLists(a.rank, b.rank)),
      (message) => message.offer(message.rank[RANKED_COUNT] <= overdueAt),
    );
  };

  state.clock.subscribe(filter, (text, topic) => {
    const parsed = state.port.fromJson(text) as Envelope;
    let stamp = parsed.stamp;
    let missedCause: boolean | undefined;
    const check = (): Stamp | undefined => {
      if (!(stamp && accepts(state, stamp))) stamp = undefined;
      return stamp;
    };
    const deliver = (): void => {
      let taken: Stamp | undefined;
      // A held stamp is checked again, since others may have filled the vector meanwhile.
      try {
        if (check()) {
          receive(state, stamp as Stamp, topic);
          taken = stamp;
        }
      } finally {
        // A full store costs the stamp, and not the data. Anything but an envelope is the data.
        let data: unknown = parsed;
        if (taken) data = parsed.data;
        else if (parsed.stamp) data = parsed.data ?? parsed;
        fn(data, taken, topic, missedCause);
      }
    };
    if (!(options && options.causal && check())) return deliver();

    let isHeld = true;
    const sentAt = (stamp as Stamp).lamport;
    const name = `${(stamp as Stamp).node}/${topic}`;
    const causes = (stamp as Stamp).causes ?? {};
    const offer = (isOverdue: boolean): true | undefined => {
      for (const cause in causes) {
        const givenUp = causes[cause] - GIVEN_UP;
        if (countOf(seen, cause) < givenUp && state.port.matches(`+/${filter}`, cause)) {
          if (!isOverdue) return true;
          seen[cause] = givenUp;
          missedCause = true;
        }
      }
      if (countOf(seen, name) < sentAt) {
        seen[name] = sentAt;
        // Apart from this pass, so that a handler that throws loses no other message.
        state.port.later(deliver, 0);
      }
      keepLatest(state.port, seen, SEEN_BYTES_MAX);
      isHeld = false;
    };
    held.push({ rank: [sentAt, name], offer });
    // A full buffer gives up waiting for its earliest message.
    release(held.length > HELD_MAX ? held[0].rank[RANKED_COUNT] : NO_STAMP);
    if (isHeld) state.port.later(() => release(isHeld ? sentAt : NO_STAMP), WAIT_MS);
  });
}
