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
import {
  type Client,
  DROPPED,
  ENDED,
  HANG_UPS_MAX,
  HUNG_UP,
  type Part,
  type Send,
} from "./parts.js";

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
  /** How often the broker has hung up while this message was the oldest. */
  hangUps?: number;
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
  const isGoodTopic = isTopic(topic);
  const topicField = isGoodTopic ? field(topic) : [];
  if (!(header & QOS_1)) return isGoodTopic ? send(header, [topicField], text) : undefined;
  // A message that is alone may have all of the room.
  let bytes = text.length;
  for (const each of queue) bytes += each.body.length + OVERHEAD_BYTES;
  if (isGoodTopic && bytes <= bytesMax) {
    const id = SEND_IDS + (sentCount++ % ID_COUNT);
    const packetId = String.fromCharCode(id >> 8, id & 0xff);
    const body = E.toString(topicField, packetId, text);
    const sentRawMs = send(header, [body]);
    queue.push({ header: sentRawMs ? header + DUPLICATE : header, packetId, body, fn });
    return sentRawMs ?? 0;
  }
  if (!fn) return;
  const fullCause = text.length > bytesMax ? "message too large" : "too much is waiting";
  setTimeout(
    fn,
    0,
    `driftlock: ${!isGoodTopic ? "bad topic" : bytesMax < 0 ? "closed" : fullCause}`,
  );
}

/** A callback has a handler of its own, so that it neither holds up a sync reply nor throws into it. */
function take(header: number, packetId?: string): number {
  if (header === ENDED) bytesMax = -1;
  queue = queue.filter((message, index) => {
    let error: string | undefined;
    if (header === CONNACK && send(message.header, [message.body])) message.header |= DUPLICATE;
    if (header === DROPPED && packetId === HUNG_UP && index === 0) {
      message.hangUps = (message.hangUps ?? 0) + 1;
      if (message.hangUps === HANG_UPS_MAX) error = "the broker refused";
    }
    if (header === ENDED) error = "closed without an answer to";
    if (error) {
      const topicBytes = message.body.charCodeAt(0) * 256 + message.body.charCodeAt(1);
      error = `driftlock: ${error} a message on ${message.body.substr(2, topicBytes)}`;
    } else if (header !== PUBACK || packetId !== message.packetId) return true;
    if (message.fn) setTimeout(message.fn, 0, error);
    else if (error) console.log(error);
    return false;
  });
  return queue.length;
}

exports.attach = (client: Client): Part => {
  // It stays loaded, and this function would cost variables for good.
  delete exports.attach;
  send = client.send;
  bytesMax = client.bytesMax;
  return { serve: publish, take } as Part;
};
