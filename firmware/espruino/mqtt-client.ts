/**
 * One MQTT connection, kept up for good. One timer serves each deadline in turn. It carries the
 * protocol and plain text, and leaves the rest to the parts of parts.ts.
 */
import type { Cancel, MessageHandler, Payload } from "../core/api.js";
import { emit } from "../core/events.js";
import { takersOf } from "../core/inbox/handing.js";
import { PROTOCOL, type Timer } from "../core/port.js";
import { DESK_TOPIC, NO_BOOT } from "../core/wire.js";
import { BYTES_PER_TOPIC, type ParsingHandler, port } from "./handing-port.js";
import {
  SUBSCRIBE_IDS_HIGH_BYTE,
  CONNACK,
  CONNECT,
  DIGIT_BITS,
  DIGIT_WIDTH,
  DISCONNECT,
  field,
  isTopic,
  LENGTH_BYTES_MAX,
  MORE_DIGITS,
  PINGREQ,
  PUBLISH,
  QOS_BITS,
  PUBACK,
  RETAIN,
  SUBSCRIBE,
  TYPE_BITS,
} from "./mqtt-packets.js";
import {
  type Client,
  CLOSE_PART,
  DROPPED,
  FOR_GOOD,
  HUNG_UP,
  LISTEN_PART,
  type Part,
  type Requested,
  SEND_PART,
  STRAYS_PART,
} from "./parts.js";
import { rawMs } from "./raw-clock.js";
import { running } from "./running.js";
import { callApp, setTimer } from "./scheduling.js";

/** Longer than the gap between sync requests, so a synced board never needs a ping. */
const PING_AFTER_MS = 22_000;
const ANSWER_TIMEOUT_MS = 10_000;
/** The Espruino WiFi's own limit. An ESP8266 may never answer when the access point is away. */
const JOIN_TIMEOUT_MS = 20_000;
const BACK_OFF_MS_MIN = 1000;
const BACK_OFF_MS_MAX = 8000;

/** A topic's length and a packet's id each take a word. */
const WORD_BYTES = 2;

const timer: Timer = {};
const subscriptions: Requested[] = [];
const parts: Client["parts"] = {};
let socket: Socket | undefined;
let isOnline: boolean;
let isClosing: boolean;
let isClosed: boolean;
let backOffMs = BACK_OFF_MS_MIN;
let connectionCount = 0;
let subscribeCount = 0;
let hasSent: boolean;
let unsentBytes: number;
/** The packet that is coming in. Its text is gathered apart from its head, so that it is never copied. */
let head: string;
let text: string | undefined;
let missingBytes: number;

/**
 * Below 2^31. Espruino's own generators give the same numbers on every boot of some boards.
 * @build cold
 */
function random(): number {
  return E.CRC32(running.state.id + getTime() + E.hwRand()) >>> 1;
}

function send(header: number, fields: Bytes[], data?: string): number | undefined {
  if (
    !(isOnline || header === CONNECT) ||
    (data !== undefined && unsentBytes + data.length > running.packetBytesMax)
  )
    return;
  try {
    unsentBytes += running.port.writePacket(socket as Socket, header, fields, data ?? "");
    hasSent = true;
    if (header === DISCONNECT) isOnline = false;
    // An acknowledgement or a resend can hold up a sync request, as the app's own messages can.
    if (header > PUBLISH && header <= PUBACK) running.port.takeSent(running.state);
    // A write leaves only after the running handler returns, so a stamp taken now is in time.
    return rawMs();
  } catch {
    // The socket has closed, and its event is on the way.
  }
}

export function usePart(name: string): Required<Part> {
  const module = `driftlock-${name}` as "driftlock-send";
  let part: Part = parts[name];
  if (!part) {
    part = require(module).attach({
      send,
      sendSubscribe,
      drop,
      setTimer,
      parts,
      report: (event, value) => emit(running.state, event, value),
      clockTopic: running.port.inboxTopic(running.state),
      subscriptions,
      connectionCount,
      bytesMax: running.packetBytesMax,
    });
    Modules.removeCached(module);
    if (part.take) parts[name] = part as Required<Part>;
  }
  return part as Required<Part>;
}

/**
 * Without a cause, a deadline has passed.
 * @build cold
 */
