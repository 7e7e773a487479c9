/** Holds one subscription's messages back until their causes have been delivered. */
import { CLOSING, type ClockLink } from "../clock.js";
import { type Counts, countOf, keepLatest } from "./counts.js";
import { NO_STAMP } from "./lamport.js";
import { compareLists, type Ranked, RANKED_COUNT } from "./lists.js";
import type { CausalPort, Hold } from "./port.js";

const WAIT_MS = 2000;
const HELD_MAX = 16;
const SEEN_BYTES_MAX = 2000;

/** Marks a cause as given up: nothing waits for it again, yet it is no repeat if it does come. */
const GIVEN_UP = 0.5;

interface Held {
  /** Its Lamport time and its name. */
  rank: Ranked;
  /** Delivers the message, or returns true if it lacks a cause and may still wait. */
  offer: (this: void, isOverdue: boolean) => true | undefined;
}

/** What one clock's subscriptions share. */
export interface Holder {
  clock: Pick<ClockLink, "on">;
  /** A held message has been acknowledged, so from `close` on nothing waits: a sleep would lose it. */
  isClosing?: boolean;
}

export function createHolder(clock: Holder["clock"]): Holder {
  const holder: Holder = { clock };
  clock.on(CLOSING as "sync", () => {
    holder.isClosing = true;
  });
  return holder;
}

export function holdBack(holder: Holder, filter: string, port: CausalPort): Hold {
  /** By `life:node/topic`, since each life counts from 1. */
  const seen: Counts = {};
  let held: Held[] = [];
  let isCancelled = false;

  // Causes have lower Lamport times than their effects, so one pass in that order is enough.
  const release = (overdueAt: number): void => {
    held = port.filter(
      port.sort(held, (a, b) => compareLists(a.rank, b.rank)),
      (message) => message.offer(message.rank[RANKED_COUNT] <= overdueAt),
    );
  };

  const isHeld = (rank: Ranked): boolean =>
    port.filter(held, (message) => message.rank === rank).length > 0;

  // Apart from `take`, since on Espruino a timer would keep that scope, and the message, to its end.
  const limitWait = (rank: Ranked): void => {
    const stopListening = holder.clock.on(CLOSING as "sync", () => release(NO_STAMP));
    port.later(() => {
      stopListening();
      if (isHeld(rank)) release(rank[RANKED_COUNT]);
    }, WAIT_MS);
  };

  const take: Hold["take"] = (stamp, topic, isRetained, ownLives, deliver) => {
    let missedCause: boolean | undefined;
    const sentAt = stamp.lamport;
    const lives = stamp.lives ?? "";
    const name = `${port.lifeOf(lives, stamp.node)}:${stamp.node}/${topic}`;
    const causes = stamp.causes ?? {};
    const offer = (isOverdue: boolean): true | undefined => {
      for (const cause in causes) {
        const life = port.lifeOf(lives, cause);
        const causeName = `${life}:${cause}`;
        const givenUp = causes[cause] - GIVEN_UP;
        // A node from before lives passes causes on without theirs, and those could never be matched.
        const isNamed = life !== "" || port.lifeOf(ownLives, cause) === "";
        if (countOf(seen, causeName) < givenUp && isNamed && port.matches(`+/${filter}`, cause)) {
          // A retained message has taken the place of the earlier ones on its topic.
          if (!(isRetained && port.matches(`+/${topic}`, cause))) {
            if (!(isOverdue || holder.isClosing)) return true;
            missedCause = true;
          }
          seen[causeName] = givenUp;
        }
      }
      if (countOf(seen, name) < sentAt) {
        seen[name] = sentAt;
        // Apart from this pass, so that a handler that throws loses no other message.
        port.later(() => {
          if (!isCancelled) deliver(missedCause);
        }, 0);
      }
      keepLatest(port, seen, SEEN_BYTES_MAX);
    };
    const rank: Ranked = [sentAt, name];
    held.push({ rank, offer });
    // A full buffer gives up waiting for its earliest message.
    const isFull =
      held.length > HELD_MAX || (port.isShortOfMemory && port.isShortOfMemory(held.length));
    release(isFull ? held[0].rank[RANKED_COUNT] : NO_STAMP);
    if (isHeld(rank)) limitWait(rank);
  };
  return {
    take,
    endWith: (cancel) => () => {
      isCancelled = true;
      cancel();
    },
  };
}
