/** Members of the real core, on a network that delivers only when it is told to. */
import { joinMutex } from "../../../../firmware/core/mutex/mutex.js";
import { FIRST_MESSAGE, type Message } from "../../../../firmware/core/mutex/wire.js";
import type { Grant, LockOptions, Mutex } from "../../../../firmware/core/mutex-api.js";
import type { OrderLink } from "../../../../firmware/core/order/order.js";
import { nodeRuntime } from "../../../support/node-runtime.js";
import { boot, createStage, deliver, type Packet, wait } from "../../../support/stage.js";

export const receiverOf = ({ topic }: Packet) => topic.slice(topic.lastIndexOf("/") + 1);
export const messagesOf = ({ text }: Packet): Message[] => JSON.parse(text).slice(FIRST_MESSAGE);

export class Circle {
  readonly printed: { warning?: string }[] = [];
  readonly stage = createStage(nodeRuntime((line) => this.printed.push(JSON.parse(line))));
  readonly mutexes: Record<string, Mutex> = {};
  readonly orders: Record<string, OrderLink> = {};
  readonly grants: (Grant & { id: string; isDead?: boolean })[] = [];
  readonly failures: string[] = [];
  readonly delivered: Packet[] = [];

  /** The members have met by the time that it returns. */
  constructor(readonly ids = ["1", "2", "3"]) {
    for (const id of ids) this.boot(id);
    this.run(1000);
  }

  boot(id: string, ids = this.ids) {
    const { port, order } = boot(this.stage, id);
    for (const grant of this.grants) if (grant.id === id) grant.isDead = true;
    this.orders[id] = order;
    this.mutexes[id] = joinMutex(port, order, "line", ids);
  }

  lock(id: string, options?: LockOptions, name = "bus") {
    const onFail = (error: string) => this.failures.push(`${id} ${error}`);
    const onGrant = (grant: Grant) => this.grants.push({ ...grant, id });
    return this.mutexes[id].lock(name, onGrant, { onFail, ...options });
  }

  get holding() {
    return this.grants.filter((grant) => !grant.isDead && grant.held());
  }

  get holders() {
    return this.holding.map(({ id }) => id);
  }

  deliver(packet: Packet) {
    this.delivered.push(packet);
    deliver(this.stage, packet);
  }

  /** Delivers what is on its way on one channel, and returns the messages. */
  pass(from: string, to: string) {
    const packets = this.stage.packets.filter(
      (each) => each.from === from && receiverOf(each) === to,
    );
    for (const packet of packets) this.deliver(packet);
    return packets.flatMap(messagesOf);
  }

  /** Lets time pass, with everything delivered in order but what is from or to `cutOff`. */
  run(forMs = 0, cutOff?: string) {
    const { stage } = this;
    for (let leftMs = forMs; leftMs >= 0; leftMs -= 100) {
      wait(stage, leftMs === forMs ? 0 : 100);
      while (stage.packets.length > 0) {
        const [packet] = stage.packets;
        if ([packet.from, receiverOf(packet)].includes(cutOff as string)) stage.packets.shift();
        else this.deliver(packet);
      }
    }
  }
}

/** What reaches other members when each of `count` takes the lock once, with no faults. */
export function costOfEntries(count: number, isContended: boolean) {
  const circle = new Circle(Array.from({ length: count }, (_, at) => `board-${at}`));
  const meetingFrames = circle.delivered.splice(0).length;
  if (isContended) for (const id of circle.ids) circle.lock(id);
  for (const id of circle.ids) {
    if (!isContended) circle.lock(id);
    circle.run(1000);
    circle.holding[0].release();
    circle.run(isContended ? 0 : 1000);
  }
  circle.run(10_000);
  const { delivered, grants } = circle;
  return {
    entries: grants.length,
    messages: delivered.flatMap(messagesOf).length / count,
    receipts: delivered.filter((packet) => messagesOf(packet).length === 0).length / count,
    meetingFrames,
    timersLeft: circle.stage.timers.length,
  };
}
