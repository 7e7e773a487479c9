/** One node of a scenario: an emulated board, its back end in virtual time, and its power. */
import type { Clock, Settings } from "../../firmware/core/api.js";
import { DEFAULT_PREFIX } from "../../firmware/core/wire.js";
import type { Backend, Connection, ConnectionListener } from "../boards/backend.js";
import { chipOf } from "../../toolchain/boards/chips.js";
import { type AnyBoard, createBoard } from "./create-board.js";
import { toText } from "../boards/espruino/format.js";
import type { Realm } from "../boards/espruino/realm.js";
import { Judge, type Truth } from "../checks/time/judge.js";
import { readClock } from "../checks/time/reading.js";
import { NodeFigures } from "../results/figures/node-figures.js";
import { clockErrors, type Sample } from "../results/figures/sample.js";
import { MUTEX_PREFIX } from "../checks/mutex/watch-mutexes.js";
import { isEventReport, type OrderWatch } from "../checks/order/order-watch.js";
import type { PeerJudge } from "../checks/peer/judge.js";
import { peerModulesOf, peerSettingsOf } from "../scenario/peers.js";
import { STAMP_PREFIX } from "../checks/peer/watch.js";
import { Oscillator } from "../physics/oscillator.js";
import type { Random } from "../physics/random.js";
import type { ScenarioNode } from "../scenario/types.js";
import type { Message, Origin } from "./broker.js";
import { REQUEST_PREFIX } from "./virtual-gateway.js";
import { InterpreterTime } from "./interpreter-time.js";
import { type Endpoint, Path } from "./path.js";
import { watchModule } from "./watch-module.js";
import type { World } from "./world.js";

/** The least that a board takes to come back from its own reset. */
const RESTART_MS = 100;
/** Boards wired in a loop can answer each other for ever without time passing. */
const HANDLERS_PER_SECOND_MAX = 200_000;
const TOO_BUSY = `${HANDLERS_PER_SECOND_MAX} handlers ran within a second, which no board can do`;
const SAMPLE_PERIOD_MS = 1000;
const PROTOCOL_PREFIX = `${DEFAULT_PREFIX}/`;

/** A check that lasts for one boot. */
export interface Watcher {
  /** Called each second and around every handler, while reading the clock costs the board nothing. */
  observe?(isWithinTolerance: boolean): void;
  /** The power is about to go. */
  stop(): void;
}

export class VirtualNode implements Backend, Endpoint {
  readonly watchers: Watcher[] = [];
  readonly id: string;
  readonly board: AnyBoard;
  readonly path: Path;
  readonly time: InterpreterTime;
  readonly figures = new NodeFigures();
  /** The faults in force on this node or on the gateway. */
  faultCount = 0;
  boots = 0;
  /** Present from a boot's `attach()` until the power goes. */
  order: OrderWatch | undefined;
  /** Present from a boot's `connect()` until the power goes. */
  private judge: Judge | PeerJudge | undefined;
  private readonly oscillator: Oscillator;
  private readonly sleepOscillator: Oscillator;
  private powerCuts = 0;
  /** As this boot's settings have it. */
  private tolerancePpm = 0;
  /** Tells a sleep that was cut short from the present one. */
  private powerChanges = 0;
  private nextSampleMs = SAMPLE_PERIOD_MS;
  private isInHandler = false;
  private handlersThisSecond = 0;

  constructor(
    private readonly world: World,
    readonly spec: ScenarioNode,
    readonly index: number,
    random: Random,
  ) {
    this.id = spec.id;
    this.oscillator = new Oscillator(spec.oscillator, random.fork("oscillator"));
    this.sleepOscillator = new Oscillator(spec.sleepOscillator, random.fork("sleep oscillator"));
    this.time = new InterpreterTime(world.queue, this.oscillator, () => this.catchUp());
    this.path = new Path(world.queue, world.host, this, spec.link, random.fork("link"));
    this.board = createBoard(spec, random, this, {
      settings: {
        broker: "mqtt://gateway:1883",
        prefix: DEFAULT_PREFIX,
        ssid: spec.profile.wifi === "none" ? undefined : "sim",
        resolutionMs: spec.oscillator.resolutionMs,
        intervalMs: world.scenario.intervalMs,
        ...peerSettingsOf(world.scenario, index),
      },
      modules: { ...peerModulesOf(world.scenario), ...world.options.modules },
      onModule: (name, exports, boot) => watchModule(world, this, name, exports, boot),
      onClock: (clock, inForce, realm) => this.startJudging(clock, inForce, realm),
    });
  }

