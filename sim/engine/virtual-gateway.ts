/** The broker and the gateway's own services, in virtual time. Their host's oscillator is the truth. */
import {
  DEFAULT_PREFIX,
  ERAS_TOPIC,
  LEAVE_TOPIC,
  NO_ERA,
  REPLY_TOPIC,
  REQUEST_TOPIC,
  STATUS_TOPIC,
} from "../../firmware/core/wire.js";
import { EraClock, type GatewayTime } from "../../gateway/services/era-clock.js";
import { Fleet } from "../../gateway/services/fleet/fleet.js";
import { formatEras } from "../../gateway/services/handovers.js";
import { TimeService } from "../../gateway/services/time-service.js";
import type { Restore } from "../scenario/types.js";
import type { Random } from "../physics/random.js";
import type { Past } from "../../gateway/services/witness/start.js";
import { ServedTime } from "./served-time.js";
import { VirtualHost } from "./virtual-host.js";
import { MEMBER_PREFIX, VirtualWitness } from "./virtual-witness.js";
import { Broker, BrokerDisk, type Message, type Origin } from "./broker.js";
import type { EmbeddedRules } from "./embedded-rules.js";
import type { EventQueue } from "./event-queue.js";
import type { Write } from "../../gateway/services/witness/witness.js";

export interface GatewayListener {
  /** The gateway has answered a request, and audited it. */
  audited(request: Origin, failed: boolean): void;
  stored(write: Write): void;
  copied(backup: Restore): void;
  restored(backup: Restore): void;
}

interface Services {
  clock: EraClock;
  time: TimeService;
  fleet: Fleet;
}

const REQUEST_PREFIX = DEFAULT_PREFIX + REQUEST_TOPIC;
const STATUS_PREFIX = DEFAULT_PREFIX + STATUS_TOPIC;
const REPLY_PREFIX = DEFAULT_PREFIX + REPLY_TOPIC;
const LEAVE_PREFIX = DEFAULT_PREFIX + LEAVE_TOPIC;

export class VirtualGateway {
  /** Undefined while it is down. */
  broker: Broker | undefined;
  readonly served = new ServedTime();
  readonly host: VirtualHost;
  private services: Services | undefined;
  private readonly witness: VirtualWitness;
  private readonly disk = new BrokerDisk();
  private readonly awaitingBroker: ((broker: Broker) => void)[] = [];
  private readonly backups = new Map<Restore, (() => void)[]>();
  /** What the next start will make of its files. */
  private past: Past = "whole";
  private gatewayStops = 0;
  private brokerStops = 0;
  private publishedEra = NO_ERA;

  constructor(
    private readonly queue: EventQueue,
    wallOriginMs: number,
    random: Random,
    private readonly listener: GatewayListener,
    /** Without them, the broker is of another make. */
    private readonly rules?: EmbeddedRules,
  ) {
    this.host = new VirtualHost(queue, wallOriginMs, random);
    const monotonicMs = (): number => this.services?.clock.monotonicMs() ?? NaN;
    this.witness = new VirtualWitness(queue, () => this.broker, monotonicMs, listener.stored);
    this.startWhatMayRun();
  }

  get isRunning(): boolean {
    return this.services !== undefined;
  }

  stepWallClock(byMs: number): void {
    const clock = this.services?.clock;
    if (!clock) {
      // A host that has booted cannot tell its card from an image of it.
      if (this.past === "whole") this.past = "unknown";
      return this.host.bootWrongBy(byMs);
    }
    // A real gateway reads its clocks more often than each second, and so sees smaller steps.
    this.stamp(clock);
    this.host.step(byMs);
    this.tick(clock);
  }

  /** Returns the function that ends this stop. Stops may overlap. */
  stop(brokerToo: boolean): () => void {
    this.gatewayStops++;
    this.services = undefined;
    this.witness.kill();
    if (brokerToo) {
      this.brokerStops++;
      this.broker?.kill();
      this.broker = undefined;
    }
    return () => {
      this.gatewayStops--;
      if (brokerToo) this.brokerStops--;
      this.startWhatMayRun();
    };
  }

