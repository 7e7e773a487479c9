/** The broker and the gateway's own services, in virtual time. Their host's oscillator is the truth. */
import {
  DEFAULT_PREFIX,
  LEAVE_TOPIC,
  REPLY_TOPIC,
  REQUEST_TOPIC,
  STATUS_TOPIC,
} from "../../firmware/core/wire.js";
import { EraClock, type HostReading } from "../../gateway/services/era-clock.js";
import { Fleet } from "../../gateway/services/fleet/fleet.js";
import { TimeService } from "../../gateway/services/time-service.js";
import { MEMBER_PREFIX, VirtualWitness } from "./virtual-witness.js";
import { Broker, type Message, type Origin } from "./broker.js";
import type { EventQueue } from "./event-queue.js";
import type { Write } from "../../gateway/services/witness/witness.js";

export interface GatewayListener {
  /** The gateway has answered a request, and audited it. */
  audited(request: Origin, failed: boolean): void;
  stored(write: Write): void;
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
  /** By era, its time at the start of the run. An ended era runs on. There is no era 0. */
  readonly eraOriginsMs: number[] = [NaN];
  private services: Services | undefined;
  private readonly witness: VirtualWitness;
  private gatewayStops = 0;
  private brokerStops = 0;

  constructor(
    private readonly queue: EventQueue,
    private wallOriginMs: number,
    private readonly listener: GatewayListener,
  ) {
    this.witness = new VirtualWitness(queue, () => this.broker, listener.stored);
    this.startWhatMayRun();
  }

  stepWallClock(byMs: number): void {
    this.wallOriginMs += byMs;
    const clock = this.services?.clock;
    if (clock?.endedBy(this.reading())) clock.begin(this.nextEra(), this.reading());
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

  eachSecond(): void {
    const { broker, services } = this;
    const { nowMs } = this.queue;
    broker?.dropSilentSessions();
    services?.fleet.sweep(nowMs);
    const rows = services?.fleet.takeChanges().rows ?? [];
    if (!broker?.mayHaveSubscribersUnder(STATUS_PREFIX)) return;
    for (const row of rows) {
      const topic = STATUS_PREFIX + row.id;
      broker.publish({ topic, payload: JSON.stringify(row), retain: false }, { sentMs: nowMs });
    }
  }

  private startWhatMayRun(): void {
    if (this.brokerStops === 0 && !this.broker) {
      this.broker = new Broker(this.queue);
      this.broker.subscribe(`${REQUEST_PREFIX}+`, { deliver: (message) => this.answer(message) });
      this.broker.subscribe(`${MEMBER_PREFIX}+`, { deliver: (each) => this.witness.receive(each) });
      this.broker.subscribe(`${LEAVE_PREFIX}+`, { deliver: (message) => this.takeLeave(message) });
    }
    if (this.gatewayStops === 0) {
      const clock = new EraClock(this.nextEra(), this.reading());
      this.services = { clock, time: new TimeService(), fleet: new Fleet() };
      this.witness.start(this.reading().wallMs);
    }
  }

  private reading(): HostReading {
    return { monotonicMs: this.queue.nowMs, wallMs: this.wallOriginMs + this.queue.nowMs };
  }

  private nextEra(): number {
    return this.eraOriginsMs.push(this.wallOriginMs) - 1;
  }

  private answer({ topic, payload, origin }: Message): void {
    if (!this.services) return;
    const { clock, time, fleet } = this.services;
    const id = topic.slice(REQUEST_PREFIX.length);
    const stamp = clock.stamp(this.queue.nowMs);
    const exchange = time.answer(payload, stamp, () => stamp);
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
    fleet.recordLeave(topic.slice(LEAVE_PREFIX.length), payload, clock.stamp(this.queue.nowMs));
  }
}
