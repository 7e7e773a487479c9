/**
 * The app's `outbox`. One message is under way at a time, so the order holds whatever the connection
 * does, a reboot repeats one message at most, and a backlog takes no memory.
 *
 * A sync reply that arrives while a message is being handled is stamped late. The prober asks again at
 * once when the app has just published, so the outbox keeps still from each request on, and that second
 * exchange has the board and the connection to itself.
 */
import { CLOSING, type ClockLink } from "../clock.js";
import type { Outbox } from "../outbox-api.js";
import { ASKING } from "../prober.js";
import type { OutboxPort } from "./port.js";
import { append, peek, recover, type Segments } from "./segments.js";

/** Longer than two exchanges take a slow board. */
const STILL_MS = 500;
/** Between two pauses, so that a clock that asks often cannot stop the outbox. */
const BUSY_MS_MIN = 50;
/** The clock has no room for the message, because of the app's own. */
const RETRY_MS = 1000;
/** A broker refuses a message by hanging up. With no rest between tries, it would cut the board off. */
const REST_MS = 30_000;

export interface OutboxState extends Segments {
  clock: ClockLink;
  api: { -readonly [Key in keyof Outbox]: Outbox[Key] };
  isUnderWay?: boolean;
  isClosing?: boolean;
  stillUntilRawMs: number;
  /** Made once, since a closure made for each message would keep a copy of it. */
  drain(this: void): void;
}

function drain(state: OutboxState): void {
  if (state.isUnderWay) return;
  const stillMs = state.stillUntilRawMs - state.clock.readRawMs();
  if (stillMs > 0 && !state.isClosing) return state.port.later(state.drain, stillMs);
  const message = peek(state);
  if (message !== undefined) {
    state.isUnderWay = state.port.publish(message);
    if (!(state.isUnderWay || state.isClosing)) state.port.later(state.drain, RETRY_MS);
    return;
  }
  const api = state.api;
  if (api.waiting > 0) {
    state.port.warn(`the outbox lost ${api.waiting} to damaged flash`);
    api.refused += api.waiting;
  }
  api.waiting = 0;
  if (!state.isClosing) state.port.tidy();
}

/** Lets the next message go. */
export function resume(state: OutboxState): void {
  state.isUnderWay = false;
  // `close` waits only for what it has been given by the time that this returns.
  if (state.isClosing) state.drain();
  else state.port.later(state.drain, 0);
}

/** The broker has the message that was under way. */
export function takeAnswer(state: OutboxState): void {
  // Should this fail, the next boot repeats the message.
  state.port.mark(state.head, state.endAt - 1);
  state.headAt = state.endAt;
  state.api.waiting--;
}

/** The message stays, since a broker whose disk is full or whose ACL is stale would refuse them all. */
export function takeRefusal(state: OutboxState): void {
  state.port.warn("the outbox waits: the broker hangs up");
  state.stillUntilRawMs = state.clock.readRawMs() + REST_MS;
}

/** For a message that this node can no longer send to any broker. */
export function giveUp(state: OutboxState, cause: string): void {
  state.api.refused++;
  state.port.warn(`the outbox gave up: ${cause}`);
  takeAnswer(state);
}

export function keepStill(state: OutboxState): void {
  const rawMs = state.clock.readRawMs();
  if (rawMs > state.stillUntilRawMs + BUSY_MS_MIN) state.stillUntilRawMs = rawMs + STILL_MS;
}

export function takeClosing(state: OutboxState): void {
  if (state.isClosing) return;
  state.isClosing = true;
  state.drain();
}

function send(state: OutboxState, topic: string, data: unknown, options: unknown): boolean {
  if (options !== undefined) throw "driftlock: outbox.send takes no options";
  const message = state.port.pack(topic, data);
  // The gateway would never take it, and the others would wait behind it.
  for (const root of [state.clock.prefix, "$SYS"]) {
    if (`${topic}/`.indexOf(`${root}/`) === 0) {
      state.port.warn(`reserved topic ${topic}`);
      return false;
    }
  }
  const api = state.api;
  if (!append(state, message)) {
    if (api.refused === 0) state.port.warn("the outbox is full");
    api.refused++;
    return false;
  }
  api.waiting++;
  if (api.waiting === 1) state.port.later(state.drain, 0);
  return true;
}

/** `startOutbox` must come before any other use. */
export function createOutbox(port: OutboxPort): OutboxState {
  const state = {
    port,
    segmentCount: 0,
    head: 0,
    headAt: 0,
    tail: 0,
    stillUntilRawMs: -BUSY_MS_MIN,
  } as OutboxState;
  state.drain = () => drain(state);
  state.api = {
    send: (topic, data, options?: unknown) => send(state, topic, data, options),
    waiting: 0,
    refused: 0,
  };
  return state;
}

export function startOutbox(state: OutboxState): void {
  state.api.waiting = recover(state);
  state.drain();
}

/** For a port that goes through `clock.publish`, and so hears nothing of the connection itself. */
export function followClock(state: OutboxState): void {
  state.clock.on(ASKING as "sync", () => keepStill(state));
  state.clock.on(CLOSING as "sync", () => takeClosing(state));
}
