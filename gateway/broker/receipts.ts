import { generate } from "mqtt-packet";
import type { Receipt } from "../delivery/message.js";
import type { Outgoing } from "./outgoing.js";

interface Owed extends Receipt {
  packetId: number;
  qos: 1 | 2;
  isSafe: boolean;
}

/** The acknowledgements that one connection is owed. They keep their order, but for delayed ones. */
export class Receipts {
  readonly #outgoing: Outgoing;
  /** At QoS 2 an id is taken until the client releases it. */
  readonly #byPacketId = new Map<number, Owed>();
  readonly #line = new Set<Owed>();

  constructor(outgoing: Outgoing) {
    this.#outgoing = outgoing;
  }

  /** Undefined for a repeat of a message that has been taken. */
  open(packetId: number, qos: 1 | 2): Receipt | undefined {
    const earlier = this.#byPacketId.get(packetId);
    if (earlier !== undefined) {
      if (earlier.isSafe && !this.#line.has(earlier)) this.#acknowledge(earlier);
      return undefined;
    }
    const owed: Owed = {
      packetId,
      qos,
      isSafe: false,
      settle: () => {
        if (owed.isSafe) return;
        owed.isSafe = true;
        if (this.#line.has(owed)) this.#advance();
        else this.#acknowledge(owed);
      },
      delay: () => {
        if (!owed.isSafe && this.#line.delete(owed)) this.#advance();
      },
    };
    this.#byPacketId.set(packetId, owed);
    this.#line.add(owed);
    return owed;
  }

  release(packetId: number): void {
    if (this.#byPacketId.get(packetId)?.isSafe) this.#byPacketId.delete(packetId);
    this.#outgoing.send(generate({ cmd: "pubcomp", messageId: packetId }));
  }

  unsettled(): Receipt[] {
    return [...this.#byPacketId.values()].filter(({ isSafe }) => !isSafe);
  }

  #advance(): void {
    for (const owed of this.#line) {
      if (!owed.isSafe) return;
      this.#line.delete(owed);
      this.#acknowledge(owed);
    }
  }

  #acknowledge({ packetId, qos }: Owed): void {
    if (qos === 1) this.#byPacketId.delete(packetId);
    this.#outgoing.send(generate({ cmd: qos === 1 ? "puback" : "pubrec", messageId: packetId }));
  }
}
