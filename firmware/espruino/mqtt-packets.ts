/** The MQTT 3.1.1 packets of a QoS 0 client, as byte strings. */

export const CONNECT = 0x10;
export const CONNACK = 0x20;
export const PUBLISH = 0x30;
export const SUBSCRIBE = 0x82;
export const PINGREQ = 0xc0;
export const DISCONNECT = 0xe0;

/** A header has the packet's type in its high half, and flags in its low half. */
export const TYPE_BITS = 0xf0;
export const QOS_BITS = 0x06;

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

export function packet(header: number, parts: Bytes[]): string {
  const head = [header];
  let length = E.toString(parts).length;
  for (; length > DIGIT_BITS; length >>= DIGIT_WIDTH) head.push(length | MORE_DIGITS);
  return E.toString(head, length, parts);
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
