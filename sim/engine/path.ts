/** The way between one board and the broker, and what faults have done to it. */
import type { ConnectionListener } from "../board/backend.js";
import { createLink, type Direction, type Link, type LinkSpec } from "../physics/link.js";
import type { Random } from "../physics/random.js";
import type { Message } from "./broker.js";
import type { EventQueue } from "./event-queue.js";
import type { Host } from "./host.js";
import { TcpConnection } from "./tcp-connection.js";

/** The board's end of the path. */
export interface Endpoint {
  readonly id: string;
  /** The true time on the board, which runs ahead while a handler busy-waits. */
  localMs(): number;
  /** When what the running handler writes will leave. */
  departureMs(): number;
  sent(message: Message): void;
  /** One of its messages has reached the broker. */
  published(message: Message): void;
  /** Called just before the board is handed the message's last byte. */
  delivered(message: Message): void;
}

/** How many messages each way the `duplicate` fault has to choose from. */
const HISTORY_LENGTH = 16;

export class Path {
  /** Each counts the faults of its kind that are in force. */
  readonly faults = { outage: 0, "half-open": 0, duplicate: 0 };
  readonly extraDelayMs = { up: 0, down: 0 };
  readonly connections = new Set<TcpConnection>();
  readonly random: Random;
  private readonly link: Link;
  /** It outlives connections and boots, so that replays cross both. */
  private readonly history: Record<Direction, Message[]> = { up: [], down: [] };

  constructor(
    readonly queue: EventQueue,
    readonly host: Host,
    readonly endpoint: Endpoint,
    readonly spec: LinkSpec,
    random: Random,
  ) {
    this.link = createLink(spec, random.fork("delays"));
    this.random = random.fork("segments");
  }

  connect(listener: ConnectionListener): TcpConnection {
    return new TcpConnection(this, listener);
  }

  delayMs(direction: Direction): number {
    const delayMs = this.link.delayMs(direction, this.queue.nowMs) + this.extraDelayMs[direction];
    return Math.max(delayMs, 0);
  }

  cutConnections(): void {
    for (const connection of this.connections) connection.cut();
  }

  /** Notes a message as it sets out. Returns a copy to send after it, if one is due. */
  remember(direction: Direction, message: Message): Message | undefined {
    if (this.history[direction].push(message) > HISTORY_LENGTH) this.history[direction].shift();
    return this.faults.duplicate > 0 ? duplicateOf(message) : undefined;
  }

  eachSecond(): void {
    if (this.faults.duplicate === 0) return;
    for (const direction of ["up", "down"] as const) {
      const history = this.history[direction];
      if (history.length === 0) continue;
      const message = duplicateOf(history[this.random.below(history.length)]);
      for (const connection of this.connections) connection.replay(direction, message);
    }
  }
}

function duplicateOf(message: Message): Message {
  return { ...message, origin: { ...message.origin, isDuplicate: true } };
}
