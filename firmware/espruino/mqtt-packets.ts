/** The MQTT 3.1.1 packets of a QoS 0 client, as byte strings. */

export const CONNECT = 0x10;
export const CONNACK = 0x20;
export const PUBLISH = 0x30;
export const SUBSCRIBE = 0x82;
export const PINGREQ = 0xc0;
export const DISCONNECT = 0xe0;

/** Text with its length in front. */
export function field(text: string): Bytes {
  const bytes = E.toString([text]);
  return [bytes.length >> 8, bytes.length & 255, bytes];
}

export function packet(header: number, parts: Bytes[]): string {
  const body = E.toString(parts);
  const head = [header];
  let length = body.length;
  for (; length > 127; length >>= 7) head.push((length & 127) | 128);
  return E.toString(head, length, body);
}

export function matches(filter: string, topic: string): boolean {
  const wanted = filter.split("/");
  const levels = topic.split("/");
  for (let i = 0; i < wanted.length; i++) {
    if (wanted[i] === "#") return true;
    if (levels[i] === undefined || (wanted[i] !== "+" && wanted[i] !== levels[i])) return false;
  }
  return wanted.length === levels.length;
}
