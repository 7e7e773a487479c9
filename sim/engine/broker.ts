/** A deterministic MQTT broker at QoS 0 and 1. It takes no time and refuses no login. */
import { DEFAULT_PREFIX, REFUSED_TOPIC } from "../../firmware/core/wire.js";
import type { EmbeddedRules } from "./embedded-rules.js";
import type { EventQueue } from "./event-queue.js";
import { Mailbox } from "./mailbox.js";
import {
  CONNACK,
  CONNACK_SESSION_PRESENT,
  type ConnectPacket,
  encodePuback,
  encodePublish,
  encodeSuback,
  encodeUnsuback,
  type FiltersPacket,
  hasWildcard,
  type Packet,
  PINGRESP,
  type Publication,
  type Receipt,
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
export interface Transport {
  /** At QoS 1 if it has a receipt. */
  deliver(message: Message, isRetained: boolean, receipt?: Receipt): void;
  send(bytes: string): void;
  close(): void;
}

export interface Session {
  readonly transport: Transport;
  /** The node's id. */
  readonly login: string;
  /** Undefined before CONNECT. */
  mailbox: Mailbox | undefined;
  clientId: string | undefined;
  will: Publication | undefined;
  lastHeardMs: number;
  silenceMsMax: number;
  /** As with the embedded broker: it is told of refusals, and where retained messages end. */
  wantsNotices?: boolean;
}

/** What outlives the broker's process. */
export class BrokerDisk {
  readonly retained = new Map<string, Message>();
  /** Those of kept sessions, by client id. */
  readonly mailboxes = new Map<string, Mailbox>();
}

const REFUSED = 0x80;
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
  /** No session can have been silent for too long before this. */
  private nextSweepMs = Infinity;

  constructor(
    private readonly queue: EventQueue,
    private readonly disk = new BrokerDisk(),
    /** Without them, it refuses nothing. */
    private readonly rules?: EmbeddedRules,
  ) {
    for (const mailbox of disk.mailboxes.values()) {
      for (const filter of mailbox.subscriptions.keys()) this.route(filter, mailbox);
    }
  }

  accept(transport: Transport, login = ""): Session {
    const session = {
      transport,
      login,
      mailbox: undefined,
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

  /** Call it before `receive`. A message that is refused ends the session. */
  vet(session: Session, message: Publication): void {
    if (this.isOpen(session) && this.rules?.takePublish(session.login, message) === false)
      this.drop(session);
  }

  receive(session: Session, packet: Packet, origin: Origin): void {
    if (!this.isOpen(session)) return;
    session.lastHeardMs = this.queue.nowMs;
    // CONNECT comes first, and only once.
    const { transport, mailbox } = session;
    if (packet.type === "connect" && !mailbox) return this.connect(session, packet);
    if (packet.type === "connect" || !mailbox) return this.drop(session);
    switch (packet.type) {
      case "publish":
        if (packet.packetId) transport.send(encodePuback(packet.packetId));
        return this.publish(packet, origin);
      case "puback":
        return mailbox.acknowledge(packet.packetId);
      case "subscribe":
        return this.grant(session, mailbox, packet);
      case "unsubscribe":
        for (const filter of packet.filters) {
          mailbox.subscriptions.delete(filter);
          this.unsubscribe(filter, mailbox);
        }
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
    session.mailbox?.close();
    if (session.mailbox?.isKept === false) this.discard(session.mailbox);
    session.transport.close();
    if (session.will) this.publish(session.will, { sentMs: this.queue.nowMs });
  }

  subscribe(filter: string, subscriber: Subscriber): void {
    const pattern = this.route(filter, subscriber);
    for (const message of this.disk.retained.values()) {
      if (pattern.test(message.topic)) subscriber.deliver(message, true);
    }
  }

  publish({ topic, payload, retain, qos }: Publication, origin: Origin): void {
    const message = { topic, payload, retain, qos, origin };
    if (retain && payload === "") this.disk.retained.delete(topic);
    else if (retain) this.disk.retained.set(topic, message);
    for (const subscriber of this.subscribersTo(topic)) subscriber.deliver(message, false);
  }

  private route(filter: string, subscriber: Subscriber): RegExp {
    const pattern = topicPattern(filter);
    this.forgetAnswers();
    this.subscribers.set(filter, (this.subscribers.get(filter) ?? new Set()).add(subscriber));
    if (hasWildcard(filter)) this.wildcards.set(filter, pattern);
    return pattern;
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

  private connect(session: Session, packet: ConnectPacket): void {
    const earlier = this.sessionsById.get(packet.clientId);
    if (earlier && packet.clientId !== "") this.drop(earlier);
    this.sessionsById.set(packet.clientId, session);
    session.clientId = packet.clientId;
    session.will = packet.will;
    session.silenceMsMax = packet.keepAliveS * 1000 * KEEP_ALIVE_GRACE || Infinity;
    this.watchSilence(session);
    const { mailboxes } = this.disk;
    const kept = mailboxes.get(packet.clientId);
    const mailbox =
      (packet.keepsSession && kept) ||
      new Mailbox(this.queue, session.login, packet.keepsSession ?? false, this.rules);
    if (mailbox.isKept) mailboxes.set(packet.clientId, mailbox);
    else if (kept && mailboxes.delete(packet.clientId)) this.discard(kept);
    session.mailbox = mailbox;
    session.transport.send(mailbox === kept ? CONNACK_SESSION_PRESENT : CONNACK);
    mailbox.open(session.transport);
  }

  private grant(session: Session, mailbox: Mailbox, packet: FiltersPacket): void {
    const { transport, login } = session;
    const { subscriptions } = mailbox;
    const topic = DEFAULT_PREFIX + REFUSED_TOPIC + login;
    const notify = (payload: string): void => {
      if (session.wantsNotices)
        transport.send(encodePublish({ topic, payload, retain: false }, false));
    };
    const codes = packet.filters.map((filter, index) => {
      const otherCount = subscriptions.size - Number(subscriptions.has(filter));
      if (this.rules?.maySubscribe(login, filter, otherCount) === false) {
        notify(filter);
        return REFUSED;
      }
      const qos = packet.qos?.[index] ? 1 : 0;
      subscriptions.set(filter, { pattern: topicPattern(filter), qos });
      return qos;
    });
    transport.send(encodeSuback(packet.packetId, codes));
    packet.filters.forEach(
      (filter, index) => codes[index] === REFUSED || this.subscribe(filter, mailbox),
    );
    session.wantsNotices ||= this.rules && packet.filters.includes(topic);
    if (packet.qos?.[0]) notify("");
  }

  private discard(mailbox: Mailbox): void {
    for (const filter of mailbox.subscriptions.keys()) this.unsubscribe(filter, mailbox);
    mailbox.empty();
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
