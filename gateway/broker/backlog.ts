import type { Duplex } from "node:stream";
import type { BrokerLimits } from "./limits.js";

/** What waits in a socket for a client that reads too slowly. */
export class Backlog {
  readonly #socket: Duplex;
  readonly #limits: BrokerLimits;
  /** Since the backlog last shrank. Each is several buffered writes, however short it is. */
  #packetCount = 0;
  #lastBytes = 0;

  constructor(socket: Duplex, limits: BrokerLimits) {
    this.#socket = socket;
    this.#limits = limits;
    // An emptied backlog has shrunk, even if the next packet is longer than all that it held.
    socket.on("drain", () => (this.#lastBytes = Infinity));
  }

  /** Call it for each packet that the socket had to buffer. False if that is past a limit. */
  admitPacket(): boolean {
    const bytes = this.#socket.writableLength;
    this.#packetCount = bytes > this.#lastBytes ? this.#packetCount + 1 : 1;
    this.#lastBytes = bytes;
    const { backlogBytesMax, backlogPacketsMax } = this.#limits;
    return bytes <= backlogBytesMax && this.#packetCount <= backlogPacketsMax;
  }
}
