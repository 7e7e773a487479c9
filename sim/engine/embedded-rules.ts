/** What the gateway's own broker refuses, by its default limits. Each refusal is told in words. */
import { DEFAULT_PREFIX } from "../../firmware/core/wire.js";
import { DEFAULT_LIMITS } from "../../gateway/broker/limits.js";
import { TopicRules } from "../../gateway/broker/topic-rules.js";
import { isRoutable } from "../../gateway/broker/topics.js";
import { legible } from "./legible.js";
import type { Publication } from "./mqtt.js";

const TOPICS = new TopicRules(DEFAULT_PREFIX);

export class EmbeddedRules {
  constructor(private readonly onRefusal: (login: string, message: string) => void) {}

  mayRead(login: string, topic: string): boolean {
    return TOPICS.mayRead(login, topic);
  }

  /** A refusal closes the connection. */
  mayPublish(login: string, { topic, payload }: Publication): boolean {
    const refuse = (cause: string): false => this.refuse(login, "a message on", topic, cause);
    if (TOPICS.classify(login, topic) === "forbidden") return refuse("the topic is reserved");
    if (!isRoutable(topic)) return refuse("the topic has too many levels");
    const { packetBytesMax } = DEFAULT_LIMITS;
    return (
      topic.length + payload.length < packetBytesMax || refuse(`it is over ${packetBytesMax} bytes`)
    );
  }

  /** `otherCount` is how many other filters the client has. */
  maySubscribe(login: string, filter: string, otherCount: number): boolean {
    const { filterLengthMax, subscriptionsMax } = DEFAULT_LIMITS;
    const refuse = (cause: string): false => this.refuse(login, "a subscription to", filter, cause);
    if (!TOPICS.maySubscribe(login, filter)) return refuse("the topic is reserved");
    if (filter.length > filterLengthMax) return refuse(`it is over ${filterLengthMax} bytes`);
    return otherCount < subscriptionsMax || refuse(`the board has ${subscriptionsMax} already`);
  }

  private refuse(login: string, what: string, topic: string, cause: string): false {
    this.onRefusal(login, `the gateway refuses ${what} ${legible(topic)}: ${cause}`);
    return false;
  }
}
