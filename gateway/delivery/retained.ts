import { WILDCARD } from "../services/broker-rules/topics.js";
import type { StoreContext } from "./context.js";
import { FilterIndex } from "./filter-index.js";
import { Ledger } from "../services/broker-rules/ledger.js";
import { copyOf, type Message, type Qos, sizeBytes } from "./message.js";
import { fromRow, type Stored, toRow } from "./rows.js";

/** Matching so many topics takes about as long as handling a packet. */
const TOPICS_PER_PACKET = 50;

/** The last retained message of each topic. An empty one clears it. */
export class RetainedStore {
  readonly #context: StoreContext;
  readonly #byTopic = new Map<string, Message>();
  /** A topic counts against the login that published on it last. */
  readonly #ledger = new Ledger();

  constructor(context: StoreContext) {
    this.#context = context;
  }

  get bytes(): number {
    return this.#ledger.totalBytes;
  }

  /** What a subscription's search counts as, against its login's rate of packets. */
  searchCostPackets(filter: string): number {
    return WILDCARD.test(filter) ? this.#byTopic.size / TOPICS_PER_PACKET : 0;
  }

  /** False when the store or the sender's share is full. */
  keep(message: Message): boolean {
    const { journal, limits } = this.#context;
    const { sender, topic, payload } = message;
    const old = this.#byTopic.get(topic);
    if (payload.length > 0) {
      const oldBytes = old === undefined ? 0 : sizeBytes(old);
      const ownBytes = this.#ledger.bytesOf(sender) - (old?.sender === sender ? oldBytes : 0);
      if (ownBytes + sizeBytes(message) > limits.retainedBytesPerLoginMax) return false;
      if (this.bytes - oldBytes + sizeBytes(message) > limits.retainedBytesMax) return false;
    }
    if (old !== undefined) this.#count(old, -1);
    if (payload.length === 0) {
      this.#byTopic.delete(topic);
      journal.remove("retained", topic);
      return true;
    }
    const copy = copyOf(message);
    this.#set(copy);
    journal.put("retained", topic, () => toRow(copy));
    return true;
  }

  /** For the gateway's own, which it makes again at each start. They count against no limit. */
  keepInMemory(message: Message): void {
    this.#byTopic.set(message.topic, message);
  }

  /** Each once, with the highest QoS of the filters that match it. */
  search(filters: Map<string, Qos>): Map<Message, Qos> {
    const found = new Map<Message, Qos>();
    const note = (message: Message | undefined, qos: Qos = 0): void => {
      if (message !== undefined) found.set(message, found.get(message) || qos);
    };
    const index = new FilterIndex();
    const roots: string[] = [];
    for (const [filter, qos] of filters) {
      const wildcardAt = filter.search(WILDCARD);
      if (wildcardAt < 0) {
        note(this.#byTopic.get(filter), qos);
      } else {
        index.add(filter);
        roots.push(filter.slice(0, Math.max(wildcardAt - 1, 0)));
      }
    }
    if (roots.length === 0) return found;
    for (const [topic, message] of this.#byTopic) {
      if (!roots.some((root) => topic.startsWith(root))) continue;
      for (const filter of index.match(topic)) note(message, filters.get(filter));
    }
    return found;
  }

  restore(rows: Stored["retained"]): void {
    for (const [topic, row] of rows) {
      if (!this.#context.journal.isChanged("retained", topic)) this.#set(fromRow(row));
    }
  }

  #set(message: Message): void {
    this.#byTopic.set(message.topic, message);
    this.#count(message, 1);
  }

  #count(message: Message, sign: 1 | -1): void {
    this.#ledger.add(message.sender, sign * sizeBytes(message));
  }
}