  /** Copies what is stored of groups and eras. */
  backUp(backup: Restore): void {
    this.backups.set(backup, [this.witness.copyDisk(), this.host.copyDisk()]);
    this.listener.copied(backup);
  }

  /** Call it while the gateway is stopped. */
  restore(backup: Restore): void {
    for (const putBack of this.backups.get(backup) ?? []) putBack();
    this.backups.delete(backup);
    this.host.bootWrongBy(backup.byMs ?? 0);
    this.past = backup.isImage ? "unknown" : "restored";
    this.listener.restored(backup);
  }

  /** Calls `use` now, or once the broker is back. */
  withBroker(use: (broker: Broker) => void): void {
    if (this.broker) use(this.broker);
    else this.awaitingBroker.push(use);
  }

  eachSecond(): void {
    const { broker, services } = this;
    const { nowMs } = this.queue;
    broker?.dropSilentSessions();
    if (services) {
      const { era, monotonicMs, timeMs } = this.tick(services.clock);
      services.fleet.noteEra(era);
      services.fleet.sweep(monotonicMs, timeMs);
    }
    this.witness.learnDate(this.host.read().wallMs);
    const rows = services?.fleet.takeChanges().rows ?? [];
    if (!broker?.mayHaveSubscribersUnder(STATUS_PREFIX)) return;
    for (const row of rows) {
      const topic = STATUS_PREFIX + row.id;
      broker.publish({ topic, payload: JSON.stringify(row), retain: false }, { sentMs: nowMs });
    }
  }

  private startWhatMayRun(): void {
    if (this.brokerStops === 0 && !this.broker) {
      this.broker = new Broker(this.queue, this.disk, this.rules);
      this.broker.subscribe(`${REQUEST_PREFIX}+`, { deliver: (message) => this.answer(message) });
      this.broker.subscribe(`${MEMBER_PREFIX}+`, { deliver: (each) => this.witness.receive(each) });
      this.broker.subscribe(`${LEAVE_PREFIX}+`, { deliver: (message) => this.takeLeave(message) });
      for (const use of this.awaitingBroker.splice(0)) use(this.broker);
    }
    if (this.gatewayStops === 0) {
      const clock = new EraClock(this.host, this.host.era, this.host.memory);
      this.stamp(clock);
      this.services = { clock, time: new TimeService(), fleet: new Fleet() };
      this.witness.start(this.host.read().wallMs, this.past);
      this.past = "whole";
    }
  }

  /** The clock may begin an era, or change its rate, in any call. */
  private stamp(clock: EraClock): GatewayTime {
    // This host can always save an era.
    const stamp = clock.stamp() as GatewayTime;
    this.served.record(this.queue.nowMs, stamp.era, stamp.timeMs, clock.ratePpm);
    if (stamp.era !== this.publishedEra) this.publishEras(clock);
    return stamp;
  }

  private publishEras({ era, recentEras }: EraClock): void {
    this.publishedEra = era;
    this.broker?.publish(
      { topic: DEFAULT_PREFIX + ERAS_TOPIC, payload: formatEras(recentEras), retain: true },
      { sentMs: this.queue.nowMs },
    );
  }

  private tick(clock: EraClock): GatewayTime {
    clock.tick();
    return this.stamp(clock);
  }

  private answer({ topic, payload, origin }: Message): void {
    if (!this.services) return;
    const { clock, time, fleet } = this.services;
    const id = topic.slice(REQUEST_PREFIX.length);
    const stamp = (): GatewayTime => this.stamp(clock);
    const exchange = time.answer(payload, stamp(), stamp, (request) => clock.hear(id, request));
    if (!exchange) return;
    this.broker?.publish(
      { topic: REPLY_PREFIX + id, payload: exchange.reply, retain: false },
      { sentMs: origin.sentMs, isTimeReply: true, isDuplicate: origin.isDuplicate },
    );
    const { auditFailures } = fleet.counts;
    fleet.recordExchange(id, exchange);
    this.listener.audited(origin, fleet.counts.auditFailures > auditFailures);
  }

  private takeLeave({ topic, payload }: Message): void {
    if (!this.services) return;
    const { clock, fleet } = this.services;
    fleet.recordLeave(topic.slice(LEAVE_PREFIX.length), payload, this.stamp(clock));
  }
}
