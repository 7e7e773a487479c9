import type { Duplex } from "node:stream";
import type { Outlet } from "../delivery/session.js";
import type { BrokerLimits } from "../services/broker-rules/limits.js";

/** One turn of the event loop sends a connection no more of its backlog. */
const TURN_PACKETS_MAX = 64;
/** What a packet that is still to be made holds meanwhile. */
const REFERENCE_BYTES = 8;

interface Run {
  packets: Iterator<Buffer>;
  bytes: number;
}

/** All that goes to one client, in one order. It never holds up the caller. */
export class Outgoing implements Outlet {
  readonly #socket: Duplex;
  readonly #limits: BrokerLimits;
  readonly #onOverflow: () => void;
  /** Oldest first. */
  readonly #backlog = new Set<Run>();
  #backlogBytes = 0;

  constructor(socket: Duplex, limits: BrokerLimits, onOverflow: () => void) {
    this.#socket = socket;
    this.#limits = limits;
    this.#onOverflow = onOverflow;
  }

  send(packet: Buffer): void {
    if (!this.#socket.writable) return;
    if (this.#backlog.size === 0 && !this.#socket.writableNeedDrain) this.#socket.write(packet);
    else this.#add({ packets: [packet].values(), bytes: packet.length });
  }

  /** Each is encoded only when the socket can take it, so together they may exceed the backlog. */
  sendEach<Item>(items: Item[], encode: (item: Item) => Buffer | undefined): void {
    if (items.length === 0) return;
    function* packets(): Generator<Buffer> {
      for (const item of items) {
        const packet = encode(item);
        if (packet !== undefined) yield packet;
      }
    }
    this.#add({ packets: packets(), bytes: items.length * REFERENCE_BYTES });
  }

  #add(run: Run): void {
    const { backlogBytesMax, backlogPacketsMax } = this.#limits;
    this.#backlogBytes += run.bytes;
    const { size } = this.#backlog.add(run);
    if (this.#backlogBytes > backlogBytesMax || size > backlogPacketsMax) this.#onOverflow();
    else if (size === 1) this.#drain();
  }

  readonly #drain = (): void => {
    const socket = this.#socket;
    if (!socket.writable) return;
    let count = 0;
    socket.cork();
    for (const run of this.#backlog) {
      let isOver = false;
      while (!isOver && count < TURN_PACKETS_MAX && !socket.writableNeedDrain) {
        const next = run.packets.next();
        if (next.done) isOver = true;
        else socket.write(next.value);
        count += 1;
      }
      if (!isOver) break;
      this.#backlog.delete(run);
      this.#backlogBytes -= run.bytes;
    }
    socket.uncork();
    if (this.#backlog.size === 0) return;
    if (socket.writableNeedDrain) socket.once("drain", () => setImmediate(this.#drain));
    else setImmediate(this.#drain);
  };
}
