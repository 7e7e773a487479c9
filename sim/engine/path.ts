/** The way between one board and the broker, and what faults have done to it. */
import type { ConnectionListener } from "../boards/backend.js";
import { createLink, type Direction, type Link, type LinkSpec } from "../physics/link.js";
import type { Random } from "../physics/random.js";
import type { Message } from "./broker.js";
import type { EventQueue } from "./event-queue.js";
import type { VirtualGateway } from "./virtual-gateway.js";
import { TcpConnection } from "./tcp-connection.js";

/** The board's end of the path. */
export interface Endpoint {
  readonly id: string;
  /** Its power has gone, so what its script still writes goes nowhere. */
  readonly isDying?: boolean;
  /** The true time on the board, which runs ahead while a handler busy-waits. */
  localMs(): number;
  /** When what the running handler writes will leave. */
  departureMs(): number;
  sent(message: Message): void;
  /** One of its messages has reached the broker. */
  published(message: Message): void;
  /** Its request for this filter has. */
  subscribed?(filter: string): void;
  /** One of its messages never will. */
  lost(message: Message): void;
  /** Called just before the board is handed the message's last byte. */
  delivered(message: Message): void;
  /** What to call once the board's script has read them, which a busy one does later. */
  whenRead?(messages: Message[]): (() => void) | undefined;
}

type History = Record<Direction, Message[]>;

/** How many messages each way the `duplicate` fault has to choose from. */
const HISTORY_LENGTH = 16;
const REPLAY_PERIOD_MS = 1000;

export class Path {
  /** Each counts the faults of its kind that are in force. */
  readonly faults = { outage: 0, "half-open": 0, duplicate: 0 };
  readonly extraDelayMs = { up: 0, down: 0 };
  /** Set ahead of a `duplicate` fault. Keeping messages for no reason slows the collector. */
  keepsHistory = false;
  /** Whether the board's radio sleeps between beacons. */
  isDozing = false;
  readonly connections = new Set<TcpConnection>();
  readonly random: Random;
  private readonly link: Link;
  /** Single packets draw their delays apart, so that they move none of a connection's. */
  private echoLink: Link | undefined;
  /** It outlives connections and boots, so that replays cross both. */
  private readonly history: History = { up: [], down: [] };

  constructor(
    readonly queue: EventQueue,
    readonly gateway: VirtualGateway,
    readonly endpoint: Endpoint,
    readonly spec: LinkSpec,
    random: Random,
  ) {
    this.link = createLink(spec, random.fork("delays"));
    this.random = random.fork("segments");
  }

  connect(listener: ConnectionListener, onSettled?: () => void): TcpConnection {
    return new TcpConnection(this, listener, onSettled);
  }

  delayMs(direction: Direction, link = this.link): number {
    const delayMs = link.delayMs(direction, this.queue.nowMs, this.isDozing);
    return Math.max(delayMs + this.extraDelayMs[direction], 0);
  }

  /** One packet there, and one back if the far end then `answers`. A fault loses either. */
  echo(answers: () => boolean, arrive: () => void): void {
    const { queue, faults } = this;
    const link = (this.echoLink ??= createLink(this.spec, this.random.fork("echoes")));
    const isUp = (): boolean => faults.outage + faults["half-open"] === 0;
    const carry = (direction: Direction, then: () => void): void => {
      if (isUp()) queue.after(this.delayMs(direction, link), () => isUp() && then());
    };
    queue.at(this.endpoint.departureMs(), () =>
      carry("up", () => answers() && carry("down", arrive)),
    );
  }

  isConnected(): boolean {
    return [...this.connections].some((connection) => connection.isLive);
  }

  cutConnections(): void {
    for (const connection of this.connections) connection.cut();
  }

  /** Notes a message as it sets out. Returns a copy to send after it, if one is due. */
  remember(direction: Direction, message: Message): Message | undefined {
    if (!this.keepsHistory) return undefined;
    if (this.history[direction].push(message) > HISTORY_LENGTH) this.history[direction].shift();
    return this.faults.duplicate > 0 ? duplicateOf(message) : undefined;
  }

  /** Returns the function that ends it. */
  startDuplicating(): () => void {
    const before = { up: this.history.up.toReversed(), down: this.history.down.toReversed() };
    let isInForce = true;
    const replayLater = (turn: number): void =>
      this.queue.after(REPLAY_PERIOD_MS, () => {
        if (!isInForce) return;
        this.replay(before, turn);
        replayLater(turn + 1);
      });
    this.faults.duplicate++;
    replayLater(0);
    return () => {
      isInForce = false;
      this.faults.duplicate--;
    };
  }

  /** In each direction: the next of those from before the fault, and any one of the latest. */
  private replay(before: History, turn: number): void {
    for (const direction of ["up", "down"] as const) {
      const [old, latest] = [before[direction], this.history[direction]];
      for (const message of [old[turn % old.length], latest[this.random.below(latest.length)]]) {
        if (!message) continue;
        const duplicate = duplicateOf(message);
        for (const connection of this.connections) connection.replay(direction, duplicate);
      }
    }
  }
}

function duplicateOf(message: Message): Message {
  const { origin } = message;
  return { ...message, origin: { ...origin, isDuplicate: true, first: origin.first ?? origin } };
}
