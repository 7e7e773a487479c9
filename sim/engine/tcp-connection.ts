/** One TCP connection from a board to the broker, in virtual time. */
import type { Connection, ConnectionListener } from "../boards/backend.js";
import type { Direction } from "../physics/link.js";
import type { Broker, Message, Origin, Session, Transport } from "./broker.js";
import {
  CONNACK,
  CONNACK_SESSION_PRESENT,
  encodePublish,
  type Packet,
  PacketReader,
  type Receipt,
} from "./mqtt.js";
import type { Path } from "./path.js";

/** The board's bytes are parsed as they leave, since only their last byte's arrival matters. */
interface Outgoing {
  packet: Packet;
  origin: Origin;
  /** A publish, unless it is a duplicate. */
  message?: Message;
}

interface DownSegment {
  arrivesMs: number;
  bytes: string;
  /** The messages whose last byte it carries. */
  messages: Message[];
  acknowledges: boolean;
}

const UNREACHABLE_MS = 10;
const CONNECT_TIMEOUT_MS = 30_000;
const SPLIT_GAP_MS = 0.2;

/** A duplicate has no packet id: no network makes a PUBACK for a packet that was not sent. */
function unacknowledged({ topic, payload, retain, qos }: Message): Packet {
  return { type: "publish", topic, payload, retain, qos };
}

export class TcpConnection implements Connection, Transport {
  private readonly reader = new PacketReader();
  private readonly lastArrivalMs = { up: 0, down: 0 };
  private peer: { broker: Broker; session: Session } | undefined;
  /** Undefined once the board has closed its end, or lost power. */
  private listener: ConnectionListener | undefined;
  /** TCP never skips bytes, so once any have vanished nothing more gets through, either way. */
  private isSevered = false;
  /** Whether the handshake got back to the board. */
  private isOpen = false;
  /** The board closed its end in good order, so what it wrote still leaves. */
  private isEnded = false;
  private lastSegment: DownSegment | undefined;
  /** Nagle's algorithm: what waits for the acknowledgement of earlier data. */
  private held: Outgoing[] = [];
  private isUnacknowledged = false;
  /** Publishes that have neither reached the broker nor been lost, oldest first. */
  private readonly inFlight: Message[] = [];
  /** The broker's delayed acknowledgement. Anything that it sends first carries it. */
  private acknowledgeByMs = Infinity;

  constructor(
    private readonly path: Path,
    listener: ConnectionListener,
    /** Called when the handshake has ended either way, even if the board no longer listens. */
    private readonly onSettled?: () => void,
  ) {
    this.listener = listener;
    path.connections.add(this);
    path.queue.at(path.endpoint.departureMs(), () => this.shakeHands());
  }

  /** Whether the board has logged in over it, and both ends still hear each other. */
  get isLive(): boolean {
    const { peer } = this;
    return (
      !this.isSevered && peer?.session.mailbox !== undefined && peer.broker.isOpen(peer.session)
    );
  }

  write(bytes: string): void {
    const { queue, endpoint } = this.path;
    if (endpoint.isDying) return;
    const written = this.takeFromBoard(bytes);
    queue.atOrNow(endpoint.departureMs(), () => this.sendUp(this.withDuplicates(written)));
  }

  end(): void {
    if (this.path.endpoint.isDying) return this.abandon();
    this.isEnded = true;
    this.forgetBoard();
    this.path.queue.atOrNow(this.path.endpoint.departureMs(), () => {
      this.releaseHeld();
      this.carry("up", () => this.peer?.broker.drop(this.peer.session));
    });
  }

  drop(bytes: string): void {
    if (!this.path.endpoint.isDying) this.lose(this.takeFromBoard(bytes));
  }

  abandon(): void {
    this.lose(this.held.splice(0));
    this.forgetBoard();
  }

  /** An outage: what is in flight is lost, and both ends see the socket close. */
  cut(): void {
    this.sever();
    this.peer?.broker.drop(this.peer.session);
    this.peer = undefined;
    this.closeBoardEnd("connection lost");
  }

  replay(direction: Direction, message: Message): void {
    if (this.peer?.session.clientId === undefined) return;
    if (direction === "down") return this.sendDown(encodePublish(message, false), message);
    const packet = unacknowledged(message);
    this.carry("up", () => this.peer?.broker.receive(this.peer.session, packet, message.origin));
  }

  deliver(message: Message, isRetained: boolean, receipt?: Receipt): void {
    this.sendDown(encodePublish(message, isRetained, receipt), message);
    const duplicate = this.path.remember("down", message);
    if (duplicate) this.sendDown(encodePublish(message, isRetained), duplicate);
  }

  send(bytes: string): void {
    this.sendDown(bytes);
    // The embedded broker gives it a segment of its own, since a NodeMCU drops whatever shares one.
    if (bytes === CONNACK || bytes === CONNACK_SESSION_PRESENT) this.lastSegment = undefined;
  }

  close(): void {
    this.carry("down", () => this.closeBoardEnd());
  }

  private takeFromBoard(bytes: string): Outgoing[] {
    const { endpoint } = this.path;
    const origin = { nodeId: endpoint.id, sentMs: endpoint.localMs() };
    return this.reader.read(bytes).map((packet) => {
      if (packet.type !== "publish") return { packet, origin };
      const { topic, payload, retain, qos } = packet;
      const message = { topic, payload, retain, qos, origin };
      this.inFlight.push(message);
      endpoint.sent(message);
      return { packet, origin, message };
    });
  }

  /** Not before they leave, or a replay could overtake the handler that is writing them. */
  private withDuplicates(written: Outgoing[]): Outgoing[] {
    if (!this.path.keepsHistory) return written;
    const outgoing: Outgoing[] = [];
    for (const each of written) {
      outgoing.push(each);
      const duplicate = each.message && this.path.remember("up", each.message);
      if (duplicate) outgoing.push({ packet: unacknowledged(duplicate), origin: duplicate.origin });
    }
    return outgoing;
  }

