/** The part `driftlock-strays`, for a message that no filter wants. */
import {
  dropStrays,
  forgetStrays,
  holdStray,
  offerStrays,
  type Stray,
  type Strays,
  type StraysPort,
} from "../core/inbox/strays.js";
import { BYTES_PER_TOPIC, countKeys, digest } from "./handing-port.js";
import { warn } from "./library.js";
import {
  matches,
  PUBACK,
  PUBLISH,
  QOS_BITS,
  RETAIN,
  SUBACK,
  TYPE_BITS,
  UNSUBSCRIBE,
  unsubscribeFields,
} from "./mqtt-packets.js";
import { ASK_BUSY, type Client, DROPPED, type Part, type Send } from "./parts.js";
import { callApp, setTimer } from "./scheduling.js";

let send: Send;
let drop: Client["drop"];
let isClosing: boolean;

function sendUnsubscribe(filter: string): unknown {
  return send(UNSUBSCRIBE, unsubscribeFields(filter));
}

function acknowledge(packetId: unknown): unknown {
  return send(PUBACK, [packetId as string]);
}

/** Later, since a packet is being handled. */
function reconnect(): unknown {
  return setTimeout(() => isClosing || drop("more commands wait"), 0);
}

function levelsOf(topic: string): string[] {
  return topic.split("/");
}

const port: StraysPort = {
  callApp,
  setTimer,
  matches,
  digest,
  countKeys,
  sendUnsubscribe,
  acknowledge,
  reconnect,
  levelsOf,
  warn,
};
const state = { port, held: [] as Stray[], timer: {} } as Strays;

function hold(header: number, packetId: string, topic: string, text: string): void {
  const receipt = header & QOS_BITS ? packetId : undefined;
  holdStray(state, { topic, text, isRetained: !!(header & RETAIN), receipt });
}

function take(header: number): void {
  if (header === SUBACK || (header & TYPE_BITS) === PUBLISH) offerStrays(state);
  if (header === DROPPED) forgetStrays(state);
  if (header === ASK_BUSY) {
    isClosing = true;
    if (state.subscriptions.some((each) => each.seen)) dropStrays(state);
  }
}

exports.attach = (client: Client): Part => {
  send = client.send;
  drop = client.drop;
  state.subscriptions = client.subscriptions;
  state.heldBytesMax = client.bytesMax;
  state.topicsMax = state.heldBytesMax / BYTES_PER_TOPIC;
  return { serve: hold, take } as Part;
};
