/** What the boards did, in order of time: their lines, the apps' publishes and their pins. */
import { MUTEX_TOPIC } from "../../firmware/core/mutex/wire.js";
import { DEFAULT_PREFIX } from "../../firmware/core/wire.js";
import type { Message } from "../engine/broker.js";
import { asText, legible } from "../engine/legible.js";
import type { Observer } from "../engine/observer.js";
import type { VirtualNode } from "../engine/virtual-node.js";
import type { World } from "../engine/world.js";
import type { LogRecord, PublishRecord } from "./result.js";

export type LogListener = (record: LogRecord) => void;

const PROTOCOL_PREFIX = `${DEFAULT_PREFIX}/`;
const MUTEX_PREFIX = DEFAULT_PREFIX + MUTEX_TOPIC;

export class Log implements Observer {
  /** A publish is written once its fate is known, and all that follows it waits for that. */
  private readonly waiting: LogRecord[] = [];
  private readonly inFlight = new Map<Message, PublishRecord>();
  private readonly undecided = new Set<LogRecord>();

  constructor(
    private readonly world: World,
    private readonly listener: LogListener,
  ) {}

  printed(node: VirtualNode, text: string, source: "app" | "firmware"): void {
    this.add(node, { ...this.stamp(node), text, ...(source === "firmware" && { firmware: true }) });
  }

  sent(node: VirtualNode, message: Message): void {
    const { topic, payload, qos, retain } = message;
    if (topic.startsWith(PROTOCOL_PREFIX) || topic.startsWith(MUTEX_PREFIX)) return;
    const record: PublishRecord = {
      ...this.stamp(node),
      topic: legible(topic),
      payload: legible(payload),
      ...(asText(payload) === undefined && { hex: Buffer.from(payload, "latin1").toString("hex") }),
      ...(qos === 1 && { qos }),
      ...(retain && { retain }),
    };
    this.inFlight.set(message, record);
    this.undecided.add(record);
    this.add(node, record);
  }

  published(_node: VirtualNode, message: Message): void {
    const record = this.inFlight.get(message);
    if (!record) return;
    this.inFlight.delete(message);
    this.undecided.delete(record);
    this.flush();
  }

  lost(node: VirtualNode, message: Message): void {
    const record = this.inFlight.get(message);
    if (record) record.lost = true;
    this.published(node, message);
  }

  pinChanged(node: VirtualNode, pin: string, value: number): void {
    const { scenario, queue } = this.world;
    this.waiting.push({ atMs: scenario.startMs + queue.nowMs, node: node.id, pin, value });
    this.flush();
  }

  ended(): void {
    this.undecided.clear();
    this.flush();
  }

  private stamp(node: VirtualNode): Pick<LogRecord, "atMs" | "node"> {
    return { atMs: this.world.scenario.startMs + node.localMs(), node: node.id };
  }

  /** A handler runs ahead of the world, so what it does waits for the world to catch up. */
  private add(node: VirtualNode, record: LogRecord): void {
    this.world.queue.atOrNow(node.localMs(), () => {
      this.waiting.push(record);
      this.flush();
    });
  }

  private flush(): void {
    const { waiting, undecided } = this;
    const heldAt = waiting.findIndex((record) => undecided.has(record));
    if (heldAt === 0) return;
    for (const record of waiting.splice(0, heldAt < 0 ? Infinity : heldAt)) this.listener(record);
  }
}
