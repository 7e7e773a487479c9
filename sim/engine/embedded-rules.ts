/**
 * What the gateway's own broker refuses or drops, by its default limits. Each case is told in words.
 * Where the real one would hold a publisher up until there is room, this refuses at once.
 */
import { DEFAULT_PREFIX } from "../../firmware/core/wire.js";
import { Ledger } from "../../gateway/services/broker-rules/ledger.js";
import {
  DEFAULT_LIMITS as LIMITS,
  OVERHEAD_BYTES,
} from "../../gateway/services/broker-rules/limits.js";
import { TopicRules } from "../../gateway/services/broker-rules/topic-rules.js";
import { isRoutable } from "../../gateway/services/broker-rules/topics.js";
import { formatDuration } from "../../input/duration.js";
import type { Message } from "./broker.js";
import { legible } from "./legible.js";
import type { Publication } from "./mqtt.js";

const TOPICS = new TopicRules(DEFAULT_PREFIX);

const sizeBytes = ({ topic, payload }: Publication): number =>
  OVERHEAD_BYTES + topic.length + payload.length;
/** A scenario's inputs count as one login. */
const senderOf = ({ origin }: Message): string => origin.nodeId ?? "";

export class EmbeddedRules {
  private readonly retained = new Map<string, { login: string; bytes: number }>();
  private readonly retainedByLogin = new Ledger();
  /** How many boards each waits for. It counts once against its sender. */
  private readonly waiting = new Map<Message, number>();
  private readonly waitingBySender = new Ledger();
  private readonly waitingByReceiver = new Ledger();

  constructor(private readonly onRefusal: (login: string, message: string) => void) {}

  mayRead(login: string, topic: string): boolean {
    return TOPICS.mayRead(login, topic);
  }

  /** A refusal closes the connection. A retained message that passes is counted. */
  takePublish(login: string, message: Publication): boolean {
    const { topic, payload } = message;
    const refuse = (cause: string): false => this.tell(login, "refuses a message on", topic, cause);
    if (TOPICS.classify(login, topic) === "forbidden") return refuse("the topic is reserved");
    if (!isRoutable(topic)) return refuse("the topic has too many levels");
    if (topic.length + payload.length >= LIMITS.packetBytesMax) {
      return refuse(`it is over ${LIMITS.packetBytesMax} bytes`);
    }
    return !message.retain || this.retain(login, message) || refuse("too much is retained");
  }

  /** `otherCount` is how many other filters the client has. */
  maySubscribe(login: string, filter: string, otherCount: number): boolean {
    const { filterLengthMax, subscriptionsMax } = LIMITS;
    const refuse = (cause: string): false =>
      this.tell(login, "refuses a subscription to", filter, cause);
    if (!TOPICS.maySubscribe(login, filter)) return refuse("the topic is reserved");
    if (filter.length > filterLengthMax) return refuse(`it is over ${filterLengthMax} bytes`);
    return otherCount < subscriptionsMax || refuse(`the board has ${subscriptionsMax} already`);
  }

  /** Counts a message as waiting for this board, until `release`, unless it may not. */
  hold(login: string, message: Message, absentMs: number): boolean {
    const refuse = (cause: string): false =>
      this.tell(login, "cannot keep a message on", message.topic, cause);
    if (absentMs > LIMITS.absenceMsMax) {
      return refuse(`the board has been away for ${formatDuration(LIMITS.absenceMsMax)}`);
    }
    this.count(login, message, 1);
    const { waitingByReceiver, waitingBySender } = this;
    const fits =
      waitingByReceiver.bytesOf(login) <= LIMITS.waitingBytesPerReceiverMax &&
      waitingBySender.bytesOf(senderOf(message)) <= LIMITS.waitingBytesPerSenderMax &&
      waitingBySender.totalBytes <= LIMITS.waitingBytesMax;
    if (!fits) this.release(login, message);
    return fits || refuse("too much is waiting");
  }

  release(login: string, message: Message): void {
    this.count(login, message, -1);
  }

  mayStillWait(login: string, { topic }: Message, waitedMs: number): boolean {
    if (waitedMs <= LIMITS.waitingMsMax) return true;
    const cause = `it has waited for ${formatDuration(LIMITS.waitingMsMax)}`;
    return this.tell(login, "drops a message on", topic, cause);
  }

  private retain(login: string, message: Publication): boolean {
    const { retained, retainedByLogin: ledger } = this;
    const old = retained.get(message.topic) ?? { login, bytes: 0 };
    const bytes = message.payload === "" ? 0 : sizeBytes(message);
    const ownBytes = ledger.bytesOf(login) - (old.login === login ? old.bytes : 0);
    if (ownBytes + bytes > LIMITS.retainedBytesPerLoginMax) return false;
    if (ledger.totalBytes - old.bytes + bytes > LIMITS.retainedBytesMax) return false;
    ledger.add(old.login, -old.bytes);
    ledger.add(login, bytes);
    if (bytes === 0) retained.delete(message.topic);
    else retained.set(message.topic, { login, bytes });
    return true;
  }

  private count(login: string, message: Message, change: 1 | -1): void {
    const before = this.waiting.get(message) ?? 0;
    const after = before + change;
    const bytes = change * sizeBytes(message);
    this.waitingByReceiver.add(login, bytes);
    if (before === 0 || after === 0) this.waitingBySender.add(senderOf(message), bytes);
    if (after === 0) this.waiting.delete(message);
    else this.waiting.set(message, after);
  }

  private tell(login: string, deed: string, topic: string, cause: string): false {
    this.onRefusal(login, `the gateway ${deed} ${legible(topic)}: ${cause}`);
    return false;
  }
}
