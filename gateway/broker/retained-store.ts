import type { Retain } from "../aedes/retained.js";
import type { Message } from "../aedes/router.js";
import { WILDCARD } from "../aedes/topics.js";
import type { BrokerLimits } from "./limits.js";

interface Kept {
  /** The login that published it last. */
  owner: string;
  bytes: number;
}

/** So that many tiny messages fill the store too. */
const ENTRY_OVERHEAD_BYTES = 256;
/** Matching so many topics takes about as long as handling a packet. */
const TOPICS_PER_PACKET = 50;

/** Retains the apps' messages, up to a limit. */
export class RetainedStore {
  readonly #retain: Retain;
  readonly #limits: BrokerLimits;
  readonly #byTopic = new Map<string, Kept>();
  readonly #bytesByOwner = new Map<string, number>();
  #bytes = 0;

  constructor(retain: Retain, limits: BrokerLimits) {
    this.#retain = retain;
    this.#limits = limits;
  }

  /** What a subscription's search counts as, against its login's rate of packets. */
  searchCostPackets(filter: string): number {
    return WILDCARD.test(filter) ? this.#byTopic.size / TOPICS_PER_PACKET : 0;
  }

  /** False when the store or the owner's share is full. An empty payload clears the topic. */
  keep(owner: string, { topic, payload }: Message): boolean {
    const bytes = payload.length === 0 ? 0 : ENTRY_OVERHEAD_BYTES + topic.length + payload.length;
    const old = this.#byTopic.get(topic);
    const ownBytes = (this.#bytesByOwner.get(owner) ?? 0) - (old?.owner === owner ? old.bytes : 0);
    if (ownBytes + bytes > this.#limits.retainedBytesPerLoginMax) return false;
    if (this.#bytes - (old?.bytes ?? 0) + bytes > this.#limits.retainedBytesMax) return false;
    if (old !== undefined) this.#count(old.owner, -old.bytes);
    this.#count(owner, bytes);
    if (bytes === 0) this.#byTopic.delete(topic);
    else this.#byTopic.set(topic, { owner, bytes });
    this.#retain(topic, payload);
    return true;
  }

  #count(owner: string, bytes: number): void {
    this.#bytes += bytes;
    const ownBytes = (this.#bytesByOwner.get(owner) ?? 0) + bytes;
    if (ownBytes === 0) this.#bytesByOwner.delete(owner);
    else this.#bytesByOwner.set(owner, ownBytes);
  }
}
