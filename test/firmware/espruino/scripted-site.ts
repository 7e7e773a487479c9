/** Emulated boards and the gateway's services in virtual time, with the wire in a test's hands. */
import type { Clock } from "../../../firmware/core/api.js";
import { findProfile } from "../../../toolchain/boards/profiles.js";
import { Fleet } from "../../../gateway/services/fleet/fleet.js";
import { TimeService } from "../../../gateway/services/time-service.js";
import type { Backend, Connection, ConnectionListener } from "../../../sim/boards/backend.js";
import { Board } from "../../../sim/boards/espruino/board.js";
import { Broker } from "../../../sim/engine/broker.js";
import { EventQueue } from "../../../sim/engine/event-queue.js";
import { encodePublish, PacketReader } from "../../../sim/engine/mqtt.js";
import { Random } from "../../../sim/physics/random.js";
import { START_MS } from "../../sim/run.js";

export const LEG_MS = 2;

export class Site {
  readonly queue = new EventQueue();
  readonly broker = new Broker(this.queue);
  readonly fleet = new Fleet();
  readonly exchanges: { id: string; atMs: number; request: string; reply: string }[] = [];
  era = 1;
  /** What a board gets in place of each reply. Undefined is nothing. */
  forge: (reply: string) => string | undefined = (reply) => reply;

  constructor() {
    const idOf = (topic: string) => topic.split("/")[2];
    this.broker.subscribe("driftlock/sync/+", {
      deliver: ({ topic, payload }) => this.answer(idOf(topic), payload),
    });
    this.broker.subscribe("driftlock/leave/+", {
      deliver: ({ topic, payload }) => this.fleet.recordLeave(idOf(topic), payload, this.stamp()),
    });
  }

  get timeMs(): number {
    return START_MS + this.queue.nowMs;
  }

  /** Boots a board whose oscillator is 20 ppm fast. */
  add(id = "a", seed = 1): ScriptedBoard {
    return new ScriptedBoard(this, id, Random.fromSeed(seed));
  }

  publish(topic: string, payload: string, retain = false): void {
    this.broker.publish({ topic, payload, retain }, { sentMs: this.queue.nowMs });
  }

  run(forMs: number): void {
    this.queue.runUntil(this.queue.nowMs + forMs);
  }

  /** Runs until the next request has come, and returns its reply unsent. */
  holdNextReply(): string {
    const { forge, exchanges } = this;
    const count = exchanges.length;
    const deadlineMs = this.queue.nowMs + 60_000;
    this.forge = () => undefined;
    while (exchanges.length === count) {
      if (this.queue.nowMs > deadlineMs) throw new Error("No request came for a minute");
      this.run(LEG_MS);
    }
    this.forge = forge;
    return exchanges[count].reply;
  }

  private stamp() {
    return { era: this.era, timeMs: this.timeMs, monotonicMs: this.queue.nowMs };
  }

  private answer(id: string, request: string): void {
    const exchange = new TimeService().answer(request, this.stamp(), () => this.stamp());
    if (!exchange) throw new Error(`The gateway cannot read the request ${request}`);
    this.fleet.recordExchange(id, exchange);
    this.exchanges.push({ id, atMs: this.queue.nowMs, request, reply: exchange.reply });
    const forged = this.forge(exchange.reply);
    if (forged !== undefined) this.publish(`driftlock/time/${id}`, forged);
  }
}

const SPEED = 1 + 20e-6;

export class ScriptedBoard implements Backend {
  readonly board: Board;
  readonly events: { name: string; atMs: number; value: unknown }[] = [];
  readonly attemptsMs: number[] = [];
  /** How new connections fare. A `mute` one opens, and then carries nothing. */
  network: "up" | "refused" | "unreachable" | "mute" = "up";
  /** The newest connection dies, with no word to either end, once this many more bytes came down. */
  bytesUntilDead = Infinity;
  private alarm = { atRawMs: Infinity, ring: () => {} };
  private since = { trueMs: 0, rawMs: 0, speed: SPEED };

