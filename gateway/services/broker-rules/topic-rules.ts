import {
  GROUP_STATUS_TOPIC,
  MEMBER_TOPIC,
  WITNESS_TOPIC,
} from "../../../firmware/core/group/wire.js";
import { VERIFY_TOPIC } from "../../../firmware/core/verify-wire.js";
import {
  APP_TOPIC,
  ASK_ROW_TOPIC,
  DESK_TOPIC,
  ERAS_TOPIC,
  EVENT_TOPIC,
  GRANTS_TOPIC,
  LEAVE_TOPIC,
  REFUSED_TOPIC,
  REPLY_TOPIC,
  REQUEST_TOPIC,
  STATUS_TOPIC,
  UTC_TOPIC,
} from "../../../firmware/core/wire.js";
import { isRoutable, WILDCARD } from "./topics.js";

/** `routed` goes to subscribers, `to-operator` to them and the site, and the rest to the site alone. */
export type Publication =
  | "request"
  | "leave"
  | "event"
  | "member"
  | "verify"
  | "ask-row"
  | "to-operator"
  | "routed"
  | "forbidden";

/** The login of whoever holds the data folder. No id has an "@", so no board can be issued it. */
export function operatorNameOf(prefix: string): string {
  return `operator@${prefix}`;
}

/** What a login may do. All of the prefix is closed but for the topics named here. */
export class TopicRules {
  readonly #prefix: string;
  readonly #operator: string;

  constructor(prefix: string) {
    this.#prefix = prefix;
    this.#operator = operatorNameOf(prefix);
  }

  classify(name: string, topic: string): Publication {
    if (name === this.#operator) {
      if (topic.startsWith(this.#prefix + ASK_ROW_TOPIC)) return "ask-row";
      const isOpen = topic.startsWith(this.#prefix + DESK_TOPIC) || !this.#isReserved(topic);
      return isOpen ? "routed" : "forbidden";
    }
    if (topic === this.#prefix + REQUEST_TOPIC + name) return "request";
    if (topic === this.#prefix + LEAVE_TOPIC + name) return "leave";
    if (topic === this.#prefix + EVENT_TOPIC + name) return "event";
    if (topic === this.#prefix + MEMBER_TOPIC + name) return "member";
    if (topic === this.#prefix + VERIFY_TOPIC + name) return "verify";
    if (topic === this.#prefix + APP_TOPIC + name) return "to-operator";
    return this.#isReserved(topic) ? "forbidden" : "routed";
  }

  mayLeaveWill(name: string, topic: string): boolean {
    if (!isRoutable(topic)) return false;
    const publication = this.classify(name, topic);
    return publication === "leave" || publication === "routed";
  }

  mayRead(name: string, topic: string): boolean {
    return (
      !this.#isReserved(topic) ||
      topic.startsWith(this.#prefix + STATUS_TOPIC) ||
      topic.startsWith(this.#prefix + GROUP_STATUS_TOPIC) ||
      topic === this.#prefix + UTC_TOPIC ||
      topic === this.#prefix + ERAS_TOPIC ||
      topic === this.#prefix + GRANTS_TOPIC ||
      topic === this.#prefix + WITNESS_TOPIC + name ||
      topic === this.#prefix + REPLY_TOPIC + name ||
      topic === this.#prefix + DESK_TOPIC + name ||
      topic === this.refusedTopicOf(name) ||
      (name === this.#operator && topic.startsWith(this.#prefix + APP_TOPIC))
    );
  }

  /** Where a login is told of a refused filter, since NodeMCU's client hides the answer's code. */
  refusedTopicOf(name: string): string {
    return this.#prefix + REFUSED_TOPIC + name;
  }

  /** A wildcard is granted, and `mayRead` then judges each message. */
  maySubscribe(name: string, filter: string): boolean {
    return WILDCARD.test(filter) ? !isUnder("$SYS", filter) : this.mayRead(name, filter);
  }

  #isReserved(topic: string): boolean {
    return isUnder(this.#prefix, topic) || isUnder("$SYS", topic);
  }
}

function isUnder(root: string, topic: string): boolean {
  return topic.startsWith(root) && (topic.length === root.length || topic[root.length] === "/");
}
