/** The patches to one of Aedes's clients, and to its stream. */
import type { EventEmitter } from "node:events";
import type { Duplex } from "node:stream";
import type { Client } from "aedes";
import type { Packet } from "mqtt-packet";

/** Decides what Aedes would otherwise decide for a stream. */
export interface StreamOwner {
  /**
   * The next bytes to parse, or null for none yet. It is asked when bytes come, once the login has
   * been answered, and after `readAgain`.
   */
  read(): Buffer | null;
  /** CONNACK has been written, and no later packet has been read. */
  onConnected(): void;
  /** Each packet between the login and DISCONNECT, in the turn that read it. */
  onPacket(packet: Packet): void;
}

/** The part of a client that its types leave out. */
interface Internals {
  _parser: EventEmitter;
  _keepaliveTimer: NodeJS.Timeout | null;
}

export class MqttClient {
  readonly #client: Client;
  readonly #stream: Duplex;

  constructor(client: Client, stream: Duplex, owner: StreamOwner) {
    this.#client = client;
    this.#stream = stream;

    // Left alone, Aedes parses all that has come, and buffers a packet of any length. It pulls with
    // read(null), while Node and the owner give a size or nothing.
    const read = stream.read;
    stream.read = (size) => (size === null ? owner.read() : read.call(stream, size));

    // Aedes acknowledges a message before it is stored, and routes each kind at its own pace, so
    // that one overtakes another and has it dropped as a duplicate.
    const internals = client as Client & Internals;
    const parser = internals._parser;
    const [giveToAedes] = parser.listeners("packet");
    parser.removeAllListeners("packet").on("packet", (packet: Packet) => {
      if (stream.destroyed) return;
      if (!client.connected || packet.cmd === "disconnect") return giveToAedes.call(parser, packet);
      internals._keepaliveTimer?.refresh();
      owner.onPacket(packet);
    });
    client.once("connected", () => owner.onConnected());
  }

  /** Known by the time that the login is judged. */
  get id(): string {
    return this.#client.id;
  }

  /** Its login has been accepted and answered. */
  get isConnected(): boolean {
    return this.#client.connected;
  }

  /** For bytes that the owner held back, of which the stream will not tell Aedes again. */
  readAgain(): void {
    if (!this.#stream.destroyed) this.#stream.emit("readable");
  }
}
