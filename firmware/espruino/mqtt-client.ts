/** One MQTT connection at QoS 0, kept up for good. One timer serves each deadline in turn. */
import type { Payload } from "../core/api.js";
import { PROTOCOL, type Timer } from "../core/port.js";
import { LEAVE_TOPIC, NO_BOOT, WIRE_FORMAT } from "../core/wire.js";
import { joinNetwork } from "./joining.js";
import {
  CONNACK,
  CONNECT,
  DIGIT_BITS,
  DIGIT_WIDTH,
  DISCONNECT,
  field,
  isFilter,
  isTopic,
  LENGTH_BYTES_MAX,
  matches,
  MORE_DIGITS,
  packet,
  PINGREQ,
  PUBLISH,
  QOS_BITS,
  SUBSCRIBE,
  TYPE_BITS,
} from "./mqtt-packets.js";
import { rawMs } from "./raw-clock.js";
import { running } from "./running.js";
import { callApp, setTimer } from "./scheduling.js";
import { readSettings } from "./settings.js";

const KEEP_ALIVE_S = 45;
/** Longer than the gap between sync requests, so a synced board never needs a ping. */
const PING_AFTER_MS = 22_000;
const ANSWER_TIMEOUT_MS = 10_000;
/** The Espruino WiFi's own limit. An ESP8266 may never answer when the access point is away. */
const JOIN_TIMEOUT_MS = 20_000;
const BACK_OFF_MS_MIN = 1000;
const BACK_OFF_MS_MAX = 8000;

const FLAGS_CLEAN_SESSION_AND_WILL = 6;
const FLAGS_LOGIN = 192;
const PROTOCOL_LEVEL = 4;
const QOS_0 = 0;
const LOGIN_ACCEPTED = 0;
/** A topic's length and a packet's id each take a word. */
const WORD_BYTES = 2;
/** A packet id is never 0, and differs from those still unanswered. A count gives its low byte. */
const PACKET_ID_HIGH_BYTE = 1;

const timer: Timer = {};
const subscriptions: { wanted: string; fn: (text: string, topic: string) => void }[] = [];
let socket: Socket | undefined;
let isOnline: boolean;
let isClosed: boolean;
const closeCallbacks: (() => void)[] = [];
let backOffMs = BACK_OFF_MS_MIN;
let subscribeCount = 0;
let hasSent: boolean;
let unsentBytes: number;
let inbox: string;
/** What is left of an incoming packet that is too long to hold. */
let skipBytes: number;

/** Below 2^31. Espruino's own generators give the same numbers on every boot of some boards. */
function random(): number {
  return E.CRC32(running.state.id + getTime() + E.hwRand()) >>> 1;
}

function send(header: number, parts: Bytes[]): boolean | undefined {
  try {
    const bytes = packet(header, parts);
    (socket as Socket).write(bytes);
    unsentBytes += bytes.length;
    hasSent = true;
    return true;
  } catch {
    // The socket has closed, and its event is on the way.
  }
}

/** Without a cause, a deadline has passed. */
function drop(cause = "no answer"): void {
  const wasOnline = isOnline;
  if (socket) {
    socket.removeAllListeners();
    socket.end();
  }
  socket = undefined;
  isOnline = false;
  inbox = "";
  if (isClosed) {
    setTimer(timer);
    // Later, so that the socket is gone before the board sleeps.
    while (closeCallbacks.length) setTimeout(closeCallbacks.shift() as () => void, 0);
    return;
  }
  setTimer(timer, open, backOffMs / 2 + (random() % backOffMs));
  backOffMs = Math.min(2 * backOffMs, BACK_OFF_MS_MAX);
  if (wasOnline) running.port.takeDisconnected(running.state, cause);
  // A board that has never got through most likely has wrong settings, and someone watching.
  else if (!running.port.hasConnected(running.state)) console.log(`driftlock: ${cause}`);
}

function sendSubscribe(filter: string): void {
  send(SUBSCRIBE, [PACKET_ID_HIGH_BYTE, subscribeCount++, field(filter), QOS_0]);
}

