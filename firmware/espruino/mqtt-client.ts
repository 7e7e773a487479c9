/** One MQTT connection at QoS 0, kept up for good. One timer serves each deadline in turn. */
import type { Settings } from "../core/api.js";
import type { MessageHandler, Timer } from "../core/port.js";
import { LEAVE_TOPIC, WIRE_FORMAT } from "../core/wire.js";
import {
  CONNACK,
  CONNECT,
  DISCONNECT,
  field,
  matches,
  PINGREQ,
  PUBLISH,
  packet,
  SUBSCRIBE,
} from "./mqtt-packets.js";
import { rawMs } from "./raw-clock.js";
import { callApp, setTimer } from "./scheduling.js";

const KEEP_ALIVE_S = 40;
/** Longer than the gap between sync requests, so a synced board never needs a ping. */
const PING_AFTER_MS = 22_000;
const ANSWER_TIMEOUT_MS = 10_000;
const JOIN_TIMEOUT_MS = 21_000;
const BACK_OFF_MS_MIN = 1000;
const BACK_OFF_MS_MAX = 8000;

const FLAG_CLEAN_SESSION = 2;
const FLAG_WILL = 4;
const FLAG_PASSWORD = 64;
const FLAG_USERNAME = 128;

export interface ConnectionOwner {
  bootId: number;
}

let settings: Settings;
let owner: ConnectionOwner;
let onConnected: () => void;
let onDisconnected: (cause: string) => void;
const timer: Timer = {};
const subscriptions: { filter: string; fn: MessageHandler }[] = [];
let socket: Socket | undefined;
let hasJoined: boolean;
let isOnline: boolean;
/** Set by `close`: who to tell once the connection has ended. */
let onClosed: (() => void) | undefined;
let backOffMs = BACK_OFF_MS_MIN;
let loggedCause: string;
let hasSent: boolean;
let unsentBytes: number;
let inbox: string;
/** What is left of an incoming packet that is too long to hold. */
let skipBytes: number;

/** 0 to 1. Espruino's own generators give the same numbers on every boot of some boards. */
function random(): number {
  return (E.CRC32(settings.id + getTime() + E.hwRand()) >>> 1) / 0x80000000;
}

function send(header: number, parts: Bytes[]): boolean {
  const bytes = packet(header, parts);
  try {
    (socket as Socket).write(bytes);
  } catch {
    // The socket has closed, and its event is on the way.
    return false;
  }
  unsentBytes += bytes.length;
  hasSent = true;
  return true;
}

function drop(cause: string): void {
  const dropped = socket;
  socket = undefined;
  isOnline = false;
  inbox = "";
  if (dropped) dropped.end();
  setTimer(timer, onClosed || open, onClosed ? 0 : backOffMs * (0.5 + random()));
  backOffMs = Math.min(2 * backOffMs, BACK_OFF_MS_MAX);
  if (!onClosed && cause !== loggedCause) console.log(`driftlock: ${cause}`);
  loggedCause = cause;
  onDisconnected(cause);
}

function dropAfter(delayMs: number, cause: string): void {
  setTimer(timer, () => drop(cause), delayMs);
}

function ping(): void {
  send(PINGREQ, []);
  dropAfter(ANSWER_TIMEOUT_MS, "no answer");
}

function sendSubscribe(filter: string): void {
  // The packet id can be fixed, since nothing is resent.
  send(SUBSCRIBE, [0, 1, field(filter), 0]);
}

function takePacket(header: number, body: string, arrivedRawMs: number): void {
  if (header === CONNACK) {
    if (body.charCodeAt(1)) {
      drop(`login refused, code ${body.charCodeAt(1)}`);
      return;
    }
    isOnline = true;
    loggedCause = "";
    subscriptions.forEach((subscription) => sendSubscribe(subscription.filter));
    onConnected();
  } else if ((header & 0xf0) === PUBLISH) {
    const topicEnd = 2 + body.charCodeAt(0) * 256 + body.charCodeAt(1);
    const topic = body.substring(2, topicEnd);
    subscriptions.forEach((subscription) => {
      if (subscription.filter === topic || matches(subscription.filter, topic)) {
        callApp(() => subscription.fn(body.substr(topicEnd), topic, arrivedRawMs));
      }
    });
  }
}

