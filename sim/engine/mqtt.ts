/**
 * MQTT 3.1.1 at QoS 0 and 1, as a broker reads and writes it. It shares no code with the firmware.
 * Topics, payloads and packet ids are bytes, one to a character.
 */

export type Qos = 0 | 1;

export interface Publication {
  topic: string;
  payload: string;
  retain: boolean;
  /** The default is 0. */
  qos?: Qos;
}

/** What a publish at QoS 1 carries, for its PUBACK to name. */
export interface Receipt {
  packetId: string;
  /** It may have been sent before. */
  isDup: boolean;
}

export interface ConnectPacket {
  type: "connect";
  clientId: string;
  keepAliveS: number;
  will: Publication | undefined;
  /** Clean Session is off. */
  keepsSession?: boolean;
}

export interface FiltersPacket {
  type: "subscribe" | "unsubscribe";
  packetId: string;
  filters: string[];
  /** What a SUBSCRIBE asks for each filter. */
  qos?: number[];
}

export type Packet =
  | ConnectPacket
  | FiltersPacket
  | ({ type: "publish" } & Publication & Partial<Receipt>)
  | { type: "puback"; packetId: string }
  | { type: "ping" | "disconnect" | "malformed" };

export const CONNACK = "\x20\x02\x00\x00";
export const CONNACK_SESSION_PRESENT = "\x20\x02\x01\x00";
export const PINGRESP = "\xd0\x00";