/** It has no `return`, so that the build can splice it into its caller. */
function takePacket(header: number, body: string, arrivedRawMs: number): void {
  // A CONNACK's return code, or the length of a PUBLISH's topic.
  const firstWord = body.charCodeAt(0) * 256 + body.charCodeAt(1);
  const topic = body.substr(WORD_BYTES, firstWord);
  // Some brokers send a retained message at its own QoS, with a packet id before the text.
  const text = body.substr(firstWord + (header & QOS_BITS ? 2 * WORD_BYTES : WORD_BYTES));
  const inboxTopic = running.port.inboxTopic(running.state);
  if ((header & TYPE_BITS) === PUBLISH) {
    if (topic === inboxTopic) running.port.takeInbox(running.state, text, arrivedRawMs);
    else {
      for (const subscription of subscriptions) {
        if (matches(subscription.wanted, topic)) callApp(subscription.fn, text, topic);
      }
    }
  } else if (header === CONNACK) {
    if (firstWord !== LOGIN_ACCEPTED) drop(`login refused: ${firstWord}`);
    else {
      isOnline = true;
      backOffMs = BACK_OFF_MS_MIN;
      sendSubscribe(inboxTopic);
      for (const subscription of subscriptions) sendSubscribe(subscription.wanted);
      running.port.takeConnected(running.state);
    }
  }
}

function ping(): void {
  send(PINGREQ, []);
  setTimer(timer, drop, ANSWER_TIMEOUT_MS);
}

function takeChunk(chunk: string): void {
  const arrivedRawMs = rawMs(getTime());
  if (!socket || isClosed) return;
  // The broker needs to hear from us too, so incoming traffic alone does not put off the ping.
  // Nor do skipped bytes, since a stream that is out of step would be skipped for good.
  if (hasSent && !skipBytes) setTimer(timer, ping, PING_AFTER_MS);
  hasSent = false;
  inbox += chunk;
  while (inbox) {
    const bytes = inbox;
    let start = 1;
    let length = 0;
    if (skipBytes) {
      inbox = bytes.substr(skipBytes);
      skipBytes -= bytes.length - inbox.length;
      continue;
    }
    for (let byte = MORE_DIGITS; byte & MORE_DIGITS; start++) {
      if (start > LENGTH_BYTES_MAX) return drop("bad packet");
      if (start >= bytes.length) return;
      byte = bytes.charCodeAt(start);
      length += (byte & DIGIT_BITS) << (DIGIT_WIDTH * (start - 1));
    }
    if (length > running.packetBytesMax) {
      skipBytes = start + length;
      console.log(`driftlock: skipped ${length} bytes`);
    } else {
      if (bytes.length < start + length) return;
      inbox = bytes.substr(start + length);
      takePacket(bytes.charCodeAt(0), bytes.substr(start, length), arrivedRawMs);
    }
  }
}

function logIn(): void {
  // Drawn this late because the moment of the first connection is what differs between boots.
  if (running.state.port.bootId === NO_BOOT) running.state.port.bootId = random() + 1;
  const settings = readSettings();
  const password = settings.password;
  send(CONNECT, [
    field("MQTT"),
    PROTOCOL_LEVEL,
    FLAGS_CLEAN_SESSION_AND_WILL + (password ? FLAGS_LOGIN : 0),
    KEEP_ALIVE_S >> 8,
    KEEP_ALIVE_S,
    [
      running.state.id,
      running.state.prefix + LEAVE_TOPIC + running.state.id,
      `${WIRE_FORMAT},${running.state.port.bootId}`,
    ]
      .concat(password ? [settings.username || running.state.id, password] : [])
      .map(field),
  ]);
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
  if (socket) drop("closed");
}

function openSocket(wifiError: unknown, url?: string): boolean | undefined {
  if (socket || isClosed) return;
  if (wifiError) return void drop(`Wi-Fi: ${wifiError}`);
  try {
    inbox = "";
    skipBytes = unsentBytes = 0;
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

function open(): void {
  setTimer(timer, drop, JOIN_TIMEOUT_MS);
  try {
    joinNetwork(openSocket);
  } catch (error) {
    drop(`${error}`);
  }
}

export function startConnection(): void {
  // Later, so that the app can listen first.
  setTimer(timer, open, 0);
}

export function publish(topic: string, data: Payload, options?: unknown): number | undefined {
  const text = `${data}`;
  if (
    isOnline &&
    (options === PROTOCOL ||
      (isTopic(topic) && unsentBytes + text.length <= running.packetBytesMax)) &&
    send(PUBLISH, [field(topic), text])
  ) {
    // A write leaves only after the running handler returns, so a stamp taken now is in time.
    return rawMs();
  }
}

export function subscribe(wanted: string, fn: (...values: never[]) => void): undefined {
  if (!isFilter(wanted)) throw `driftlock: bad filter ${wanted}`;
  subscriptions.push({ wanted, fn: fn as () => void });
  if (isOnline) sendSubscribe(wanted);
}

export function close(fn?: () => void): void {
  if (fn) closeCallbacks.push(fn);
  if (isClosed && socket) return;
  isClosed = true;
  // The broker closes the socket once it has read everything, which proves the flush.
  setTimer(timer, drop, isOnline && send(DISCONNECT, []) ? ANSWER_TIMEOUT_MS : 0);
  isOnline = false;
}
