/**
 * Routes the apps' messages, and keeps those that must outlast a connection or the gateway.
 *
 * A message goes to every subscriber in the call that takes it, so all of them see one order,
 * whatever its QoS. Only the publisher's acknowledgement waits for the disk.
 */
import type { Logins } from "../data-folder/credentials.js";
import type { StoreContext } from "./context.js";
import { copyOf, encodePublish, type Message, type Qos, type Receipt } from "./message.js";
import { RetainedStore } from "./retained.js";
import type { Parcel, Session } from "./session.js";
import { Sessions } from "./sessions.js";
import { WaitingStore } from "./waiting.js";

const SWEEP_PERIOD_MS = 1000;

export interface RouterOptions extends StoreContext {
  rules: { mayRead(login: string, topic: string): boolean };
  logins: Logins;
  era: number;
}

export class Router {
  readonly sessions: Sessions;
  readonly waiting: WaitingStore;
  readonly retained: RetainedStore;
  readonly #options: RouterOptions;
  #sweeper: NodeJS.Timeout | undefined;

  constructor(options: RouterOptions) {
    this.#options = options;
    this.waiting = new WaitingStore(options, options.era);
    this.sessions = new Sessions(options, options.logins, this.waiting);
    this.retained = new RetainedStore(options);
  }

  async open(): Promise<void> {
    const { sessions, waiting, retained } = this;
    const { journal } = this.#options;
    await journal.open((stored, earlierMs) => {
      retained.restore(stored.retained);
      sessions.restore(stored.session, earlierMs);
      waiting.restore(stored, earlierMs, (id) => sessions.get(id));
      sessions.recheck(undefined);
    });
    this.#sweeper = setInterval(() => {
      sessions.expire();
      waiting.sweep();
      journal.sweep(sessions.keptCount > 0);
    }, SWEEP_PERIOD_MS);
  }

  /** Returns the cause if it is refused, and then nobody gets it. A will has no receipt. */
  publish(
    message: Message,
    isRetained: boolean,
    receipt?: Receipt,
  ): "retained-full" | "unacknowledged-full" | undefined {
    const { rules, journal } = this.#options;
    const keepers: Session[] = [];
    const others = new Map<Session, Qos>();
    for (const [session, grantedQos] of this.sessions.subscribersOf(message.topic)) {
      if (!rules.mayRead(session.login, message.topic)) continue;
      const qos = message.qos && grantedQos;
      if (qos === 1 && session.isKept) keepers.push(session);
      else others.set(session, qos);
    }
    if (receipt && keepers.length > 0 && !this.waiting.mayTake(message, keepers)) {
      return "unacknowledged-full";
    }
    if (isRetained && !this.retained.keep(message)) return "retained-full";

    let plain: Buffer | undefined;
    for (const [session, qos] of others) {
      if (qos === 0) session.outgoing?.send((plain ??= encodePublish(message)));
      else session.outgoing?.send(encodePublish(message, { packetId: session.nextPacketId() }));
    }
    if (receipt === undefined) {
      for (const session of keepers) this.#sendWill(copyOf(message), session);
    } else if (keepers.length > 0) {
      const parcel = this.waiting.add(message, keepers, { receipt, needsDisk: isRetained });
      for (const session of keepers) session.send(parcel);
    } else if (isRetained) {
      journal.settleWhenWritten(receipt);
    } else {
      receipt.settle();
    }
    return undefined;
  }

  /** For the filters of one SUBSCRIBE. */
  sendRetained(session: Session, filters: Map<string, Qos>): void {
    const { login, isKept } = session;
    const items: { message: Message; qos: Qos; parcel: Parcel | undefined }[] = [];
    for (const [message, grantedQos] of this.retained.search(filters)) {
      if (!this.#options.rules.mayRead(login, message.topic)) continue;
      const qos = message.qos && grantedQos;
      // It counts against the subscriber, who asked for it. With no room, it is only not repeated.
      const parcel =
        qos === 1 && isKept
          ? this.waiting.addIfRoom({ ...message, sender: login }, [session], true)
          : undefined;
      items.push({ message, qos, parcel });
    }
    session.outgoing?.sendEach(items, ({ message, qos, parcel }) => {
      if (parcel !== undefined) return session.encode(parcel);
      const packetId = qos === 0 ? undefined : session.nextPacketId();
      return encodePublish(message, { packetId, isRetained: true });
    });
  }

  async close(): Promise<void> {
    clearInterval(this.#sweeper);
    await this.#options.journal.close();
  }

  /** Nobody will send a will again, so a full session must not keep it from the others. */
  #sendWill(will: Message, session: Session): void {
    const parcel = this.waiting.addIfRoom(will, [session], false);
    if (parcel !== undefined) session.send(parcel);
    else if (session.outgoing) session.outgoing.send(encodePublish(will));
    else this.#options.refusals.discard(session, "waiting-full", 1);
  }
}
