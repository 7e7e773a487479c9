/** The patches to Aedes's store of retained messages. */
import { Readable } from "node:stream";
import type { Aedes, PublishPacket } from "aedes";
import { WILDCARD } from "./topics.js";

/** The part of a broker that its types leave out. */
interface Internals {
  persistence: {
    storeRetained(packet: PublishPacket): Promise<void>;
    createRetainedStreamCombi(filters: string[]): Readable;
  };
}

/** Keeps a message for later subscribers, and sends it to nobody now. An empty one clears the topic. */
export type Retain = (topic: string, payload: Buffer | string) => void;

export function takeOverRetained(aedes: Aedes): Retain {
  const { persistence } = aedes as Aedes & Internals;
  const byTopic = new Map<string, PublishPacket>();

  // Aedes tries every retained topic even against a plain filter, and each board sends one.
  const search = persistence.createRetainedStreamCombi.bind(persistence);
  persistence.createRetainedStreamCombi = (filters) =>
    filters.some((filter) => WILDCARD.test(filter))
      ? search(filters)
      : Readable.from(filters.flatMap((topic) => byTopic.get(topic) ?? []));

  return (topic, view) => {
    // A copy, since a parsed payload is a view that holds on to the whole chunk it came in.
    const payload = Buffer.alloc(Buffer.byteLength(view), view);
    // Aedes would send it to a wildcard subscriber at its own QoS, whatever that one asked for.
    const qos = 0;
    const packet: PublishPacket = { cmd: "publish", topic, payload, qos, dup: false, retain: true };
    if (payload.length === 0) byTopic.delete(topic);
    else byTopic.set(topic, packet);
    void persistence.storeRetained(packet);
  };
}