  boot(): void {
    if (this.powerCuts > 0) return;
    this.powerOff();
    this.boots++;
    this.figures.booted(this.localMs());
    this.board.boot();
  }

  /** Returns the function that ends this cut. Cuts may overlap. */
  cutPower(): () => void {
    this.powerCuts++;
    this.powerOff();
    return () => {
      this.powerCuts--;
      this.boot();
    };
  }

  /**
   * Takes the samples of each second since the last call. Reading changes nothing, so they can wait
   * until something happens to this board, and one board at a time stays in the processor's cache.
   */
  catchUp(): void {
    const { queue, options } = this.world;
    for (; this.nextSampleMs <= queue.nowMs; this.nextSampleMs += SAMPLE_PERIOD_MS) {
      this.time.pastMs = this.nextSampleMs;
      if (this.board.isOn) this.takeSample();
      options.onSample?.(this.sample());
    }
    this.time.pastMs = Infinity;
  }

  private takeSample(): void {
    const { digest, scenario } = this.world;
    this.handlersThisSecond = 0;
    this.observe();
    const reading = this.judge?.reading;
    digest.addNumber(reading?.hasNow ? reading.nowMs : 0);
    if (this.nextSampleMs > scenario.warmupMs) this.figures.sample(reading);
  }

  private sample(): Sample {
    const reading = this.judge?.reading;
    const atMs = this.nextSampleMs;
    return {
      nodeIndex: this.index,
      atMs,
      boots: this.boots,
      status: this.board.isOn ? (reading?.status ?? "unsynced") : "off",
      ...clockErrors(reading),
      phaseErrorMs: this.oscillator.rawMsAt(atMs) - atMs,
    };
  }

  check(): void {
    this.catchUp();
    this.observe();
  }

  private observe(): void {
    const { judge } = this;
    if (!judge) return;
    const localMs = this.localMs();
    this.board.observeClock();
    judge.observe(localMs, this.rawMs(), this.oscillator.ratePpmAt(localMs), this.faultCount > 0);
    if (judge.reading.status === "synced") this.figures.synced(localMs);
    for (const watcher of this.watchers) {
      watcher.observe?.(Math.abs(this.oscillator.ratePpmAt(localMs)) <= this.tolerancePpm);
    }
  }

  audited(request: Origin, failed: boolean): void {
    this.catchUp();
    if (!request.isDuplicate) this.judge?.audited(request.sentMs, failed);
  }

  localMs(): number {
    return this.time.localMs();
  }

  departureMs(): number {
    return this.localMs() + this.spec.handlerTimeMs;
  }

  isWaived(): boolean {
    return this.judge?.isWaived ?? false;
  }

  sent({ topic, payload, origin }: Message): void {
    this.order?.departing(origin);
    if (topic.startsWith(REQUEST_PREFIX) || topic.startsWith(STAMP_PREFIX)) this.figures.requests++;
    const isProtocol = topic.startsWith(PROTOCOL_PREFIX) || topic.startsWith(MUTEX_PREFIX);
    if (isProtocol) this.world.digest.addText(payload);
    else this.world.record(this, { topic: toText(topic), payload: toText(payload) });
  }

  published({ topic }: Message): void {
    if (!isEventReport(topic)) this.world.expectations.published(this.id, topic);
  }

  delivered(message: Message): void {
    const { origin } = message;
    this.order?.delivered(message);
    this.world.digest.addNumber(this.world.queue.nowMs);
    if (!origin.isTimeReply) return;
    this.catchUp();
    this.judge?.replyDelivered(origin.sentMs, this.localMs(), origin.isDuplicate);
  }

  whenRead(messages: Message[]): (() => void) | undefined {
    const { peers } = this.world;
    return peers && (() => peers.handled(this, messages));
  }

  rawMs(): number {
    return this.time.rawMs();
  }