  constructor(
    private readonly site: Site,
    readonly id: string,
    random: Random,
  ) {
    const profile = findProfile("ESP32");
    const settings = {
      id,
      broker: "mqtt://gateway:1883",
      prefix: "driftlock",
      rating: profile.rating,
      intervalMs: 16_000,
      packetBytesMax: profile.packetBytesMax,
      config: {},
    };
    const onClock = (clock: Clock) => {
      for (const name of ["connect", "disconnect", "sync", "fault", "step"]) {
        clock.on(name as "step", (value) => {
          this.events.push({ name, value, atMs: site.queue.nowMs });
        });
      }
    };
    this.board = new Board({ profile, settings, onClock, random: () => random.next() }, this);
    this.board.boot();
  }

  get clock(): Clock {
    return this.board.observeClock()!;
  }

  /** All that an app can learn of the time. */
  reading() {
    const { clock } = this;
    return { status: clock.status(), now: clock.now(), bounds: clock.bounds() };
  }

  /** Synced, with true time inside bounds of a few milliseconds. */
  keepsTime(): boolean {
    const { status, bounds } = this.reading();
    const { timeMs, era } = this.site;
    if (status !== "synced" || bounds?.era !== era) return false;
    const { earliest, latest } = bounds;
    return earliest <= timeMs && timeMs <= latest && latest - earliest < 20;
  }

  timesOf(name: string): number[] {
    return this.events.filter((event) => event.name === name).map(({ atMs }) => atMs);
  }

  /** Sends a message on the board's reply topic, and waits until it has arrived. */
  hear(payload: string, retain = false): void {
    this.site.publish(`driftlock/time/${this.id}`, payload, retain);
    this.site.run(LEG_MS);
  }

  /** From now on the oscillator is this much further off than its usual 20 ppm. */
  drift(byPpm: number): void {
    this.since = { trueMs: this.site.queue.nowMs, rawMs: this.rawMs(), speed: SPEED + byPpm / 1e6 };
    this.setAlarm(this.alarm.atRawMs, this.alarm.ring);
  }

  rawMs(): number {
    const { trueMs, rawMs, speed } = this.since;
    return rawMs + (this.site.queue.nowMs - trueMs) * speed;
  }

  setAlarm(atRawMs: number, ring: () => void): void {
    const alarm = (this.alarm = { atRawMs, ring });
    // The nanosecond keeps rounding from ringing it early.
    const waitMs = (atRawMs - this.rawMs()) / this.since.speed + 1e-6;
    this.site.queue.after(waitMs, () => alarm === this.alarm && ring());
  }

  connect(_host: string, _port: number, listener: ConnectionListener): Connection {
    const { queue, broker } = this.site;
    const attempt = this.attemptsMs.push(queue.nowMs);
    const { network } = this;
    const isAlive = () =>
      network === "up" && attempt === this.attemptsMs.length && this.bytesUntilDead > 0;
    const carry = (arrive: () => void) => queue.after(LEG_MS, () => isAlive() && arrive());
    const send = (bytes: string) =>
      carry(() => {
        const carried = bytes.slice(0, this.bytesUntilDead);
        this.bytesUntilDead -= carried.length;
        listener.received(carried);
      });
    const session = broker.accept({
      send,
      deliver: (...delivery) => send(encodePublish(...delivery)),
      close: () => carry(() => listener.closed()),
    });
    if (network === "refused") queue.after(2 * LEG_MS, () => listener.closed("refused"));
    else if (network !== "unreachable") queue.after(2 * LEG_MS, () => listener.opened());
    const reader = new PacketReader();
    return {
      write: (bytes) =>
        carry(() => {
          for (const packet of reader.read(bytes)) broker.receive(session, packet, { sentMs: 0 });
        }),
      end: () => carry(() => broker.drop(session)),
      abandon: () => {},
    };
  }

  sleep(): void {
    throw new Error("A board with no app went to sleep");
  }

  log(): void {}

  fail(message: string): void {
    throw new Error(message);
  }

  outOfMemory(message: string): void {
    this.fail(message);
  }
}

/** One board that has kept time for `forMs`. */
export function settled(forMs = 60_000, seed = 1) {
  const site = new Site();
  const board = site.add("a", seed);
  site.run(forMs);
  return { site, board };
}
