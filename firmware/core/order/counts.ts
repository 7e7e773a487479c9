/** Records of counts by name: vectors, and the last message on each topic. */
import { compareLists, type Ranked, RANKED_NAME } from "./lists.js";
import type { TextPort } from "./port.js";

export type Counts = Record<string, number>;

/** 0 for a name that is absent, even one such as `constructor` that every object inherits. */
export function countOf(counts: Counts, name: string): number {
  return typeof counts[name] === "number" ? counts[name] : 0;
}

/** A copy that lacks each `node/topic` of an id. */
export function withoutNode(counts: Counts, id: string): Counts {
  const kept: Counts = {};
  for (const name in counts) {
    if (name.indexOf(`${id}/`) !== 0) kept[name] = counts[name];
  }
  return kept;
}

/** Drops the lowest counts, which are the oldest messages, until the JSON that it returns fits. */
export function keepLatest(port: TextPort, counts: Counts, bytesMax: number): string {
  while (true) {
    const json = port.toJson(counts);
    if (json.length <= bytesMax) return json;
    let lowest = [Infinity] as unknown as Ranked;
    for (const name in counts) {
      if (compareLists([counts[name], name], lowest) < 0) lowest = [counts[name], name];
    }
    port.remove(counts, lowest[RANKED_NAME]);
  }
}
