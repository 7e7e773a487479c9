/**
 * A board's stamps, and its neighbours'. docs/internals/peer-protocol.md has the format.
 *
 * A clock never goes back within a boot, so an old stamp from a living boot is harmless. One from a
 * dead boot may be ahead of everyone. A neighbour's boot therefore counts only once it has echoed
 * this board's own boot id, which no retained or replayed message from an earlier time can do.
 */
import { emit } from "../events.js";
import { NODES_MAX } from "../limits.js";
import { PROTOCOL, type Timer } from "../port.js";
import { FORMAT_FIELD, HELLO_TOPIC, NO_BOOT, PEER_TOPIC, WIRE_FORMAT } from "../wire.js";
import { type Follower, follow, LEAPT, REFUSED, timeAt } from "./follower.js";
import {
  ECHOED_BOOT,
  FIELD_COUNT,
  NO_TIME,
  SENDER_BOOT,
  STAMP_US,
  WANTS_HELLO,
  WANTS_NOTHING,
  WISH,
} from "./wire.js";

/** Over a century of microseconds, and still exact. */
const FIELD_MAX = 4e15;

/** No board's clock has a longer step. */
const TICK_MS_MAX = 1;

/** Before an id, it keeps one such as "constructor" from naming something built in. */
export const KEY_MARK = "/";

export interface Messenger extends Follower {
  id: string;
  prefix: string;
  /** What is sure to have passed on this clock since a stamp was read. */
  creditMs: number;
  /** No earlier than the arrival of the message that is being taken. */
  arrivedRawMs: number;
  /** Each neighbour's living boot, at first `NO_BOOT` if it is listed, and whether its refusal is reported. */
  boots: Record<string, number | undefined>;
  reportedRefusals: Record<string, boolean | undefined>;
  /** For neighbours that are not listed. It is negative once there is known to be none. */
  roomLeft: number;
  /** The last stamp followed from each, so that a replay does not show a dead board alive. */
  lastStampsUs: Record<string, number | undefined>;
  stampTimer: Timer;
  isClosed?: boolean;
}

function send(state: Messenger, topic: string, echoedBoot: number, wish: number): void {
  const stampUs = Math.floor((timeAt(state, state.port.rawMs()) ?? NO_TIME) * 1000);
  state.port.publish(
    state.prefix + topic,
    state.port.encode([WIRE_FORMAT, state.port.bootId, stampUs, echoedBoot, wish, state.id]),
    PROTOCOL,
  );
}

/** Now, and then once a period. */
export function sendStamps(state: Messenger): void {
  // The app may have closed the clock in a handler that has just run.
  if (state.isClosed) return;
  state.port.setTimer(state.stampTimer, () => sendStamps(state), state.periodMs);
  send(state, PEER_TOPIC + state.id, NO_BOOT, WANTS_NOTHING);
}

export function takeMessage(state: Messenger, text: string): void {
  const fields = state.port.decode(text);
  const sender = state.port.senderOf(text);
  const boot = fields[SENDER_BOOT];
  const isOurs = fields.length === FIELD_COUNT && fields[FORMAT_FIELD] === WIRE_FORMAT;
  if (!isOurs || sender === undefined || sender === state.id || boot === NO_BOOT) return;
  for (let index = SENDER_BOOT; index <= WISH; index++) {
    const field = fields[index];
    if (!(field >= 0 && field < FIELD_MAX && field % 1 === 0)) return;
  }
  const isHello = fields[ECHOED_BOOT] !== NO_BOOT;
  if (isHello && fields[ECHOED_BOOT] !== state.port.bootId) return;
  if (isHello && fields[WISH] === WANTS_HELLO)
    send(state, HELLO_TOPIC + sender, boot, WANTS_NOTHING);

  const key = KEY_MARK + sender;
  const known = state.boots[key];
  if (known !== boot) {
    if (known === undefined && state.roomLeft < 0) return;
    if (!isHello) return send(state, HELLO_TOPIC + sender, boot, WANTS_HELLO);
    if (known === undefined && --state.roomLeft < 0) {
      return state.port.warn(`over ${NODES_MAX} neighbours: list some in the settings`);
    }
    state.boots[key] = boot;
    // Only a refused neighbour has an entry, since each costs a board variables.
    if (state.reportedRefusals[key]) state.reportedRefusals[key] = false;
  }
  if (fields[STAMP_US] <= (state.lastStampsUs[key] ?? NO_TIME)) return;

  // The sender's clock has run on while this board read the message.
  const readingMs = (state.port.rawMs() - state.arrivedRawMs) * (1 - 2 * state.tolerance);
  const theirMs = fields[STAMP_US] / 1000 + Math.max(state.creditMs, readingMs - TICK_MS_MAX);
  const outcome = follow(state, theirMs);
  if (state.hasTime && outcome !== REFUSED) state.lastStampsUs[key] = fields[STAMP_US];
  // At once, so that a whole chain of new boards follows while its own time is still young.
  if (outcome === LEAPT) sendStamps(state);
  if (outcome === REFUSED && !state.reportedRefusals[key]) {
    const aheadMs = theirMs - state.port.rawMs() - state.steppedMs;
    state.reportedRefusals[key] = true;
    state.port.warn(`refused ${sender}, ${Math.floor(aheadMs / 1000)} s ahead`);
    emit(state, "refused", { id: sender, aheadMs });
  }
}
