/**
 * QoS 1 messages that kept sessions have not acknowledged.
 *
 * Nothing is pushed out to make room. A message that does not fit is held instead: it is delivered
 * like any other, but it is not stored and its publisher is not acknowledged, until there is room or
 * every session has it. If the publisher leaves first it is withdrawn, and is still the publisher's.
 * So that a client that has gone for good cannot stop the others' messages, a session that stays
 * full and absent is passed over in the end, but only by a message that another session takes.
 */
import type { NoRoom, StoreContext } from "./context.js";
import { OVERHEAD_BYTES } from "../services/broker-rules/limits.js";
import { Ledger } from "../services/broker-rules/ledger.js";
import { copyOf, type Message, type Receipt, sizeBytes } from "./message.js";
import { fromRow, type Stored, splitName, toRow } from "./rows.js";
import type { Parcel, Session } from "./session.js";

/** What the publisher of a parcel is owed. */
interface Debt {
  receipt: Receipt;
  /** It is also a topic's retained message, so delivering it is not enough. */
  needsDisk: boolean;
  /** Some session has acknowledged it. */
  isDelivered?: boolean;
}

/** The limit that keeping a message would pass, and the session that is most to blame. */
type Obstacle = [Session, NoRoom];

export class WaitingStore {
  /** One for each session that a message waits for. */
  count = 0;
  readonly #context: StoreContext;
  readonly #era: number;
  #parcelCount = 0;
  /** Oldest first, as is `#held`. */
  #kept = new Set<Parcel>();
  readonly #held = new Set<Parcel>();
  readonly #debts = new WeakMap<Parcel, Debt>();
  readonly #byReceipt = new WeakMap<Receipt, Parcel>();
  /** By sender: the sessions of its held messages, which none of its later ones may pass. */
  readonly #blocked = new Map<string, Set<Session>>();
  readonly #bySender = new Ledger();
  readonly #byReceiver = new Ledger();
  readonly #heldBySender = new Ledger();
  #keptEntryCount = 0;

  /** The era makes its messages' names differ from those of any other run. */
  constructor(context: StoreContext, era: number) {
    this.#context = context;
    this.#era = era;
  }

  get heldCount(): number {
    return this.#held.size;
  }

