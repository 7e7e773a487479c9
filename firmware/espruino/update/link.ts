/**
 * The updater's own way to the broker, which needs no file that an update replaces. Its session is
 * not the app's, so what the broker keeps for the app stays kept.
 */
import type { Settings } from "../../core/api.js";
import { APP_TOPIC, DESK_TOPIC } from "../../core/wire.js";
import * as mqtt from "../mqtt-packets.js";

const RETRY_MS = 1000;
const KEEP_ALIVE_S = 60;
const PROTOCOL_LEVEL = 4;
const FLAGS_CLEAN = 2;
const FLAGS_LOGIN = 192;
/** No board's id has a dot. */
const CLIENT_SUFFIX = ".update";
/** A plan for every module is shorter. */
const PACKET_BYTES_MAX = 1536;

let settings: Settings;
let takeMessage: (text: string) => void;
let takeOpen: () => void;
let socket: Socket | undefined;
let unread: string;

function write(header: number, fields: Bytes[], text = ""): void {
  try {
    mqtt.writeWhole(socket as Socket, header, fields, text);
  } catch {
    // The socket has closed, and the desk will ask again.
  }
}

export const publish: UpdateAnswer = (text) =>
  write(mqtt.PUBLISH, [mqtt.field(settings.prefix + APP_TOPIC + settings.id)], text);

function takeChunk(chunk: string): void {
  unread += chunk;
  while (unread.length > 1) {
    const header = unread.charCodeAt(0) & mqtt.TYPE_BITS;
    const isLong = unread.charCodeAt(1) & mqtt.MORE_DIGITS;
    const start = isLong ? 3 : 2;
    if (unread.length < start) return;
    const highDigit = isLong && unread.charCodeAt(2) << mqtt.DIGIT_WIDTH;
    const end = start + (unread.charCodeAt(1) & mqtt.DIGIT_BITS) + highDigit;
    if (end > PACKET_BYTES_MAX) return drop();
    if (unread.length < end) return;
    const topic = mqtt.field(settings.prefix + DESK_TOPIC + settings.id);
    const text = unread.slice(start + E.toString(topic).length, end);
    unread = unread.substr(end);
    if (header === mqtt.CONNACK) write(mqtt.SUBSCRIBE, [mqtt.SUBSCRIBE_IDS_HIGH_BYTE, 0, topic, 0]);
    if (header === mqtt.SUBACK) takeOpen();
    if (header === mqtt.PUBLISH) takeMessage(text);
  }
}

function logIn(): void {
  const { id, password } = settings;
  write(mqtt.CONNECT, [
    mqtt.field("MQTT"),
    PROTOCOL_LEVEL,
    FLAGS_CLEAN + (password ? FLAGS_LOGIN : 0),
    KEEP_ALIVE_S >> 8,
    KEEP_ALIVE_S,
    [id + CLIENT_SUFFIX]
      .concat(password ? [settings.username || id, password] : [])
      .map(mqtt.field),
  ]);
}

function drop(): void {
  if (socket) {
    socket.removeAllListeners();
    socket.end();
  }
  socket = undefined;
  unread = "";
  setTimeout(connect, RETRY_MS);
}

function connect(): void {
  try {
    unread = "";
    socket = require("net").connect(settings.broker, logIn);
    socket.on("data", takeChunk);
    socket.on("close", drop);
  } catch {
    drop();
  }
}

function join(): void {
  const wifi = require("Wifi");
  if (wifi.setConfig) wifi.stopAP();
  wifi.connect(settings.ssid as string, { password: settings.wifiPassword }, (error) => {
    if (error) setTimeout(join, RETRY_MS);
    // Else each step waits for a beacon. ESP-IDF aborts if Bluetooth shares the radio.
    else if (wifi.setConfig && !(global.ESP32 && ESP32.getState().BLE))
      wifi.setConfig({ powersave: "none" });
  });
}

/** The socket does not wait for the join's answer: an ESP32 that has joined by itself gives none. */
export function openLink(
  given: Settings,
  onOpen: () => void,
  onMessage: (text: string) => void,
): void {
  settings = given;
  takeOpen = onOpen;
  takeMessage = onMessage;
  if (settings.ssid) setTimeout(join, 0);
  setTimeout(connect, 0);
}
