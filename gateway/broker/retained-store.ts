import type { Aedes, PublishPacket } from "aedes";

/** The part of a broker that its types leave out. */
interface Persistent {
  persistence: { storeRetained(packet: PublishPacket): Promise<void> };
}

/** So that many tiny messages fill the store too. */
const ENTRY_OVERHEAD_BYTES = 256;

/**
 * Stores the apps' retained messages, up to a limit. Aedes would route each one only after storing
 * it, and then drop it as a duplicate if a later message had overtaken it.
 */
export class RetainedStore {
  readonly #persistence: Persistent["persistence"];
  readonly #bytesByTopic = new Map<string, number>();
  #freeBytes: number;

  constructor(aedes: Aedes, bytesMax: number) {
    this.#persistence = (aedes as unknown as Persistent).persistence;
    this.#freeBytes = bytesMax;
  }

  /** False when full. An empty payload clears the topic. */
  keep(packet: PublishPacket): boolean {
    const { topic, payload } = packet;
    const bytes = payload.length === 0 ? 0 : ENTRY_OVERHEAD_BYTES + topic.length + payload.length;
    const growthBytes = bytes - (this.#bytesByTopic.get(topic) ?? 0);
    if (growthBytes > this.#freeBytes) return false;
    this.#freeBytes -= growthBytes;
    if (bytes === 0) this.#bytesByTopic.delete(topic);
    else this.#bytesByTopic.set(topic, bytes);
    // A copy, since the payload is a view that holds on to the whole chunk it came in.
    const copy = Buffer.alloc(Buffer.byteLength(payload), payload);
    // Aedes would send it to a wildcard subscriber at its own QoS, whatever that one asked for.
    void this.#persistence.storeRetained({ ...packet, payload: copy, qos: 0 });
    return true;
  }
}
