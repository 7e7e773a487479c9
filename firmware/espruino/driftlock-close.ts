/**
 * The part `driftlock-close`: waits for what is on its way, then ends the connection for good.
 *
 * A broker answers a ping after all that it can send at once. It may hold more back until those are
 * acknowledged, so an app that subscribes leaves only after a ping that no command came before.
 */
import { DISCONNECT, PINGREQ, PINGRESP, PUBLISH, SUBACK, TYPE_BITS } from "./mqtt-packets.js";
import { ASK_BUSY, type Client, DROPPED, ENDED, FOR_GOOD, type Part } from "./parts.js";

const WAIT_MS_MAX = 10_000;

const callbacks: (() => void)[] = [];
const deadline = {};
const nextLook = {};
let client: Client;
let mayHaveMore = true;
let isPinging: boolean;
let hasLeft: boolean;
let hasEnded: boolean;

function tellParts(event: number): boolean {
  return Object.keys(client.parts).filter((name) => client.parts[name].take(event)).length > 0;
}

function end(): void {
  if (!hasEnded) {
    hasLeft = hasEnded = true;
    client.setTimer(deadline);
    client.drop(FOR_GOOD);
    tellParts(ENDED);
  }
  // Later, so that the socket is gone before the board sleeps, and after the messages' callbacks.
  while (callbacks.length) setTimeout(callbacks.shift() as () => void, 0);
}

function leaveIfIdle(): void {
  if (hasLeft || isPinging) return;
  const isBusy = tellParts(ASK_BUSY);
  isPinging =
    mayHaveMore && client.subscriptions.some((each) => each.seen) && !!client.send(PINGREQ, []);
  mayHaveMore = false;
  if (isBusy || isPinging) return;
  hasLeft = true;
  // The broker closes the socket once it has read everything, which proves the flush.
  if (!client.send(DISCONNECT, [])) end();
}

/** Two turns later, so that the packet has been handled, and a callback that it brings has run. */
function lookLater(): void {
  client.setTimer(nextLook, () => client.setTimer(nextLook, leaveIfIdle, 0), 0);
}

function take(header: number): void {
  if (header === ASK_BUSY || hasEnded) return;
  if (header === PINGRESP || header === DROPPED) isPinging = false;
  // A plain PUBLISH is neither retained nor kept, so a stream of those cannot hold the board.
  const isCommand = (header & TYPE_BITS) === PUBLISH && header !== PUBLISH;
  if (isCommand || header === SUBACK || header === DROPPED) mayHaveMore = true;
  if (hasLeft && header === DROPPED) end();
  else if (header !== PUBLISH) lookLater();
}

function close(fn?: () => void): void {
  if (fn) callbacks.push(fn);
  if (hasEnded) end();
  else lookLater();
}

exports.attach = (lent: Client): Part => {
  client = lent;
  client.setTimer(deadline, end, WAIT_MS_MAX);
  return { serve: close, take } as Part;
};
