import { Qlobber } from "qlobber";
import { WILDCARD } from "../services/broker-rules/topics.js";

/** Finds the filters that match a topic, without trying each. */
export class FilterIndex {
  readonly #trie = new Qlobber<string>({
    separator: "/",
    wildcard_one: "+",
    wildcard_some: "#",
    match_empty_levels: true,
  });

  add(filter: string): void {
    this.#trie.add(filter, filter);
  }

  remove(filter: string): void {
    this.#trie.remove(filter, filter);
  }

  match(topic: string): string[] {
    const filters = this.#trie.match(topic);
    // MQTT 4.7.2: a leading wildcard does not reach the topics that start with "$".
    return topic.startsWith("$") ? filters.filter((filter) => !WILDCARD.test(filter[0])) : filters;
  }
}
