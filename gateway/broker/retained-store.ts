import { Readable } from "node:stream";
import type { Aedes, PublishPacket } from "aedes";
import type { BrokerLimits } from "./limits.js";
import { WILDCARD } from "./topic-rules.js";

/** The part of a broker that its types leave out. */
interface Persistent {
  persistence: {
    storeRetained(packet: PublishPacket): Promise<void>;
    createRetainedStreamCombi(filters: string[]): Readable;
  };
}

interface Kept {
  packet: PublishPacket;
  /** The login that published it last. */
  owner: string;
  bytes: number;
}

/** So that many tiny messages fill the store too. */
const ENTRY_OVERHEAD_BYTES = 256;
/** Matching so many topics takes about as long as handling a packet. */
const TOPICS_PER_PACKET = 50;

/**
 * Stores the apps' retained messages, up to a limit. Aedes would route each one only after storing
 * it, and then drop it as a duplicate if a later message had overtaken it.
 */
export class RetainedStore {
  readonly #persistence: Persistent["persistence"];
  readonly #limits: BrokerLimits;
  readonly #byTopic = new Map<string, Kept>();
  readonly #bytesByOwner = new Map<string, number>();
  #bytes = 0;

  constructor(aedes: Aedes, limits: BrokerLimits) {
    const { persistence } = aedes as unknown as Persistent;
    this.#persistence = persistence;
    this.#limits = limits;
    // Aedes tries every retained topic even against a plain filter, and each board sends one.
    const search = persistence.createRetainedStreamCombi.bind(persistence);
    persistence.createRetainedStreamCombi = (filters) =>
      filters.some((filter) => WILDCARD.test(filter))
        ? search(filters)
        : Readable.from(filters.flatMap((topic) => this.#byTopic.get(topic)?.packet ?? []));
  }

  /** What a subscription's search counts as, against its login's rate of packets. */
  searchCostPackets(filter: string): number {
    return WILDCARD.test(filter) ? this.#byTopic.size / TOPICS_PER_PACKET : 0;
  }

  /** False when the store or the owner's share is full. An empty payload clears the topic. */
  keep(owner: string, { topic, payload, ...fields }: PublishPacket): boolean {
    const bytes = payload.length === 0 ? 0 : ENTRY_OVERHEAD_BYTES + topic.length + payload.length;
    const old = this.#byTopic.get(topic);
    const ownBytes = (this.#bytesByOwner.get(owner) ?? 0) - (old?.owner === owner ? old.bytes : 0);
    if (ownBytes + bytes > this.#limits.retainedBytesPerLoginMax) return false;
    if (this.#bytes - (old?.bytes ?? 0) + bytes > this.#limits.retainedBytesMax) return false;
    if (old !== undefined) this.#count(old.owner, -old.bytes);
    this.#count(owner, bytes);
    // A copy, since the payload is a view that holds on to the whole chunk it came in.
    const copy = Buffer.alloc(Buffer.byteLength(payload), payload);
    // Aedes would send it to a wildcard subscriber at its own QoS, whatever that one asked for.
    const packet: PublishPacket = { ...fields, topic, payload: copy, qos: 0 };
    if (bytes === 0) this.#byTopic.delete(topic);
    else this.#byTopic.set(topic, { packet, owner, bytes });
    void this.#persistence.storeRetained(packet);
    return true;
  }

  #count(owner: string, bytes: number): void {
    this.#bytes += bytes;
    const ownBytes = (this.#bytesByOwner.get(owner) ?? 0) + bytes;
    if (ownBytes === 0) this.#bytesByOwner.delete(owner);
    else this.#bytesByOwner.set(owner, ownBytes);
  }
}
