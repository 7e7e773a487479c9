/** What the broker holds for one client: its subscriptions, and what it has yet to acknowledge. */
import type { Message, Subscriber, Transport } from "./broker.js";
import type { EmbeddedRules } from "./embedded-rules.js";
import type { EventQueue } from "./event-queue.js";
import { encodePacketId, type Qos } from "./mqtt.js";

export interface Subscription {
  pattern: RegExp;
  qos: Qos;
}

interface Letter {
  message: Message;
  isRetained: boolean;
  takenMs: number;
  wasSent: boolean;
}

const PACKET_ID_MAX = 65_535;

export class Mailbox implements Subscriber {
  readonly subscriptions = new Map<string, Subscription>();
  /** Undefined while the client is away. */
  private transport: Transport | undefined;
  /** By packet id, oldest first. */
  private readonly letters = new Map<string, Letter>();
  private lastPacketId = 0;
  private closedMs = 0;

  constructor(
    private readonly queue: EventQueue,
    private readonly login: string,
    /** Whether it outlives the connection. */
    readonly isKept: boolean,
    private readonly rules: EmbeddedRules | undefined,
  ) {}

  open(transport: Transport): void {
    this.transport = transport;
    this.dropExpired();
    for (const [packetId, letter] of this.letters) this.send(packetId, letter);
  }

  close(): void {
    this.transport = undefined;
    this.closedMs = this.queue.nowMs;
  }

  empty(): void {
    for (const packetId of this.letters.keys()) this.acknowledge(packetId);
  }

  deliver(message: Message, isRetained: boolean): void {
    if (this.rules?.mayRead(this.login, message.topic) === false) return;
    if (!message.qos || !this.wantsQos1(message.topic)) {
      return this.transport?.deliver(message, isRetained);
    }
    const { nowMs } = this.queue;
    this.dropExpired();
    if (this.letters.size === PACKET_ID_MAX) return;
    if (this.rules?.hold(this.login, message, this.transport ? 0 : nowMs - this.closedMs) === false)
      return;
    const packetId = this.freePacketId();
    const letter = { message, isRetained, takenMs: nowMs, wasSent: false };
    this.letters.set(packetId, letter);
    this.send(packetId, letter);
  }

  acknowledge(packetId: string): void {
    const letter = this.letters.get(packetId);
    if (letter) this.rules?.release(this.login, letter.message);
    this.letters.delete(packetId);
  }

  private dropExpired(): void {
    for (const [packetId, { message, takenMs }] of this.letters) {
      if (this.rules?.mayStillWait(this.login, message, this.queue.nowMs - takenMs) !== false)
        return;
      this.acknowledge(packetId);
    }
  }

  private wantsQos1(topic: string): boolean {
    return [...this.subscriptions.values()].some(({ pattern, qos }) => qos && pattern.test(topic));
  }

  private freePacketId(): string {
    do this.lastPacketId = (this.lastPacketId % PACKET_ID_MAX) + 1;
    while (this.letters.has(encodePacketId(this.lastPacketId)));
    return encodePacketId(this.lastPacketId);
  }

  private send(packetId: string, letter: Letter): void {
    if (!this.transport) return;
    this.transport.deliver(letter.message, letter.isRetained, { packetId, isDup: letter.wasSent });
    letter.wasSent = true;
  }
}
