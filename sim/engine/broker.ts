/** A deterministic MQTT broker with clean sessions. It takes no time and refuses no login. */
import type { EventQueue } from "./event-queue.js";
import {
  CONNACK,
  encodeSuback,
  encodeUnsuback,
  hasWildcard,
  type Packet,
  PINGRESP,
  type Publication,
  topicPattern,
} from "./mqtt.js";

/** What only the simulator knows about one write's messages. Observers use it, and boards never see it. */
export interface Origin {
  /** The node that sent it. Undefined for the gateway, a will or a scenario's input. */
  nodeId?: string;
  /** True time. The gateway's reply carries that of the request. */
  sentMs: number;
  isTimeReply?: boolean;
  isDuplicate?: boolean;
  /** What a duplicate was copied from. */
  first?: Origin;
}

export interface Message extends Publication {
  origin: Origin;
}

export interface Subscriber {
  deliver(message: Message, isRetained: boolean): void;
}

/** The broker's end of a connection. */
export interface Transport extends Subscriber {
  send(bytes: string): void;
  close(): void;
}

export interface Session {
  readonly transport: Transport;
  readonly filters: Set<string>;
  clientId: string | undefined;
  will: Publication | undefined;
  lastHeardMs: number;
  silenceMsMax: number;
}

const CONNECT_TIMEOUT_MS = 30_000;
const KEEP_ALIVE_GRACE = 1.5;
/** An app may make up a topic for each message. */
const KNOWN_TOPICS_MAX = 50_000;

export class Broker {
  private readonly sessions = new Set<Session>();
  private readonly sessionsById = new Map<string, Session>();
  private readonly subscribers = new Map<string, Set<Subscriber>>();
  private readonly wildcards = new Map<string, RegExp>();
  /** Answers of `mayHaveSubscribersUnder`, until the subscriptions change. */
  private readonly heardPrefixes = new Map<string, boolean>();
  /** The same for `subscribersTo`. */
  private readonly subscribersByTopic = new Map<string, Subscriber[]>();
  private readonly retained = new Map<string, Message>();
  /** No session can have been silent for too long before this. */
  private nextSweepMs = Infinity;

  constructor(private readonly queue: EventQueue) {}

  accept(transport: Transport): Session {
    const session = {
      transport,
      filters: new Set<string>(),
      clientId: undefined,
      will: undefined,
      lastHeardMs: this.queue.nowMs,
      silenceMsMax: CONNECT_TIMEOUT_MS,
    };
    this.sessions.add(session);
    this.watchSilence(session);
    return session;
  }

  isOpen(session: Session): boolean {
    return this.sessions.has(session);
  }

  receive(session: Session, packet: Packet, origin: Origin): void {
    if (!this.isOpen(session)) return;
    session.lastHeardMs = this.queue.nowMs;
    // CONNECT comes first, and only once.
    if ((packet.type === "connect") !== (session.clientId === undefined)) return this.drop(session);
    const { transport } = session;
    switch (packet.type) {
      case "connect":
        return this.connect(session, packet);
      case "publish":
        return this.publish(packet, origin);
      case "subscribe":
        transport.send(encodeSuback(packet.packetId, packet.filters.length));
        for (const filter of packet.filters) {
          session.filters.add(filter);
          this.subscribe(filter, transport);
        }
        return;
      case "unsubscribe":
        for (const filter of packet.filters) this.unsubscribe(filter, transport);
        return transport.send(encodeUnsuback(packet.packetId));
      case "ping":
        return transport.send(PINGRESP);
      case "disconnect":
        session.will = undefined;
        return this.drop(session);
      case "malformed":
        return this.drop(session);
    }
  }

  /** Ends a session, and publishes its will. */
  drop(session: Session): void {
    if (!this.sessions.delete(session)) return;
    if (session.clientId !== undefined) this.sessionsById.delete(session.clientId);
    for (const filter of session.filters) this.unsubscribe(filter, session.transport);
    session.transport.close();
    if (session.will) this.publish(session.will, { sentMs: this.queue.nowMs });
  }

  subscribe(filter: string, subscriber: Subscriber): void {
    const pattern = topicPattern(filter);
    this.forgetAnswers();
    this.subscribers.set(filter, (this.subscribers.get(filter) ?? new Set()).add(subscriber));
    if (hasWildcard(filter)) this.wildcards.set(filter, pattern);
    for (const message of this.retained.values()) {
      if (pattern.test(message.topic)) subscriber.deliver(message, true);
    }
  }

  publish({ topic, payload, retain }: Publication, origin: Origin): void {
    const message = { topic, payload, retain, origin };
    if (retain && payload === "") this.retained.delete(topic);
    else if (retain) this.retained.set(topic, message);
    for (const subscriber of this.subscribersTo(topic)) subscriber.deliver(message, false);
  }

  /** Each once, however many of its filters match. */
  private subscribersTo(topic: string): Subscriber[] {
    const { subscribersByTopic } = this;
    const known = subscribersByTopic.get(topic);
    if (known) return known;
    const found = new Set(this.subscribers.get(topic));
    for (const [filter, pattern] of this.wildcards) {
      if (pattern.test(topic)) this.subscribers.get(filter)?.forEach((each) => found.add(each));
    }
    if (subscribersByTopic.size >= KNOWN_TOPICS_MAX) subscribersByTopic.clear();
    const subscribers = [...found];
    subscribersByTopic.set(topic, subscribers);
    return subscribers;
  }

  private forgetAnswers(): void {
    this.heardPrefixes.clear();
    this.subscribersByTopic.clear();
  }

  /** False only if no filter can match a topic that starts with `prefix`. */
  mayHaveSubscribersUnder(prefix: string): boolean {
    let isHeard = this.heardPrefixes.get(prefix);
    if (isHeard === undefined) {
      const stems = Array.from(this.subscribers.keys(), (filter) => filter.split(/[+#]/)[0]);
      isHeard = stems.some((stem) => stem.startsWith(prefix) || prefix.startsWith(stem));
      this.heardPrefixes.set(prefix, isHeard);
    }
    return isHeard;
  }

  dropSilentSessions(): void {
    if (this.queue.nowMs <= this.nextSweepMs) return;
    this.nextSweepMs = Infinity;
    for (const session of this.sessions) {
      if (this.queue.nowMs > session.lastHeardMs + session.silenceMsMax) this.drop(session);
      else this.watchSilence(session);
    }
  }

  /** The process dies: its sockets close, and no will is published. */
  kill(): void {
    for (const session of this.sessions) {
      session.will = undefined;
      this.drop(session);
    }
  }

  private connect(session: Session, packet: Extract<Packet, { type: "connect" }>): void {
    const earlier = this.sessionsById.get(packet.clientId);
    if (earlier && packet.clientId !== "") this.drop(earlier);
    this.sessionsById.set(packet.clientId, session);
    session.clientId = packet.clientId;
    session.will = packet.will;
    session.silenceMsMax = packet.keepAliveS * 1000 * KEEP_ALIVE_GRACE || Infinity;
    this.watchSilence(session);
    session.transport.send(CONNACK);
  }

  private watchSilence({ lastHeardMs, silenceMsMax }: Session): void {
    this.nextSweepMs = Math.min(this.nextSweepMs, lastHeardMs + silenceMsMax);
  }

  private unsubscribe(filter: string, subscriber: Subscriber): void {
    const subscribers = this.subscribers.get(filter);
    this.forgetAnswers();
    subscribers?.delete(subscriber);
    if (subscribers?.size !== 0) return;
    this.subscribers.delete(filter);
    this.wildcards.delete(filter);
  }
}