const MALFORMED: Packet = { type: "malformed" };
const PROTOCOL = "\x00\x04MQTT\x04";
const FLAG_RESERVED = 0x01;
const FLAG_CLEAN = 0x02;
const FLAG_WILL = 0x04;
const FLAGS_WILL_QOS = 0x18;
const FLAG_WILL_RETAIN = 0x20;
const FLAG_PASSWORD = 0x40;
const FLAG_USERNAME = 0x80;
const PUBLISH = 0x30;
const PUBLISH_RETAIN = 0x01;
const PUBLISH_QOS_1 = 0x02;
const PUBLISH_DUP = 0x08;
const QOS_MAX = 2;
/** Each wildcard fills a level, and `#` the last. */
const FILTER = /^(?:(?:\+|[^/+#]*)\/)*(?:[+#]|[^/+#]*)$/;
const LENGTH_BYTES_MAX = 4;

function frame(header: number, body: string): string {
  let head = String.fromCharCode(header);
  let length = body.length;
  for (; length > 127; length >>= 7) head += String.fromCharCode((length & 127) | 128);
  return head + String.fromCharCode(length) + body;
}

const encodeUint16 = (value: number): string => String.fromCharCode(value >> 8, value & 255);
export { encodeUint16 as encodePacketId };

/** At QoS 1 if it has a receipt. */
export function encodePublish(
  { topic, payload }: Publication,
  retain: boolean,
  receipt?: Receipt,
): string {
  let header = retain ? PUBLISH | PUBLISH_RETAIN : PUBLISH;
  if (receipt) header |= receipt.isDup ? PUBLISH_QOS_1 | PUBLISH_DUP : PUBLISH_QOS_1;
  return frame(header, encodeUint16(topic.length) + topic + (receipt?.packetId ?? "") + payload);
}

export function encodePuback(packetId: string): string {
  return frame(0x40, packetId);
}

/** One code for each filter: the QoS granted, or 0x80 for a refusal. */
export function encodeSuback(packetId: string, codes: number[]): string {
  return frame(0x90, packetId + String.fromCharCode(...codes));
}

export function encodeUnsuback(packetId: string): string {
  return frame(0xb0, packetId);
}

const uint16At = (bytes: string, offset: number): number =>
  bytes.charCodeAt(offset) * 256 + bytes.charCodeAt(offset + 1);

/** The strings from `offset` to the end, each followed by `gap` bytes. None if they do not fit. */
function stringsIn(body: string, offset: number, gap: number): string[] {
  const strings: string[] = [];
  while (offset < body.length) {
    const end = offset + 2 + uint16At(body, offset);
    strings.push(body.slice(offset + 2, end));
    offset = end + gap;
  }
  return offset === body.length ? strings : [];
}

function decodeConnect(body: string): Packet {
  const flags = body.charCodeAt(7);
  const has = (flag: number): boolean => (flags & flag) !== 0;
  const strings = stringsIn(body, 10, 0);
  const [clientId, topic, payload] = strings;
  // A will is two strings.
  const announced = [FLAG_WILL, FLAG_WILL, FLAG_USERNAME, FLAG_PASSWORD].filter(has);
  if (
    !body.startsWith(PROTOCOL) ||
    strings.length !== 1 + announced.length ||
    has(FLAG_RESERVED) ||
    (clientId === "" && !has(FLAG_CLEAN)) ||
    (has(FLAG_PASSWORD) && !has(FLAG_USERNAME)) ||
    (has(FLAG_WILL) ? !isTopic(topic) : has(FLAGS_WILL_QOS | FLAG_WILL_RETAIN))
  ) {
    return MALFORMED;
  }
  const qos: Qos = has(FLAGS_WILL_QOS) ? 1 : 0;
  const will = has(FLAG_WILL) ? { topic, payload, retain: has(FLAG_WILL_RETAIN), qos } : undefined;
  const keepsSession = !has(FLAG_CLEAN);
  return { type: "connect", clientId, keepAliveS: uint16At(body, 8), will, keepsSession };
}

const isName = (text: string): boolean => text !== "" && !text.includes("\0");
const isTopic = (text: string): boolean => isName(text) && !hasWildcard(text);
const isFilter = (text: string): boolean => isName(text) && FILTER.test(text);

function decodeFilters(type: "subscribe" | "unsubscribe", body: string): Packet {
  const qosBytes = type === "subscribe" ? 1 : 0;
  const filters = stringsIn(body, 2, qosBytes);
  const qos: number[] = [];
  let offset = 2;
  for (const filter of filters) {
    offset += 2 + filter.length + qosBytes;
    if (qosBytes) qos.push(body.charCodeAt(offset - 1));
  }
  if (!filters.every(isFilter) || qos.some((each) => each > QOS_MAX)) return MALFORMED;
  if (filters.length === 0 || uint16At(body, 0) === 0) return MALFORMED;
  return { type, packetId: body.slice(0, 2), filters, qos };
}

function decodePublish(header: number, body: string): Packet {
  const topicEnd = 2 + uint16At(body, 0);
  const topic = body.slice(2, topicEnd);
  const retain = (header & PUBLISH_RETAIN) !== 0;
  if (!(topicEnd <= body.length) || !isTopic(topic)) return MALFORMED;
  if (!(header & PUBLISH_QOS_1)) {
    return { type: "publish", topic, payload: body.slice(topicEnd), retain };
  }
  if (!(uint16At(body, topicEnd) > 0)) return MALFORMED;
  const [packetId, payload] = [body.slice(topicEnd, topicEnd + 2), body.slice(topicEnd + 2)];
  const isDup = (header & PUBLISH_DUP) !== 0;
  return { type: "publish", topic, payload, retain, qos: 1, packetId, isDup };
}

function decode(header: number, body: string): Packet {
  switch (header) {
    case 0x10:
      return decodeConnect(body);
    case 0x30:
    case 0x31:
    case 0x32:
    case 0x33:
    case 0x3a:
    case 0x3b:
      return decodePublish(header, body);
    case 0x40:
      return body.length === 2 ? { type: "puback", packetId: body } : MALFORMED;
    case 0x82:
      return decodeFilters("subscribe", body);
    case 0xa2:
      return decodeFilters("unsubscribe", body);
    case 0xc0:
      return body === "" ? { type: "ping" } : MALFORMED;
    case 0xe0:
      return body === "" ? { type: "disconnect" } : MALFORMED;
    default:
      return MALFORMED;
  }
}

/** Cuts one connection's bytes into packets. */
export class PacketReader {
  private unread = "";

  read(bytes: string): Packet[] {
    const packets: Packet[] = [];
    this.unread += bytes;
    for (;;) {
      const { unread } = this;
      let bodyStart = 1;
      let bodyLength = 0;
      for (let byte = 128; byte > 127; bodyStart++) {
        if (bodyStart > LENGTH_BYTES_MAX) return [...packets, MALFORMED];
        if (bodyStart >= unread.length) return packets;
        byte = unread.charCodeAt(bodyStart);
        bodyLength += (byte & 127) << (7 * (bodyStart - 1));
      }
      const end = bodyStart + bodyLength;
      if (end > unread.length) return packets;
      packets.push(decode(unread.charCodeAt(0), unread.slice(bodyStart, end)));
      this.unread = unread.slice(end);
    }
  }
}

export function hasWildcard(filter: string): boolean {
  return filter.includes("+") || filter.includes("#");
}

export function topicPattern(filter: string): RegExp {
  const pattern = filter
    .replace(/[$()*.?[\\\]^{|}]/g, "\\$&")
    .replaceAll("+", "[^/]*")
    .replace(/^#$/, ".*")
    .replace(/\/#$/, "(?:/.*)?");
  // A leading wildcard does not match the broker's own `$` topics.
  return new RegExp(`^${/^[+#]/.test(filter) ? "(?!\\$)" : ""}${pattern}$`, "s");
}
