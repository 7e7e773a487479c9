import type { Publish } from "../network/publish.js";

/** Each costs a system call for every subscriber, and a big fleet changes hundreds in a tick. */
const TURN_ROWS_MAX = 4;

/** Publishes status rows a few at a time, between reads of the sockets. */
export class RowOutbox {
  readonly #publish: Publish;
  /** A newer row replaces one that still waits, so there is at most one for each board. */
  readonly #payloadByTopic = new Map<string, string>();
  #turn: NodeJS.Immediate | undefined;

  constructor(publish: Publish) {
    this.#publish = publish;
  }

  add(topic: string, payload: string): void {
    this.#payloadByTopic.set(topic, payload);
    this.#turn ??= setImmediate(this.#drain);
  }

  stop(): void {
    clearImmediate(this.#turn);
  }

  readonly #drain = (): void => {
    let count = 0;
    for (const [topic, payload] of this.#payloadByTopic) {
      this.#payloadByTopic.delete(topic);
      this.#publish(topic, payload);
      if (++count === TURN_ROWS_MAX) break;
    }
    this.#turn = this.#payloadByTopic.size > 0 ? setImmediate(this.#drain) : undefined;
  };
}