  /** False if it could be neither kept nor held. */
  mayTake(message: Message, sessions: Session[]): boolean {
    const heldBytes = this.#heldBySender.bytesOf(message.sender) + sizeBytes(message);
    if (sessions.some(({ isOutOfPacketIds }) => isOutOfPacketIds)) return false;
    if (heldBytes <= this.#context.limits.heldBytesPerLoginMax) return true;
    return this.#obstacle(message.sender, sizeBytes(message), sessions) === undefined;
  }

  /** The caller sends it to the sessions that are connected. */
  add(message: Message, sessions: Session[], debt: Debt): Parcel {
    const parcel = this.#wrap(copyOf(message), sessions, false);
    this.#debts.set(parcel, debt);
    this.#held.add(parcel);
    this.#heldBySender.add(message.sender, parcel.bytes);
    this.#byReceipt.set(debt.receipt, parcel);
    const obstacle = this.#keepIfRoom(parcel);
    if (obstacle !== undefined) this.#context.refusals.excess(...obstacle);
    if (this.#held.has(parcel)) debt.receipt.delay();
    return parcel;
  }

  /** For a message that has no publisher to hold it for. Undefined if it does not fit. */
  addIfRoom(message: Message, sessions: Session[], isRetained: boolean): Parcel | undefined {
    if (sessions.some(({ isOutOfPacketIds }) => isOutOfPacketIds)) return undefined;
    if (this.#obstacle(message.sender, sizeBytes(message), sessions)) return undefined;
    const parcel = this.#wrap(message, sessions, isRetained);
    this.#keep(parcel);
    return parcel;
  }

  acknowledge(session: Session, packetId: number): void {
    const parcel = session.waiting.get(packetId)?.parcel;
    if (parcel === undefined) return;
    const debt = this.#debts.get(parcel);
    if (debt !== undefined) debt.isDelivered = true;
    this.#discharge(parcel, session);
  }

  /** The session has ended, so nothing is owed to it. */
  clear(session: Session): void {
    for (const { parcel } of session.waiting.values()) this.#discharge(parcel, session);
  }

  /** Its publisher has gone. */
  withdraw(receipt: Receipt): void {
    this.#context.journal.forget(receipt);
    const parcel = this.#byReceipt.get(receipt);
    if (parcel === undefined || !this.#held.has(parcel)) return;
    for (const session of parcel.recipients.keys()) this.#unwrap(parcel, session);
  }

  /** Drops what is too old, and keeps what now fits. */
  sweep(): void {
    const { journal, limits, refusals } = this.#context;
    const oldestMs = journal.uptimeMs() - limits.waitingMsMax;
    const expired = new Map<Session, number>();
    for (const parcel of this.#kept) {
      if (parcel.takenMs >= oldestMs) break;
      for (const session of parcel.recipients.keys()) {
        expired.set(session, (expired.get(session) ?? 0) + 1);
        this.#unwrap(parcel, session);
      }
    }
    for (const [session, count] of expired) refusals.discard(session, "expired", count);

    this.#blocked.clear();
    for (const parcel of this.#held) {
      parcel.takenMs = journal.uptimeMs();
      this.#keepIfRoom(parcel);
    }
  }

  restore(stored: Stored, earlierMs: number, find: (id: string) => Session | undefined): void {
    const { journal } = this.#context;
    const newer = this.#kept;
    for (const parcel of newer) parcel.takenMs += earlierMs;
    this.#kept = new Set();
    const sessionsByName = new Map<string, Session[]>();
    for (const key of stored.waiting.keys()) {
      const [name, id] = splitName(key);
      const session = find(id);
      if (!session?.isKept || !stored.message.has(name)) journal.remove("waiting", key);
      else if (!sessionsByName.get(name)?.push(session)) sessionsByName.set(name, [session]);
    }
    const { compare } = new Intl.Collator("en", { numeric: true });
    for (const [name, row] of [...stored.message].sort(([a], [b]) => compare(a, b))) {
      const sessions = sessionsByName.get(name);
      if (sessions === undefined) {
        journal.remove("message", name);
        continue;
      }
      const parcel = this.#wrap(fromRow(row), sessions, row.isRetained, name);
      parcel.takenMs = row.takenMs;
      this.#account(parcel);
      for (const session of sessions) session.send(parcel);
    }
    for (const parcel of newer) this.#kept.add(parcel);
  }

  #wrap(
    message: Message,
    sessions: Session[],
    isRetained: boolean,
    name = `${this.#era}.${++this.#parcelCount}`,
  ): Parcel {
    const [bytes, takenMs] = [sizeBytes(message), this.#context.journal.uptimeMs()];
    const parcel: Parcel = { name, message, bytes, isRetained, takenMs, recipients: new Map() };
    for (const session of sessions) {
      const packetId = session.nextPacketId();
      parcel.recipients.set(session, packetId);
      session.waiting.set(packetId, { parcel, wasSent: false });
    }
    this.count += sessions.length;
    return parcel;
  }

  #unwrap(parcel: Parcel, session: Session): void {
    const { journal } = this.#context;
    const { name, message, bytes, recipients } = parcel;
    session.waiting.delete(recipients.get(session) ?? 0);
    recipients.delete(session);
    this.count -= 1;
    if (this.#held.has(parcel)) {
      if (recipients.size === 0) this.#release(parcel);
      return;
    }
    this.#keptEntryCount -= 1;
    this.#byReceiver.add(session.login, -bytes);
    journal.remove("waiting", `${name}/${session.id}`);
    if (recipients.size > 0) return;
    this.#kept.delete(parcel);
    this.#bySender.add(message.sender, -bytes);
    journal.remove("message", name);
  }

  #discharge(parcel: Parcel, session: Session): void {
    this.#unwrap(parcel, session);
    const debt = this.#debts.get(parcel);
    if (debt === undefined || parcel.recipients.size > 0) return;
    const { journal } = this.#context;
    if (debt.needsDisk) return journal.settleWhenWritten(debt.receipt);
    journal.forget(debt.receipt);
    debt.receipt.settle();
  }

  #release(parcel: Parcel): void {
    this.#held.delete(parcel);
    this.#heldBySender.add(parcel.message.sender, -parcel.bytes);
  }

  /** For a held one. Returns the limit that it met, unless it only follows another. */
  #keepIfRoom(parcel: Parcel): Obstacle | undefined {
    this.#passOverAbandoned(parcel);
    const { sender } = parcel.message;
    const sessions = [...parcel.recipients.keys()];
    if (sessions.length === 0) return undefined;
    const blocked = this.#blocked.get(sender) ?? new Set();
    const isBehind = sessions.some((session) => blocked.has(session));
    const obstacle = isBehind ? undefined : this.#obstacle(sender, parcel.bytes, sessions);
    if (!isBehind && obstacle === undefined) {
      this.#release(parcel);
      this.#keep(parcel);
      return undefined;
    }
    if (obstacle !== undefined) obstacle[0].fullSinceMs ??= this.#context.journal.uptimeMs();
    for (const session of sessions) blocked.add(session);
    this.#blocked.set(sender, blocked);
    return obstacle;
  }

