import { encodePublish, type Message, type Qos } from "./message.js";

const PACKET_ID_MAX = 65_535;

/** A connection's packets, which go out in the order that they are given. */
export interface Outlet {
  send(packet: Buffer): void;
  sendEach<Item>(items: Item[], encode: (item: Item) => Buffer | undefined): void;
}

/** A QoS 1 message on its way to kept sessions. */
export interface Parcel {
  readonly name: string;
  readonly message: Message;
  readonly bytes: number;
  readonly isRetained: boolean;
  takenMs: number;
  /** The packet id that it has in each session that has not acknowledged it. */
  readonly recipients: Map<Session, number>;
}

/** One client id's subscriptions, and what it has yet to acknowledge. */
export class Session {
  readonly filters = new Map<string, Qos>();
  /** By packet id, oldest first. */
  readonly waiting = new Map<number, { parcel: Parcel; wasSent: boolean }>();
  /** The connection that has it. */
  holder: object | undefined;
  /** Set once the holder has had its CONNACK. */
  outgoing: Outlet | undefined;
  /** The uptime at which it was last known to be in use. */
  seenMs = 0;
  /** The uptime at which a message first found no room in it, since it was last connected. */
  fullSinceMs: number | undefined;
  #lastPacketId = 0;

  constructor(
    readonly id: string,
    readonly login: string,
    /** Only a kept session has one. It tells the login from a revoked one of its name. */
    readonly issue: string | undefined,
  ) {}

  get isKept(): boolean {
    return this.issue !== undefined;
  }

  get isOutOfPacketIds(): boolean {
    return this.waiting.size === PACKET_ID_MAX - 1;
  }

  /** Who it is, for the log. */
  get sender(): { login: string; address: undefined } {
    return { login: this.login, address: undefined };
  }

  /** What waits goes out before anything else. */
  attach(holder: object, outgoing: Outlet): void {
    if (holder !== this.holder) return;
    this.outgoing = outgoing;
    outgoing.sendEach([...this.waiting.values()], ({ parcel }) => this.encode(parcel));
  }

  /** If it is connected. */
  send(parcel: Parcel): void {
    const packet = this.outgoing && this.encode(parcel);
    if (packet !== undefined) this.outgoing?.send(packet);
  }

  nextPacketId(): number {
    do this.#lastPacketId = (this.#lastPacketId % PACKET_ID_MAX) + 1;
    while (this.waiting.has(this.#lastPacketId));
    return this.#lastPacketId;
  }

  /** Undefined if it no longer waits. */
  encode(parcel: Parcel): Buffer | undefined {
    const packetId = parcel.recipients.get(this);
    const entry = this.waiting.get(packetId ?? 0);
    if (entry === undefined) return undefined;
    const isRepeat = entry.wasSent;
    entry.wasSent = true;
    return encodePublish(parcel.message, { packetId, isRetained: parcel.isRetained, isRepeat });
  }
}