  private lose(outgoing: Pick<Outgoing, "message">[]): void {
    for (const { message } of outgoing) {
      if (message && this.land(message)) this.path.endpoint.lost(message);
    }
  }

  /** Whether it was still in flight. */
  private land(message: Message): boolean {
    const place = this.inFlight.indexOf(message);
    if (place === 0) this.inFlight.shift();
    else if (place > 0) this.inFlight.splice(place, 1);
    return place >= 0;
  }

  private sever(): void {
    this.isSevered = true;
    this.lose(this.inFlight.map((message) => ({ message })));
  }

  private shakeHands(): void {
    const { queue, gateway, faults } = this.path;
    if (faults.outage > 0) {
      this.isSevered = true;
      return queue.after(UNREACHABLE_MS, () => this.closeBoardEnd("no connection"));
    }
    queue.after(
      CONNECT_TIMEOUT_MS,
      () => this.isOpen || this.closeBoardEnd("connection timed out"),
    );
    this.carry("up", () => {
      const { broker } = gateway;
      this.carry("down", () => {
        this.isOpen = broker !== undefined;
        this.onSettled?.();
        if (broker) this.listener?.opened();
        else this.closeBoardEnd("connection refused");
      });
      if (broker && !this.isSevered)
        this.peer = { broker, session: broker.accept(this, this.path.endpoint.id) };
    });
  }

  private sendUp(outgoing: Outgoing[]): void {
    // No acknowledgement will come to a severed connection, or to a board that has gone.
    const isHopeless = this.isSevered || (this.isUnacknowledged && !this.listener && !this.isEnded);
    if (isHopeless) return this.lose(outgoing);
    if (this.isUnacknowledged) return void this.held.push(...outgoing);
    const { spec, queue, endpoint } = this.path;
    this.isUnacknowledged = spec.nagleStallMs > 0;
    this.carry("up", () => {
      if (!this.peer) return this.lose(outgoing);
      const { broker, session } = this.peer;
      const dueMs = spec.nagleStallMs > 0 ? queue.nowMs + spec.nagleStallMs : Infinity;
      this.acknowledgeByMs = dueMs;
      for (const { packet, origin, message } of outgoing) {
        if (packet.type === "publish") broker.vet(session, packet);
        if (!broker.isOpen(session)) this.lose([{ message }]);
        else if (message && this.land(message)) endpoint.published(message);
        else if (packet.type === "subscribe")
          packet.filters.forEach((each) => endpoint.subscribed?.(each));
        broker.receive(session, packet, origin);
      }
      queue.at(this.acknowledgeByMs, () => this.acknowledgeByMs === dueMs && this.sendDown(""));
    });
  }

  private releaseHeld(): void {
    this.isUnacknowledged = false;
    if (this.held.length > 0) this.sendUp(this.held.splice(0));
  }

  private sendDown(bytes: string, message?: Message): void {
    const { random, spec } = this.path;
    const arrivesMs = this.arrivalMs("down");
    if (bytes.length > 1 && random.chance(spec.splitChance)) {
      const cut = 1 + random.below(bytes.length - 1);
      this.addSegment(arrivesMs, bytes.slice(0, cut));
      this.lastArrivalMs.down += SPLIT_GAP_MS;
      this.addSegment(arrivesMs + SPLIT_GAP_MS, bytes.slice(cut), message);
    } else this.addSegment(arrivesMs, bytes, message);
  }

  /** A segment that has caught up with the one before it is read together with it. */
  private addSegment(arrivesMs: number, bytes: string, message?: Message): void {
    if (this.isSevered) return;
    if (this.lastSegment?.arrivesMs !== arrivesMs) {
      const fresh = { arrivesMs, bytes: "", messages: [], acknowledges: false };
      this.lastSegment = fresh;
      this.path.queue.at(arrivesMs, () => this.receiveDown(fresh));
    }
    const segment = this.lastSegment;
    segment.bytes += bytes;
    if (message) segment.messages.push(message);
    segment.acknowledges ||= this.acknowledgeByMs < Infinity;
    this.acknowledgeByMs = Infinity;
  }

  private receiveDown(segment: DownSegment): void {
    if (this.lastSegment === segment) this.lastSegment = undefined;
    if (!this.listener || !this.getsThrough()) return;
    if (segment.acknowledges) this.releaseHeld();
    for (const message of segment.messages) this.path.endpoint.delivered(message);
    this.listener.received(segment.bytes, this.path.endpoint.whenRead?.(segment.messages));
  }

  private carry(direction: Direction, arrive: () => void): void {
    this.path.queue.at(this.arrivalMs(direction), () => this.getsThrough() && arrive());
  }

  /** A segment never overtakes an earlier one. */
  private arrivalMs(direction: Direction): number {
    if (!this.getsThrough()) return Infinity;
    const { path, lastArrivalMs } = this;
    const unhinderedMs = path.queue.nowMs + path.delayMs(direction);
    lastArrivalMs[direction] = Math.max(lastArrivalMs[direction], unhinderedMs);
    return lastArrivalMs[direction];
  }

  private getsThrough(): boolean {
    const { faults } = this.path;
    if (faults["half-open"] > 0 || faults.outage > 0) this.sever();
    return !this.isSevered;
  }

  private closeBoardEnd(error?: string): void {
    const { listener } = this;
    this.onSettled?.();
    this.lose(this.held.splice(0));
    this.forgetBoard();
    listener?.closed(error);
  }

  private forgetBoard(): void {
    this.listener = undefined;
    this.path.connections.delete(this);
  }
}