  #passOverAbandoned(parcel: Parcel): void {
    const { journal, limits, refusals } = this.#context;
    const { message, bytes, recipients } = parcel;
    const isAbandoned = (session: Session): boolean =>
      session.holder === undefined &&
      journal.uptimeMs() - (session.fullSinceMs ?? Infinity) > limits.fullMsMax &&
      // A limit that it shares may have been filled for other sessions.
      this.#byReceiver.bytesOf(session.login) > limits.waitingBytesPerSenderMax / 2 &&
      this.#obstacle(message.sender, bytes, [session]) !== undefined;
    const abandoned = [...recipients.keys()].filter(isAbandoned);
    if (abandoned.length === recipients.size && !this.#debts.get(parcel)?.isDelivered) return;
    for (const session of abandoned) {
      refusals.discard(session, "waiting-full", 1);
      this.#discharge(parcel, session);
    }
  }

  #obstacle(sender: string, bytes: number, sessions: Session[]): Obstacle | undefined {
    const { limits } = this.#context;
    const added = new Ledger();
    for (const session of sessions) {
      const { login } = session;
      added.add(login, bytes);
      const ownBytes = this.#byReceiver.bytesOf(login) + added.bytesOf(login);
      if (ownBytes > limits.waitingBytesPerReceiverMax) return [session, "waiting-for-login"];
    }
    const fullest = sessions.reduce((a, b) => (b.waiting.size > a.waiting.size ? b : a));
    if (this.#bySender.bytesOf(sender) + bytes > limits.waitingBytesPerSenderMax) {
      return [fullest, "waiting-from-login"];
    }
    const entryBytes = (this.#keptEntryCount + sessions.length) * OVERHEAD_BYTES;
    const totalBytes = this.#bySender.totalBytes + bytes + entryBytes;
    return totalBytes > limits.waitingBytesMax ? [fullest, "waiting-in-all"] : undefined;
  }

  #keep(parcel: Parcel): void {
    const { journal } = this.#context;
    const { name, message, isRetained, recipients } = parcel;
    this.#account(parcel);
    journal.put("message", name, () => ({
      ...toRow(message),
      takenMs: parcel.takenMs,
      isRetained,
    }));
    for (const { id } of recipients.keys()) journal.put("waiting", `${name}/${id}`, () => true);
    const debt = this.#debts.get(parcel);
    if (debt !== undefined) journal.settleWhenWritten(debt.receipt);
  }

  #account(parcel: Parcel): void {
    this.#kept.add(parcel);
    this.#keptEntryCount += parcel.recipients.size;
    this.#bySender.add(parcel.message.sender, parcel.bytes);
    for (const { login } of parcel.recipients.keys()) this.#byReceiver.add(login, parcel.bytes);
  }
}