function drop(cause = "no answer"): void {
  const wasOnline = isOnline;
  if (socket) {
    socket.removeAllListeners();
    socket.end();
  }
  socket = undefined;
  isOnline = false;
  // A whole message stays, since its handlers may be running.
  if (missingBytes) text = "";
  isClosed = isClosed || cause === FOR_GOOD;
  setTimer(timer, isClosed ? undefined : open, backOffMs / 2 + (random() % backOffMs));
  backOffMs = Math.min(2 * backOffMs, BACK_OFF_MS_MAX);
  for (const name in parts) parts[name].take(DROPPED, wasOnline ? cause : undefined);
  if (isClosing) return;
  if (wasOnline) running.port.takeDisconnected(running.state, cause);
  // A board that has never got through most likely has wrong settings, and someone watching.
  else if (!running.port.hasConnected(running.state)) console.log(`driftlock: ${cause}`);
}

/**
 * The protocol's filters are at QoS 0, so the broker keeps nothing for them.
 * @build cold
 */
function sendSubscribe(subscription: Requested): void {
  subscription.requestId = subscribeCount++;
  send(SUBSCRIBE, [
    SUBSCRIBE_IDS_HIGH_BYTE,
    subscription.requestId,
    field(subscription.wanted as string),
    subscription.seen ? 1 : 0,
    subscription.furtherFilters ?? [],
  ]);
}

function takeLoginAnswer(code: number): void {
  if (code) drop(`login refused: ${code}`);
  else {
    // Or the socket would keep `logIn`.
    (socket as Socket).removeAllListeners("connect");
    isOnline = true;
    backOffMs = BACK_OFF_MS_MIN;
    connectionCount++;
    subscribeCount = 0;
    sendSubscribe(running.port.ownSubscription(running.state));
    subscriptions.forEach(sendSubscribe);
  }
}

/**
 * All but the clock's own messages. It has no `return`, so that the build can splice it into its
 * caller: each frame under the app's handler takes stack.
 */
function takePacket(header: number, topic: string): void {
  const packetId = head.substr(-WORD_BYTES);
  // A CONNACK has its code where a packet id would end.
  if (header === CONNACK) takeLoginAnswer(packetId.charCodeAt(1));
  if (isOnline) {
    for (const name in parts) parts[name].take(header, packetId);
    if (header === CONNACK && !isClosing) running.port.takeConnected(running.state);
    if (!topic) {
      if (running.port.isRefusal(text)) usePart(LISTEN_PART).takeRefusal(packetId);
    } else {
      const takers =
        text === undefined
          ? []
          : takersOf(
              port,
              subscriptions,
              running.packetBytesMax / BYTES_PER_TOPIC,
              topic,
              text,
              !!(header & RETAIN),
            );
      if (takers) {
        for (const taker of takers as { wanted?: string; fn: ParsingHandler }[]) {
          if (taker.fn.parseText && !takers[1]) text = taker.fn.parseText(text as string) as string;
          // An earlier handler may have cancelled it.
          if (taker.wanted) callApp(taker.fn, text as string, topic, !!(header & RETAIN));
        }
        // Only now, so that a board that dies first gets it again. Even if skipped, or it would come for ever.
        if (header & QOS_BITS) send(PUBACK, [packetId]);
      } else usePart(STRAYS_PART).serve(header, packetId, topic, text);
    }
  }
}

/**
 * Once `head` holds all that comes before the text, it cuts that down to the header, a word, a topic
 * and a packet id, and returns what followed. Its variables are gone before the packet is handled.
 */
function finishHead(): string | void {
  const header = head.charCodeAt(0);
  let start = 1;
  let length = 0;
  let headBytes = WORD_BYTES;
  for (let byte = MORE_DIGITS; byte & MORE_DIGITS; start++) {
    if (start > LENGTH_BYTES_MAX) return drop("bad packet");
    if (start >= head.length) return;
    byte = head.charCodeAt(start);
    length += (byte & DIGIT_BITS) << (DIGIT_WIDTH * (start - 1));
  }
  if (length > running.packetBytesMax && text !== undefined) {
    text = undefined;
    console.log(`driftlock: skipped ${length} bytes`);
  }
  if ((header & TYPE_BITS) === PUBLISH) {
    headBytes += (head.charCodeAt(start) << 8) + (head.charCodeAt(start + 1) | 0);
    if (header & QOS_BITS) headBytes += WORD_BYTES;
  }
  headBytes = Math.min(headBytes, length, running.packetBytesMax);
  if (head.length < start + headBytes) return;
  const rest = head.substr(start + headBytes);
  // On some builds `head[0]` would turn a high byte into Unicode.
  head = head.substr(0, 1) + head.substr(start, headBytes);
  missingBytes = length - headBytes;
  return rest;
}

/** Returns what followed the text. Its copy of the piece is gone before the packet is handled. */
function gatherText(chunk: string): string {
  const piece = chunk.substr(0, missingBytes);
  if (text !== undefined) text += piece;
  missingBytes -= piece.length;
  return chunk.substr(piece.length);
}