  interruptRawMs(): number {
    return this.isInHandler ? this.rawMs() : this.oscillator.rawMsAt(this.world.queue.nowMs);
  }

  setAlarm(atRawMs: number, ring: () => void): void {
    this.time.setAlarm(atRawMs, ring);
  }

  connect(_host: string, _port: number, listener: ConnectionListener): Connection {
    // An ESP32 runs nothing else until the handshake has ended, one way or the other.
    const blocks = chipOf(this.spec.profile).family === "ESP32";
    return this.path.connect(listener, blocks ? this.time.block() : undefined);
  }

  sleep(sleepMs: number): void {
    const { sleepOscillator } = this;
    const fromMs = this.localMs();
    this.powerOff();
    const { powerChanges } = this;
    const wakeMs = sleepOscillator.trueMsAtRaw(sleepOscillator.rawMsAt(fromMs) + sleepMs, fromMs);
    this.world.queue.at(Math.max(wakeMs, fromMs + RESTART_MS), () => {
      if (powerChanges === this.powerChanges) this.boot();
    });
  }

  log(text: string, source: "app" | "firmware"): void {
    if (source === "app") this.world.record(this, { text });
  }

  fail(message: string): void {
    this.world.violate("app", this, message);
  }

  spend(durationMs: number): void {
    this.time.spend(durationMs);
  }

  isBusy(): boolean {
    return this.time.isBusy();
  }

  hasWifi(): boolean {
    return this.path.faults.outage === 0;
  }

  joinMs(): number | undefined {
    const { joinMs } = this.spec.link;
    return joinMs === undefined ? undefined : this.path.random.draw(joinMs);
  }

  setPowerSave(isOn: boolean): void {
    this.path.isDozing = isOn;
  }

  leaveWifi(): void {
    const connections = [...this.path.connections];
    this.world.queue.at(this.departureMs(), () => {
      for (const connection of connections) connection.cut();
    });
  }

  pinChanged(pin: string, value: number): void {
    this.world.pinChanged(this, pin, value, this.board.isOn);
  }

  pinNoticed(pin: string): void {
    this.order?.wires?.notice(pin);
  }

  setHardwareTimer(atRawMs: number, run: () => void): void {
    this.time.hardware.add(atRawMs, run);
  }

  beforeHandler(): void {
    this.catchUp();
    if (this.judge?.reading.trueMs !== this.localMs()) this.observe();
    this.isInHandler = true;
  }

  afterHandler(): void {
    this.isInHandler = false;
    this.check();
    this.world.peers?.afterHandler(this);
    this.time.occupy(this.spec.handlerTimeMs);
    if (++this.handlersThisSecond === HANDLERS_PER_SECOND_MAX) this.board.interrupt(TOO_BUSY);
    // Handlers that enter none of the user's functions have no line to blame.
    if (this.handlersThisSecond !== 2 * HANDLERS_PER_SECOND_MAX) return;
    this.fail(TOO_BUSY);
    this.world.queue.after(0, () => this.cutPower());
  }

  private powerOff(): void {
    this.catchUp();
    for (const watcher of this.watchers.splice(0)) watcher.stop();
    this.powerChanges++;
    this.judge = undefined;
    this.order = undefined;
    this.world.peers?.stopped(this);
    this.board.powerOff();
    this.time.release();
    this.path.isDozing = false;
    this.figures.stopped(this.localMs());
    this.world.queue.atOrNow(this.localMs(), () => this.world.expectations.stopped(this.index));
  }

  private startJudging(clock: Clock, settings: Settings, realm: Realm): void {
    this.tolerancePpm = settings.rating.tolerancePpm;
    // An app that closes in its own `sync` handler is no longer synced at the next check.
    clock.on("sync", () => this.figures.synced(this.localMs()));
    const readInto = realm.adopt(readClock);
    const truth: Truth = {
      settings,
      resolutionMs: this.oscillator.resolutionMs,
      startedMs: this.localMs(),
      eraOriginsMs: this.world.host.eraOriginsMs,
      violate: (promise, message) => this.world.violate(promise, this, message),
    };
    this.judge =
      this.world.peers?.judge(this, clock, readInto, truth) ?? new Judge(clock, readInto, truth);
  }
}