function takeChunk(chunk: string, arrivedRawMs: number): void {
  // The broker needs to hear from us too, so incoming traffic alone does not put off the ping.
  if (hasSent && !onClosed) setTimer(timer, ping, PING_AFTER_MS);
  hasSent = false;
  inbox += chunk;
  for (;;) {
    const skipped = Math.min(skipBytes, inbox.length);
    if (skipped) inbox = inbox.substr(skipped);
    skipBytes -= skipped;
    let bodyStart = 1;
    let bodyBytes = 0;
    for (let byte = 128; byte > 127; bodyStart++) {
      if (bodyStart >= inbox.length) return;
      if (bodyStart > 4) return drop("bad packet");
      byte = inbox.charCodeAt(bodyStart);
      bodyBytes += (byte & 127) << (7 * bodyStart - 7);
    }
    if (bodyBytes > settings.packetBytesMax) {
      skipBytes = bodyStart + bodyBytes;
      console.log(`driftlock: skipped ${bodyBytes} bytes`);
    } else {
      const bytes = inbox;
      if (bytes.length < bodyStart + bodyBytes) return;
      inbox = bytes.substr(bodyStart + bodyBytes);
      takePacket(bytes.charCodeAt(0), bytes.substr(bodyStart, bodyBytes), arrivedRawMs);
    }
  }
}

function logIn(): void {
  // Drawn this late because the moment of the first connection is what differs between boots.
  owner.bootId = owner.bootId || Math.floor(random() * 0x7fffffff) + 1;
  const username = settings.username;
  const password = username && settings.password;
  send(CONNECT, [
    field("MQTT"),
    4,
    FLAG_CLEAN_SESSION +
      FLAG_WILL +
      (username ? FLAG_USERNAME : 0) +
      (password ? FLAG_PASSWORD : 0),
    0,
    KEEP_ALIVE_S,
    field(settings.id),
    field(settings.prefix + LEAVE_TOPIC + settings.id),
    field(`${WIRE_FORMAT},${owner.bootId}`),
    username ? field(username) : [],
    password ? field(password) : [],
  ]);
}

function open(): void {
  try {
    if (settings.ssid && !hasJoined) {
      const wifi = require("Wifi");
      // The callback may never come when the access point is away.
      dropAfter(JOIN_TIMEOUT_MS, "no Wi-Fi");
      wifi.connect(settings.ssid, { password: settings.wifiPassword }, (error) => {
        if (socket || onClosed) return;
        if (error) return drop(`Wi-Fi: ${error}`);
        hasJoined = true;
        if (wifi.setConfig) wifi.setConfig({ powersave: "none" });
        open();
      });
      return;
    }
    dropAfter(ANSWER_TIMEOUT_MS, "no answer");
    inbox = "";
    skipBytes = unsentBytes = 0;
    // A dropped socket can still deliver events.
    const opened = require("net").connect(settings.broker, () => opened === socket && logIn());
    socket = opened;
    opened.on("data", (chunk) => opened === socket && takeChunk(chunk, rawMs()));
    opened.on("drain", () => opened === socket && (unsentBytes = 0));
    opened.on("close", () => opened === socket && drop("connection closed"));
  } catch (error) {
    drop(`${error}`);
  }
}

export function startConnection(
  given: Settings,
  port: ConnectionOwner,
  connected: () => void,
  disconnected: (cause: string) => void,
): void {
  settings = given;
  owner = port;
  onConnected = connected;
  onDisconnected = disconnected;
  if (settings.ssid) require("Wifi").on("disconnected", () => (hasJoined = false));
  // Later, so that the app can listen first.
  setTimer(timer, open, 0);
}

export function publish(topic: string, text: string): number | undefined {
  text = `${text}`;
  // A write leaves only after the running handler returns, so a stamp taken after it is in time.
  return isOnline &&
    unsentBytes + text.length <= settings.packetBytesMax &&
    send(PUBLISH, [field(topic), text])
    ? rawMs()
    : undefined;
}

export function subscribe(filter: string, fn: MessageHandler): void {
  subscriptions.push({ filter, fn });
  if (isOnline) sendSubscribe(filter);
}

export function close(fn?: () => void): void {
  onClosed = fn || (() => {});
  // The broker closes the socket once it has read everything, which proves the flush.
  dropAfter(isOnline && send(DISCONNECT, []) ? ANSWER_TIMEOUT_MS : 0, "closed");
  isOnline = false;
}
