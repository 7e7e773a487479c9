/** The MQTT 3.1.1 packets of a client at QoS 0 and 1, as byte strings. */

export const CONNECT = 0x10;
export const CONNACK = 0x20;
export const PUBLISH = 0x30;
export const PUBACK = 0x40;
export const SUBSCRIBE = 0x82;
export const SUBACK = 0x90;
export const UNSUBSCRIBE = 0xa2;
export const PINGREQ = 0xc0;
export const PINGRESP = 0xd0;
export const DISCONNECT = 0xe0;

/** A header has the packet's type in its high half, and flags in its low half. */
export const TYPE_BITS = 0xf0;
export const QOS_BITS = 0x06;
export const RETAIN = 0x01;
export const QOS_1 = 0x02;
export const DUPLICATE = 0x08;

/** What follows a SUBACK's packet id when the broker says no. */
export const REFUSED = "\x80";

/** A packet id is never 0, and differs from those still unanswered, so each sender has its own range. */
export const SUBSCRIBE_IDS_HIGH_BYTE = 1;
const UNSUBSCRIBE_IDS_HIGH_BYTE = 2;
/** The answer to a connection's first SUBSCRIBE, when the clock's inbox and desk are both granted. */
export const OWN_FILTERS_GRANTED = "\x90\x04\x01\x00\x00\x00";
/** What follows its packet id. */
export const BOTH_GRANTED = "\x00\x00";
/** The outbox has one message under way, so one id serves. */
export const OUTBOX_ID = "\x03\x01";
export const SEND_IDS = 0x4000;

/** A packet's length takes up to four bytes, low digit first. All but the last have `MORE_DIGITS`. */
export const LENGTH_BYTES_MAX = 4;
export const DIGIT_WIDTH = 7;
export const DIGIT_BITS = 0x7f;
export const MORE_DIGITS = 0x80;

/** Text with its length in front. */
export function field(text: string): Bytes {
  const length = E.toString([text]).length;
  return [length >> 8, length, text];
}

/** A small board has no room for a second copy of a text much longer than this. */
const PIECE_CHARS = 192;

function appendLength(head: number[], length: number): void {
  for (; length > DIGIT_BITS; length >>= DIGIT_WIDTH) head.push(length | MORE_DIGITS);
  head.push(length);
}

/** Returns the bytes that it wrote. `text` comes after the fields. */
export function writeWhole(socket: Socket, header: number, fields: Bytes[], text: string): number {
  const head = [header];
  appendLength(head, E.toString(fields, text).length);
  const whole = E.toString(head, fields, text);
  socket.write(whole);
  return whole.length;
}

/** The same, but only the socket gets a whole copy of `text`. */
export function writeInPieces(
  socket: Socket,
  header: number,
  fields: Bytes[],
  text: string,
): number {
  const head = [header];
  appendLength(head, E.toString(fields, text).length);
  let piece = E.toString(head, fields);
  let bytes = 0;
  for (let at = 0; piece; at += PIECE_CHARS) {
    socket.write(piece);
    bytes += piece.length;
    piece = at < text.length ? E.toString([text.substr(at, PIECE_CHARS)]) : "";
  }
  return bytes;
}

/** Nothing waits for the answer, so any id of the range will do. */
export function unsubscribeFields(filter: string): Bytes[] {
  return [UNSUBSCRIBE_IDS_HIGH_BYTE, E.CRC32(filter), field(filter)];
}

/** A broker answers a bad topic or filter by closing the connection that the clock shares. */
export function isTopic(topic: string): boolean {
  return !!topic && !/[#+]/.test(topic);
}

export function isFilter(filter: string): boolean {
  return !!filter && !/[^/][#+]|\+[^/]|#./.test(filter);
}

export function matches(filter: string, topic: string): boolean {
  const levels = topic.split("/");
  for (const wanted of filter.split("/")) {
    if (wanted === "#") return true;
    if (!levels.length || (wanted !== levels.shift() && wanted !== "+")) return false;
  }
  return !levels.length;
}
