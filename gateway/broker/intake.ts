import type { Duplex } from "node:stream";
import type { Allowance } from "./allowance.js";
import type { PacketSizeGuard } from "./packet-size-guard.js";

/** One turn of the event loop gives a connection no more, so that others are read in between. */
export const TURN_PACKETS_MAX = 4;
const TURN_BYTES_MAX = 16 * 1024;

export interface IntakeOwner {
  /** Undefined until the login has been accepted and answered. */
  allowance(): Allowance | undefined;
  /** Bytes are about to be parsed. */
  onRead(): void;
  onTooLong(): void;
  onSlowed(): void;
  /** A rest is over, so `read` may have bytes again. */
  onRested(): void;
}

/**
 * Decides how much of a socket is parsed, and when: all that has come can be 30,000 packets. What
 * has to wait stays in the stream, and once that is full TCP slows the sender.
 */
export class Intake {
  readonly #socket: Duplex;
  readonly #guard: PacketSizeGuard;
  readonly #owner: IntakeOwner;
  #isResting = false;

  constructor(socket: Duplex, guard: PacketSizeGuard, owner: IntakeOwner) {
    this.#socket = socket;
    this.#guard = guard;
    this.#owner = owner;
  }

  read(): Buffer | null {
    const [socket, guard] = [this.#socket, this.#guard];
    const allowance = this.#owner.allowance();
    // What follows the login waits until that has been answered.
    if (this.#isResting || (allowance === undefined && guard.packetCount > 0)) return null;
    if (allowance !== undefined && socket.readableLength > 0) {
      const waitMs = Math.max(allowance.packets.waitMs(), allowance.bytes.waitMs());
      if (waitMs > 0) {
        this.#owner.onSlowed();
        this.#rest(waitMs);
        return null;
      }
    }

    const size = socket.readableLength > TURN_BYTES_MAX ? TURN_BYTES_MAX : undefined;
    const chunk: Buffer | null = socket.read(size);
    if (chunk === null) return null;
    this.#owner.onRead();
    const countBefore = guard.packetCount;
    const length = guard.admit(chunk, allowance === undefined ? 1 : TURN_PACKETS_MAX);
    if (length === undefined) {
      this.#owner.onTooLong();
      return null;
    }
    allowance?.packets.charge(guard.packetCount - countBefore);
    allowance?.bytes.charge(length);
    if (length < chunk.length) socket.unshift(chunk.subarray(length));
    if (socket.readableLength > 0) this.#rest(0);
    return length < chunk.length ? chunk.subarray(0, length) : chunk;
  }

  #rest(forMs: number): void {
    this.#isResting = true;
    const wake = (): void => {
      this.#isResting = false;
      this.#owner.onRested();
    };
    if (forMs === 0) setImmediate(wake);
    else setTimeout(wake, Math.ceil(forMs)).unref();
  }
}
