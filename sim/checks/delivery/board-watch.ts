/** The delivery promise for one board, over all of its boots. */
import type { Message } from "../../engine/broker.js";
import { legible } from "../../engine/legible.js";
import { topicPattern } from "../../engine/mqtt.js";
import type { VirtualNode } from "../../engine/virtual-node.js";
import type { Fault } from "../../scenario/types.js";
import { calmAt } from "../common/calm.js";
import type { Trial } from "../common/check.js";
import { Recent } from "../common/recent.js";
import { Backlog, keyOf, nameOf, type Owed, timeOf } from "./backlog.js";
import type { Content, DeliveryEvent } from "./probe.js";

type Offer = Extract<DeliveryEvent, { kind: "offered" }> & Owed;

/** What a boot has done. Its QoS 1 messages end with it. */
class BootRecord {
  readonly publishes = new Backlog<Offer>();
  /** By serial: calls that have not returned, and callbacks that are still to come. */
  readonly offers = new Map<number, Offer>();
  /** A cancel ends the watch on its filter, whatever other handlers that has. */
  readonly subscriptions = new Map<string, RegExp>();
  outboxOpenedMs: number | undefined;
  closingMs: number | undefined;
  hasReachedBroker = false;

  constructor(readonly startedMs: number) {}

  listensTo(topic: string): boolean {
    return [...this.subscriptions.values()].some((pattern) => pattern.test(topic));
  }
}

/** More than any board sends again at once. */
const COPIES_KNOWN = 4096;
/** `close` takes 10 s on the board's clock, which may be slow. */
const CLOSE_MS_MAX = 20_000;

export class BoardWatch {
  private readonly outbox = new Backlog<Offer>();
  /** What may come in any order: repeats, the app's own publishes, and a `send` that the power cut. */
  private readonly copies = new Recent<true>(COPIES_KNOWN);
  private readonly commands = new Backlog<Owed>();
  /** The app's filters that have reached the broker, in any boot, and that it has not cancelled. */
  private readonly announced = new Map<string, RegExp>();
  private readonly faults: Fault[];
  private boot: BootRecord | undefined;

  constructor(
    private readonly trial: Trial<"delivery">,
    private readonly node: VirtualNode,
  ) {
    const { faults } = trial.world.scenario;
    this.faults = faults.filter(
      (fault) => !("nodeIds" in fault) || fault.nodeIds.includes(node.id),
    );
  }

  hear(event: DeliveryEvent): void {
    const atMs = this.node.peekMs();
    const boot = (this.boot ??= new BootRecord(atMs));
    switch (event.kind) {
      case "outboxOpened":
        boot.outboxOpenedMs ??= atMs;
        return;
      case "offered":
        if (event.to === "publish") this.copies.set(keyOf(event), true);
        return void boot.offers.set(event.serial, { ...event, atMs });
      case "returned":
        return this.returned(boot, event.serial, event.isTaken);
      case "answered":
        return this.answered(boot, event.serial, event.error);
      case "subscribed":
        return void boot.subscriptions.set(event.filter, topicPattern(event.filter));
      case "cancelled":
        boot.subscriptions.delete(event.filter);
        return this.forget(event.filter);
      case "handled":
        return this.settle(this.commands, this.commands.find(event));
      case "closing":
        boot.closingMs ??= atMs;
        return;
      case "closed":
        return this.closed(boot, atMs);
    }
  }

  /** One of the board's messages has reached the broker. */
  published(message: Message): void {
    const { boot, outbox } = this;
    if (boot && message.origin.sentMs >= boot.startedMs) {
      boot.hasReachedBroker = true;
      if (boot.publishes.items.size > 0) this.settle(boot.publishes, boot.publishes.find(message));
    }
    const { oldest } = outbox;
    const sent = oldest && outbox.find(message);
    if (!sent) return;
    if (sent === oldest) {
      this.copies.set(keyOf(sent), true);
      this.settle(outbox, sent);
    } else if (message.qos && !this.copies.get(keyOf(sent))) {
      const problem = `${this.describe(oldest)} has not reached the broker, and the later ${nameOf(sent)} has`;
      this.violate(problem, this.trial.world.queue.nowMs);
    }
  }

  /** The broker has been asked for this filter. */
  subscribed(filter: string): void {
    const pattern = this.boot?.subscriptions.get(filter);
    if (pattern) this.announced.set(filter, pattern);
  }

  /** The broker has taken an input at QoS 1. */
  commanded({ topic, payload }: Content): void {
    if (![...this.announced.values()].some((pattern) => pattern.test(topic))) return;
    this.commands.add({ topic, payload, atMs: this.trial.world.queue.nowMs });
  }

