/**
 * The broker keeps a session between connections and boots, so it may bring a *stray*, which no
 * filter wants: the app has not subscribed yet, or the filter is an earlier app's. A stray waits,
 * unacknowledged, until it is clear which.
 */
import type { Port, Timer } from "../port.js";
import { type HandingPort, handOut, type Message, type Subscription, takersOf } from "./handing.js";

const WAIT_MS = 60_000;
/** What holding a message costs beyond its text. */
const OVERHEAD_BYTES = 128;
/** Their number doubles with each level that may be a `+`, so deeper levels are taken as written. */
const WILDCARD_LEVELS_MAX = 4;

/** @noSelf */
export interface StraysPort extends HandingPort, Pick<Port, "setTimer"> {
  sendUnsubscribe(filter: string): void;
  acknowledge(receipt: unknown): void;
  /** Ends the connection once the acknowledgements have gone, unless the clock is closing. */
  reconnect(): void;
  levelsOf(topic: string): string[];
  warn(text: string): void;
}

export interface Stray extends Message {
  /** What `acknowledge` needs. Only a message at QoS 1 has one. */
  receipt?: unknown;
}

export interface Strays {
  port: StraysPort;
  subscriptions: Subscription[];
  topicsMax: number;
  /** Further strays stay with the broker, which sends them again only on a new connection. */
  heldBytesMax: number;
  held: Stray[];
  /** That of the last such stray. */
  unheldTopic?: string;
  /** That of the last stray. It is set while `timer` runs. */
  strayTopic?: string;
  timer: Timer;
}

/** One at QoS 0 is not held, and so never replayed. It only shows that a filter may be stale. */
export function holdStray(state: Strays, stray: Stray): void {
  let bytes = 0;
  for (const each of state.held) bytes += each.text.length + OVERHEAD_BYTES;
  if (stray.receipt !== undefined) {
    if (bytes < state.heldBytesMax) state.held.push(stray);
    else state.unheldTopic = stray.topic;
  }
  if (state.strayTopic === undefined)
    state.port.setTimer(state.timer, () => dropStrays(state), WAIT_MS);
  state.strayTopic = stray.topic;
}

function isSubscribedTo(state: Strays, topic: string): boolean {
  for (const subscription of state.subscriptions) {
    if (state.port.matches(subscription.wanted as string, topic)) return true;
  }
  return false;
}

function fetchUnheld(state: Strays): void {
  if (state.unheldTopic !== undefined) state.port.reconnect();
  state.unheldTopic = undefined;
}

/** For each SUBACK, and before each new message, which must not overtake them. */
export function offerStrays(state: Strays): void {
  const heldCount = state.held.length;
  for (let count = heldCount; count > 0; count--) {
    const stray = state.held.shift() as Stray;
    const takers = takersOf(
      state.port,
      state.subscriptions,
      state.topicsMax,
      stray.topic,
      stray.text,
      stray.isRetained,
    );
    if (takers) {
      handOut(state.port, takers, stray);
      state.port.acknowledge(stray.receipt);
    } else state.held.push(stray);
  }
  if (
    state.unheldTopic !== undefined &&
    (state.held.length < heldCount || isSubscribedTo(state, state.unheldTopic))
  )
    fetchUnheld(state);
}

/** For the end of a connection. The broker sends them again on the next. */
export function forgetStrays(state: Strays): void {
  state.held = [];
  state.strayTopic = undefined;
  state.unheldTopic = undefined;
  state.port.setTimer(state.timer);
}

/** MQTT cannot list a session's filters, so this leaves each one that could have brought the topic. */
function leaveFiltersOf(state: Strays, topic: string): void {
  const levels = state.port.levelsOf(topic);
  let stems = [""];
  for (let depth = 1; depth <= levels.length; depth++) {
    const longer: string[] = [];
    for (const stem of stems) {
      state.port.sendUnsubscribe(`${stem}#`);
      longer.push(stem + levels[depth - 1]);
      if (depth <= WILDCARD_LEVELS_MAX) longer.push(`${stem}+`);
    }
    stems = [];
    for (const filter of longer) {
      if (depth < levels.length) stems.push(`${filter}/`);
      else {
        state.port.sendUnsubscribe(filter);
        state.port.sendUnsubscribe(`${filter}/#`);
      }
    }
  }
}

/**
 * Takes the strays for an earlier app's. The port also calls it as the clock closes, unless the app
 * has subscribed to nothing: it may yet do so at its next wake.
 */
export function dropStrays(state: Strays): void {
  // Each round leaves the filters of one topic, which keeps its burst of packets small.
  let staleTopic = state.strayTopic;
  offerStrays(state);
  for (const stray of state.held) {
    staleTopic = stray.topic;
    state.port.warn(`dropped a message on ${stray.topic}: no subscription`);
    state.port.acknowledge(stray.receipt);
  }
  if (staleTopic !== undefined && !isSubscribedTo(state, staleTopic))
    leaveFiltersOf(state, staleTopic);
  // A broker may send nothing more at QoS 1 while those stay unacknowledged.
  fetchUnheld(state);
  forgetStrays(state);
}
