/** The patches to one of Aedes's clients, and to its socket. */
import type { Duplex } from "node:stream";
import type { Client } from "aedes";
import { generate } from "mqtt-packet";

/** Decides what Aedes would otherwise decide for a socket. */
export interface SocketOwner {
  /**
   * The next bytes to parse, or null for none yet. It is asked when bytes come, when the last ones
   * have been handled, once the login has been answered, and after `readAgain`.
   */
  read(): Buffer | null;
  /** The socket had to buffer a packet. Nothing waits for it to drain, so set a limit. */
  onBuffered(): void;
}

/** The part of a client that its types leave out. */
interface Internals {
  /** By filter. It has no prototype. */
  subscriptions: Record<string, unknown>;
  waitForDrain(done: () => void): void;
}

const DISCARDED = new Error("The connection closed with data unsent");

export class MqttClient {
  readonly #client: Client & Internals;
  readonly #socket: Duplex;
  readonly #owner: SocketOwner;

  constructor(client: Client, socket: Duplex, owner: SocketOwner) {
    this.#client = client as Client & Internals;
    this.#socket = socket;
    this.#owner = owner;

    // Left alone, Aedes parses all that has come, and buffers a packet of any length. It pulls with
    // read(null), while Node and the owner give a size or nothing.
    const read = socket.read;
    socket.read = (size) => (size === null ? owner.read() : read.call(socket, size));

    // Aedes holds up the publisher, and so its time requests, until a subscriber's socket drains.
    this.#client.waitForDrain = (done) => {
      owner.onBuffered();
      setImmediate(done);
    };

    // Given no error, Node makes one for each waiting write: 40 ms for a backlog of status rows.
    const destroy = socket.destroy;
    socket.destroy = (error) =>
      destroy.call(socket, error ?? (socket.writableLength > 0 ? DISCARDED : undefined));
  }

  /** Known by the time that the login is judged. */
  get id(): string {
    return this.#client.id;
  }

  /** Its login has been accepted and answered. */
  get isConnected(): boolean {
    return this.#client.connected;
  }

  /** Up to date for each filter of a packet that holds many. */
  get subscriptionCount(): number {
    return Object.keys(this.#client.subscriptions).length;
  }

  isSubscribedTo(filter: string): boolean {
    return filter in this.#client.subscriptions;
  }

  /** For bytes that the owner held back, of which the socket will not tell Aedes again. */
  readAgain(): void {
    if (!this.#socket.destroyed) this.#socket.emit("readable");
  }

  /** Goes past Aedes's queues. It cannot split one of Aedes's packets, as each is written at once. */
  readonly send = (topic: string, payload: string): void => {
    const packet = generate({ cmd: "publish", topic, payload, qos: 0, dup: false, retain: false });
    if (!this.#socket.write(packet)) this.#owner.onBuffered();
  };

  /** Its will, if it has one, goes through the hooks. */
  close(): void {
    this.#client.close();
  }
}