/** @build copied */
export function deskTopic(): string {
  return running.state.prefix + DESK_TOPIC + running.state.id;
}

function ping(): void {
  send(PINGREQ, []);
  setTimer(timer, drop, ANSWER_TIMEOUT_MS);
}

function takeChunk(chunk: string): void {
  const arrivedRawMs = rawMs(getTime());
  running.port.takeArrival(running.state, arrivedRawMs);
  if (running.port.isSkipped(chunk) && !head) return;
  // The broker needs to hear from us too, so incoming traffic alone does not put off the ping.
  // Nor do skipped bytes, since a stream that is out of step would be skipped for good.
  if (socket && hasSent && text !== undefined) setTimer(timer, ping, PING_AFTER_MS);
  hasSent = false;
  while (chunk && socket) {
    if (!missingBytes) {
      head += chunk;
      chunk = finishHead() as string;
      if (chunk === undefined) return;
    }
    chunk = gatherText(chunk);
    if (missingBytes) return;
    const header = head.charCodeAt(0);
    // It is empty for all but a PUBLISH.
    const topic = head.slice(1 + WORD_BYTES, header & QOS_BITS ? -WORD_BYTES : head.length);
    if (topic === running.port.inboxTopic(running.state)) {
      if (text !== undefined && !isClosing)
        running.port.takeInbox(running.state, text, arrivedRawMs);
    } else if (running.port.hasDesk && topic === deskTopic()) running.port.takeDesk(text);
    else takePacket(header, topic);
    head = text = "";
    if (running.port.hasDesk) running.port.reportIfDue();
  }
}

/** @build cold */
function logIn(): void {
  // Drawn this late because the moment of the first connection is what differs between boots.
  if (running.state.port.bootId === NO_BOOT) running.state.port.bootId = random() + 1;
  send(CONNECT, running.port.loginFields(running.state));
}

// The listeners have names because a closure would keep the scope of `openSocket`.
function takeDrain(drained?: Socket): void {
  running.drainedS = getTime();
  if (drained) unsentBytes = 0;
}

/** How long this board takes to enter a handler and read its clock. It spends `drainedS`. */
export function measureEntryMs(): number {
  const beforeS = getTime();
  takeDrain();
  return (running.drainedS - beforeS) * 1000;
}

function takeClose(): void {
  if (socket) drop(HUNG_UP);
}

/** @build cold */
function openSocket(wifiError: unknown, url?: string): boolean | undefined {
  if (socket || isClosed) return;
  if (wifiError) return void drop(`Wi-Fi: ${wifiError}`);
  try {
    head = text = "";
    missingBytes = unsentBytes = 0;
    setTimer(timer, drop, JOIN_TIMEOUT_MS);
    socket = require("net").connect(url as string, logIn);
    socket.opt = 0;
    socket.on("data", takeChunk);
    socket.on("drain", takeDrain);
    socket.on("close", takeClose);
    return true;
  } catch (error) {
    drop(`${error}`);
  }
}

/** @build cold */
function open(): void {
  setTimer(timer, drop, JOIN_TIMEOUT_MS);
  try {
    running.port.joinNetwork(running.state, openSocket);
  } catch (error) {
    drop(`${error}`);
  }
}

export function startConnection(): void {
  // Later, so that the app can listen first.
  setTimer(timer, open, 0);
}

export function publish(
  topic: string,
  data: Payload,
  options?: unknown,
  fn?: unknown,
): number | undefined {
  // After its goodbye the protocol is silent, though the app may still be answering commands.
  if (options === PROTOCOL)
    return isClosing ? undefined : send(PUBLISH, [field(topic), data as string]);
  if (options || fn || typeof data !== "string") {
    return usePart(SEND_PART).serve(topic, data, options, fn) as number | undefined;
  }
  if (isTopic(topic)) return send(PUBLISH, [field(topic)], data);
}

export function subscribe(
  wanted: string,
  fn: MessageHandler,
  mark?: unknown,
  listener?: object,
): Cancel | undefined {
  const subscription = (
    mark === PROTOCOL ? { wanted, fn } : usePart(LISTEN_PART).serve(wanted, fn, mark, listener)
  ) as Requested;
  // It is made here, since a closure of the part would keep all of that loaded.
  if (mark !== PROTOCOL) return () => usePart(LISTEN_PART).cancel(subscription);
  subscriptions.push(subscription);
  sendSubscribe(subscription);
}

export function close(fn?: () => void): void {
  isClosing = true;
  usePart(CLOSE_PART).serve(fn);
}
