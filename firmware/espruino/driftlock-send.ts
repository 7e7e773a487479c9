/** The part `driftlock-send`: `publish` with options, a callback, or data that is not text. */
import type { Published, PublishOptions } from "../core/api.js";
import {
  CONNACK,
  DUPLICATE,
  field,
  isTopic,
  PUBACK,
  PUBLISH,
  QOS_1,
  RETAIN,
  SEND_IDS,
} from "./mqtt-packets.js";
import { type Client, ENDED, type Part, type Send } from "./parts.js";

/** What keeping a message costs beyond its topic and data. */
const OVERHEAD_BYTES = 32;
/** More than the queue can hold, and less than the range of ids that is this part's. */
const ID_COUNT = 0x4000;

/** Kept ready to send, so that the app's own copy can go. */
interface Unacknowledged {
  header: number;
  packetId: string;
  body: string;
  fn?: Published;
}

let send: Send;
let queue: Unacknowledged[] = [];
/** Once the clock has closed, there is less than none. */
let bytesMax: number;
let sentCount = 0;

function toBytes(data: unknown): string {
  if (typeof data === "string") return data;
  if (typeof data === "boolean" || (typeof data === "number" && isFinite(data))) return `${data}`;
  const view = data as ArrayBufferView;
  if (typeof data !== "object" || !(data && view.byteLength >= 0)) throw "driftlock: bad data";
  // Given a view, `E.toString` would keep only the low byte of each element. To a view, 0 means all.
  return view.byteLength
    ? E.toString(view.buffer ? new Uint8Array(view.buffer, view.byteOffset, view.byteLength) : view)
    : "";
}

function readFlags(options: PublishOptions, fn: unknown): number {
  if (typeof options !== "object") throw `driftlock: bad option ${options}`;
  if (fn && typeof fn !== "function") throw "driftlock: bad callback";
  for (const name in options) {
    const value = options[name as keyof PublishOptions];
    // At QoS 0 nothing tells when the broker has the message.
    const isSound =
      name === "qos"
        ? (value ?? 1) === 1 || (value === 0 && !fn)
        : name === "retain" && typeof (value ?? true) === "boolean";
    if (!isSound) throw `driftlock: bad option ${name}`;
  }
  return (options.qos || fn ? QOS_1 : 0) + (options.retain ? RETAIN : 0);
}

function publish(
  topic: string,
  data: unknown,
  options?: PublishOptions | Published,
  fn?: Published,
): number | undefined {
  if (typeof options === "function") return publish(topic, data, undefined, options);
  const header = PUBLISH + readFlags(options ?? {}, fn);
  const text = toBytes(data);
  if (!(header & QOS_1)) {
    return isTopic(topic) ? send(header, [field(topic), text], text.length) : undefined;
  }
  // A message that is alone may have all of the room.
  let bytes = text.length;
  for (const each of queue) bytes += each.body.length + OVERHEAD_BYTES;
  if (isTopic(topic) && bytes <= bytesMax) {
    const id = SEND_IDS + (sentCount++ % ID_COUNT);
    const packetId = String.fromCharCode(id >> 8, id & 0xff);
    const body = E.toString(field(topic), packetId, text);
    const sentRawMs = send(header, [body]);
    queue.push({ header: sentRawMs ? header + DUPLICATE : header, packetId, body, fn });
    return sentRawMs ?? 0;
  }
  const cause = isTopic(topic) ? (bytesMax < 0 ? "closed" : "no room") : "bad topic";
  if (fn) setTimeout(fn, 0, `driftlock: ${cause}`);
}

/** A callback has a handler of its own, so that it neither holds up a sync reply nor throws into it. */
function take(header: number, packetId?: string): number {
  const messages = queue;
  if (header === ENDED) bytesMax = -1;
  queue = [];
  for (const message of messages) {
    if (header === ENDED) {
      if (message.fn) setTimeout(message.fn, 0, "driftlock: closed before the broker answered");
    } else if (header === PUBACK && packetId === message.packetId) {
      if (message.fn) setTimeout(message.fn, 0);
    } else {
      queue.push(message);
      if (header === CONNACK && send(message.header, [message.body])) message.header |= DUPLICATE;
    }
  }
  if (header === ENDED && messages.length) {
    console.log(`driftlock: closed with ${messages.length} unacknowledged`);
  }
  return queue.length;
}

exports.attach = (client: Client): Part => {
  // It stays loaded, and this function would cost variables for good.
  delete exports.attach;
  send = client.send;
  bytesMax = client.bytesMax;
  return { serve: publish, take } as Part;
};
