import { generate } from "mqtt-packet";
import { OVERHEAD_BYTES } from "../services/broker-rules/limits.js";

/** QoS 2 is accepted, and passed on at 1. */
export type Qos = 0 | 1;

export interface Message {
  /** The login that published it. The gateway's own messages have "". */
  readonly sender: string;
  readonly topic: string;
  readonly payload: Buffer | string;
  readonly qos: Qos;
}

/** The acknowledgement that a publisher waits for. */
export interface Receipt {
  /** The message is safe. */
  settle(): void;
  /** It will not be safe soon, so later acknowledgements need not wait for this one. */
  delay(): void;
}

interface Flags {
  /** With one, it goes at QoS 1. */
  packetId?: number;
  isRetained?: boolean;
  isRepeat?: boolean;
}

export function sizeBytes({ topic, payload }: Message): number {
  return OVERHEAD_BYTES + Buffer.byteLength(topic) + Buffer.byteLength(payload);
}

/** A parsed payload is a view, which holds on to the whole chunk that it came in. */
export function copyOf(message: Message): Message {
  const { payload } = message;
  return { ...message, payload: Buffer.alloc(Buffer.byteLength(payload), payload) };
}

export function encodePublish(
  { topic, payload }: Pick<Message, "topic" | "payload">,
  { packetId: messageId, isRetained: retain = false, isRepeat: dup = false }: Flags = {},
): Buffer {
  const qos = messageId === undefined ? 0 : 1;
  return generate({ cmd: "publish", topic, payload, qos, messageId, retain, dup });
}
