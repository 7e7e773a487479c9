/** Mosquitto acknowledges and drops what its ACL does not grant. So the gateway names the grants, and this warns. */
import * as z from "zod/mini";
import { overlaps } from "./topics.js";

const GRANTS = z.tuple([z.literal(1), z.array(z.string())]);
/** Further ones are neither kept for the grants' arrival nor warned of. */
const TOPICS_MAX = 100;

export class Grants {
  readonly #prefix: string;
  readonly #warn: (text: string) => void;
  #filters: string[] | undefined;
  readonly #unjudged = new Set<string>();
  readonly #warnedOf = new Set<string>();

  constructor(prefix: string, warn: (text: string) => void) {
    this.#prefix = prefix;
    this.#warn = warn;
  }

  take(text: string): void {
    try {
      this.#filters = [`${this.#prefix}/#`, ...GRANTS.parse(JSON.parse(text))[1]];
    } catch {
      this.#filters = undefined;
      return;
    }
    for (const topic of this.#unjudged) this.check(topic);
    this.#unjudged.clear();
  }

  /** For a topic or a filter that the app uses. */
  check(topic: string): void {
    if (this.#filters === undefined) {
      if (this.#unjudged.size < TOPICS_MAX) this.#unjudged.add(topic);
      return;
    }
    if (this.#filters.some((filter) => overlaps(filter, topic))) return;
    if (this.#warnedOf.has(topic) || this.#warnedOf.size >= TOPICS_MAX) return;
    this.#warnedOf.add(topic);
    this.#warn(
      `Mosquitto's ACL does not grant ${topic}, so its messages are lost. Add it with: driftlock credentials --mosquitto --topics`,
    );
  }
}