  /** The script has read it. If this boot has no handler for it, the board may end the subscription. */
  read({ topic }: Message): void {
    if (this.announced.size === 0 || this.boot?.listensTo(topic)) return;
    for (const [filter, pattern] of this.announced) if (pattern.test(topic)) this.forget(filter);
  }

  second(atMs: number): void {
    const { boot, node } = this;
    if (!boot || !node.board.isOn) return;
    if (boot.closingMs === undefined) {
      return this.judge(boot, atMs, (backlog, calmSinceMs, ableSinceMs) =>
        backlog.second(atMs, calmSinceMs, ableSinceMs, node.path.isConnected()),
      );
    }
    if (boot.publishes.items.size === 0) return;
    const sinceMs = Math.max(boot.closingMs, calmAt(this.faults, atMs).sinceMs);
    if (atMs - sinceMs > CLOSE_MS_MAX) this.checkAllAnswered(boot, atMs);
  }

  stopping(): void {
    for (const offer of this.boot?.offers.values() ?? []) {
      if (offer.to === "outbox") this.copies.set(keyOf(offer), true);
    }
    this.boot = undefined;
  }

  private returned(boot: BootRecord, serial: number, isTaken: boolean): void {
    const offer = boot.offers.get(serial);
    if (!offer) return;
    if (!isTaken || !offer.hasCallback) boot.offers.delete(serial);
    if (isTaken) (offer.to === "outbox" ? this.outbox : boot.publishes).add(offer);
  }

  private answered(boot: BootRecord, serial: number, error: string | undefined): void {
    const offer = boot.offers.get(serial);
    if (!offer) return;
    boot.offers.delete(serial);
    if (!boot.publishes.items.has(offer)) return;
    if (error !== undefined && boot.closingMs !== undefined)
      return this.settle(boot.publishes, offer);
    const outcome = error === undefined ? "no error" : `the error "${legible(error)}"`;
    this.violate(
      `${this.describe(offer)} has not reached the broker, and its callback got ${outcome}`,
    );
  }

  private forget(filter: string): void {
    this.announced.delete(filter);
    const patterns = [...this.announced.values()];
    for (const command of this.commands.items) {
      if (!patterns.some((pattern) => pattern.test(command.topic)))
        this.settle(this.commands, command);
    }
  }

  private closed(boot: BootRecord, atMs: number): void {
    this.checkAllAnswered(boot, atMs);
    if (!boot.hasReachedBroker) return;
    this.judge(boot, atMs, (backlog, calmSinceMs) => backlog.wake(boot.startedMs, calmSinceMs));
  }

  /** Without a callback, the board prints what `close` gave up. */
  private checkAllAnswered({ publishes }: BootRecord, atMs: number): void {
    const untold = [...publishes.items].find(({ hasCallback }) => hasCallback);
    if (!untold) return;
    const problem = "has not reached the broker, and close gave its callback no error";
    this.violate(`${this.describe(untold)} ${problem}`, atMs);
  }

  /** Asks `missedChance` of each backlog that this boot could work on. */
  private judge(
    boot: BootRecord,
    atMs: number,
    missedChance: (
      backlog: Backlog<Owed>,
      calmSinceMs: number,
      ableSinceMs: number,
    ) => string | undefined,
  ): void {
    const { outbox, commands } = this;
    if (outbox.items.size + commands.items.size + boot.publishes.items.size === 0) return;
    const command = commands.oldest;
    const backlogs: [Backlog<Owed>, ableSinceMs: number | undefined][] = [
      [outbox, boot.outboxOpenedMs],
      [boot.publishes, boot.startedMs],
      [commands, command && boot.listensTo(command.topic) ? boot.startedMs : undefined],
    ];
    const calmSinceMs = calmAt(this.faults, atMs).sinceMs;
    for (const [backlog, ableSinceMs] of backlogs) {
      const { oldest } = backlog;
      const chance =
        oldest && ableSinceMs !== undefined && missedChance(backlog, calmSinceMs, ableSinceMs);
      if (!chance) continue;
      const goal = backlog === commands ? "its handler" : "the broker";
      this.violate(
        `${this.describe(oldest)} has not reached ${goal} after ${chance} without a fault`,
        atMs,
      );
    }
  }

  private describe(owed: Owed | Offer): string {
    const taker =
      "to" in owed ? { outbox: "the outbox", publish: "publish" }[owed.to] : "the broker";
    return `${nameOf(owed)}, which ${taker} took at ${timeOf(owed)},`;
  }

  private settle<Item extends Owed>(backlog: Backlog<Item>, item: Item | undefined): void {
    if (item) backlog.remove(item, this.trial.world.queue.nowMs);
  }

  private violate(message: string, atMs = this.node.peekMs()): void {
    this.trial.violate("delivery", this.node, message, atMs);
  }
}
