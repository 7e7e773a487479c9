/** One node of a scenario: an emulated board, its back end in virtual time, and its power. */
import { isIPv4 } from "node:net";
import { DEFAULT_PREFIX, KNOCK, KNOCK_ANSWER } from "../../firmware/core/wire.js";
import type { Backend, Connection, ConnectionListener } from "../boards/backend.js";
import { Board } from "../boards/espruino/board.js";
import type { Probe, ProbeEvent, RunningProbe } from "../boards/probe.js";
import { WorkMeter } from "../boards/work/meter.js";
import { chipOf } from "../../toolchain/boards/chips.js";
import { type AnyBoard, createBoard } from "./create-board.js";
import { peerModulesOf, peerSettingsOf } from "../scenario/peers.js";
import { Oscillator } from "../physics/oscillator.js";
import type { Random } from "../physics/random.js";
import type { ScenarioNode } from "../scenario/types.js";
import type { Message, Origin } from "./broker.js";
import { InterpreterTime } from "./interpreter-time.js";
import { Load } from "./load.js";
import { type Endpoint, Path } from "./path.js";
import { bendsReducers, REDUCER_PROBE, ReducerFaults } from "./reducers/reducer-faults.js";
import type { World } from "./world.js";
import type { BootObserver } from "./observer.js";

/** Every host that a script names is the broker's. */
const BROKER_ADDRESS = "192.0.2.1";
/** An estimate of how long lwIP asks a silent name server. */
const LOOK_UP_MS_MAX = 14_000;
/** The least that a board takes to come back from its own reset. */
const RESTART_MS = 100;
/** Infinitely fast boards, wired in a loop, can answer each other for ever without time passing. */
const HANDLERS_PER_SECOND_MAX = 200_000;
const TOO_BUSY = `${HANDLERS_PER_SECOND_MAX} handlers ran within a second, which no board can do`;
const SAMPLE_PERIOD_MS = 1000;
/** A Pico takes half of this from the clock's reading before a `setTime` to the one after it. */
const SET_TIME_MS = 1;

export class VirtualNode implements Backend, Endpoint {
  /** They hear of this boot only. */
  readonly bootObservers: BootObserver[] = [];
  readonly id: string;
  readonly board: AnyBoard;
  readonly path: Path;
  readonly time: InterpreterTime;
  readonly work: WorkMeter;
  readonly load = new Load();
  readonly oscillator: Oscillator;
  readonly reducers: ReducerFaults;
  /** The faults in force on this node or on the gateway. */
  faultCount = 0;
  boots = 0;
  /** When the running handler last read its clock. It may have worked on since. */
  clockReadMs: number | undefined;
  /** The most that calls of `setTime` have taken, which no clock on the board can time. */
  untimedMs = 0;
  private readonly sleepOscillator: Oscillator;
  private powerCuts = 0;
  /** Each cuts the power, and waits for a write to do it in. */
  private readonly armedCuts = new Set<() => void>();
  private readonly tears: Random;
  /** The power went inside a handler, whose script runs on to its end for nothing. */
  isDying = false;
  /** As this boot's settings have it, from its `connect()` on. */
  private tolerancePpm: number | undefined;
  private inspectedMs = NaN;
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
    this.tears = random.fork("torn writes");
    this.reducers = new ReducerFaults(random.fork("reducers"), () => {
      if (this.board instanceof Board) this.board.abandonHandler();
    });
    this.time = new InterpreterTime(world.queue, this.oscillator, () => this.catchUp());
    const speed = spec.handlerTimeMs === undefined ? spec.profile.speed : Infinity;
    this.work = new WorkMeter(speed, (durationMs) => this.time.spend(durationMs));
    this.path = new Path(world.queue, world.gateway, this, spec.link, random.fork("link"));
    this.board = createBoard(spec, random, this, {
      settings: {
        broker: `mqtt://${BROKER_ADDRESS}:1883`,
        prefix: DEFAULT_PREFIX,
        ssid: spec.profile.wifi === "none" ? undefined : "sim",
        resolutionMs: spec.oscillator.resolutionMs,
        intervalMs: world.scenario.intervalMs,
        zone: world.scenario.zone,
        ...peerSettingsOf(world.scenario, index),
      },
      interpreter: world.scenario.interpreter,
      modules: { ...peerModulesOf(world.scenario), ...world.options.modules },
      wantsPeak: world.options.wantsPeak,
      onClock: (clock, inForce, realm) => {
        this.tolerancePpm = inForce.rating.tolerancePpm;
        this.inspectedMs = NaN;
        world.observer.clockStarted?.(this, clock, inForce, realm);
      },
    });
  }

  boot(): void {
    if (this.powerCuts > 0) return;
    this.powerOff();
    this.start(false);
  }

  private start(isOwnWake: boolean): void {
    this.boots++;
    this.world.observer.booting?.(this);
    this.board.boot(isOwnWake);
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

  /** Returns the function that ends this cut, or calls it off if nothing was written. */
  cutPowerInNextWrite(): () => void {
    let restore: (() => void) | undefined;
    const cut = (): void => void (restore = this.cutPower());
    this.armedCuts.add(cut);
    return () => {
      this.armedCuts.delete(cut);
      // After a cut that is still in the queue.
      this.world.queue.after(0, () => restore?.());
    };
  }

  tearsWrite(): number | undefined {
    if (this.armedCuts.size === 0) return undefined;
    for (const cut of this.armedCuts) this.world.queue.after(0, cut);
    this.armedCuts.clear();
    this.isDying = true;
    return this.tears.next();
  }

  /**
   * Reports each second since the last call. Reading changes nothing, so they can wait
   * until something happens to this board, and one board at a time stays in the processor's cache.
   */
  catchUp(): void {
    const { queue, observer } = this.world;
    for (; this.nextSampleMs <= queue.nowMs; this.nextSampleMs += SAMPLE_PERIOD_MS) {
      this.time.pastMs = this.nextSampleMs;
      this.handlersThisSecond = 0;
      this.offerInspection();
      observer.second?.(this, this.nextSampleMs);
    }
    this.time.pastMs = Infinity;
  }

  /** Has the observers read the board now. */
  inspect(): void {
    this.catchUp();
    this.offerInspection();
  }

  private offerInspection(): void {
    if (this.tolerancePpm === undefined || this.isDying) return;
    this.inspectedMs = this.localMs();
    this.board.observeClock();
    this.world.observer.inspect?.(this);
    this.bootObservers.forEach((observer) => observer.inspect?.(this));
  }

  isWithinTolerance(): boolean {
    return Math.abs(this.oscillator.ratePpmAt(this.localMs())) <= (this.tolerancePpm ?? Infinity);
  }

  audited(request: Origin, failed: boolean): void {
    this.catchUp();
    this.world.observer.audited?.(this, request, failed);
  }

  localMs(): number {
    this.work.settle();
    return this.time.localMs();
  }

  /** `localMs()` for a recorder. Settling the work in other pieces would round the run's times anew. */
  peekMs(): number {
    return this.time.localMs() + this.work.unsettledMs;
  }

  departureMs(): number {
    return this.localMs() + (this.spec.handlerTimeMs ?? 0);
  }

  sent(message: Message): void {
    this.world.observer.sent?.(this, message);
  }

  published(message: Message): void {
    this.world.observer.published?.(this, message);
  }

  subscribed(filter: string): void {
    this.world.observer.subscribed?.(this, filter);
  }

  lost(message: Message): void {
    this.world.observer.lost?.(this, message);
  }

  delivered(message: Message): void {
    this.world.observer.delivered?.(this, message);
  }

  whenRead(messages: Message[]): (() => void) | undefined {
    const { read } = this.world.observer;
    return read && (() => read(this, messages));
  }

  rawMs(): number {
    this.work.settle();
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

  sendDatagram(
    host: string,
    text: string,
    onAnswer: (text: string, address: string) => void,
  ): void {
    const { gateway, scenario } = this.world;
    if (!isIPv4(host) && this.path.faults["half-open"] > 0) this.time.occupy(LOOK_UP_MS_MAX);
    // Peers have a broker of another make.
    const answers = (): boolean =>
      text === KNOCK && !scenario.peers && gateway.broker !== undefined;
    this.path.echo(answers, () => onAnswer(KNOCK_ANSWER, BROKER_ADDRESS));
  }

  ping(onEcho: () => void): void {
    this.path.echo(() => true, onEcho);
  }

  sleep(sleepMs: number): void {
    const { sleepOscillator } = this;
    const fromMs = this.localMs();
    this.powerOff();
    const { powerChanges } = this;
    const wakeMs = sleepOscillator.trueMsAtRaw(sleepOscillator.rawMsAt(fromMs) + sleepMs, fromMs);
    this.world.queue.at(Math.max(wakeMs, fromMs + RESTART_MS), () => {
      if (powerChanges !== this.powerChanges) return;
      this.catchUp();
      this.start(true);
    });
  }

  log(text: string, source: "app" | "firmware"): void {
    if (this.isDying) return;
    this.world.observer.printed?.(this, text, source);
    for (const observer of this.bootObservers) observer.printed?.(this, text, source);
  }

  fail(message: string, isStuck = false): void {
    if (!this.isDying) this.world.observer.failed?.(this, message, isStuck);
  }

  outOfMemory(message: string): void {
    if (!this.isDying) this.world.observer.outOfMemory?.(this, message);
  }

  spend(durationMs: number): void {
    this.time.spend(durationMs);
  }

  clockRead(): void {
    this.clockReadMs = this.localMs();
  }

  clockSet(): void {
    if (this.spec.handlerTimeMs === undefined)
      this.untimedMs += SET_TIME_MS / this.spec.profile.speed;
  }

  hurry(shortestWaitMs: number): void {
    // No oscillator is so slow as to double it.
    this.load.hurry(this.localMs() + 2 * shortestWaitMs);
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
    if (!this.isDying || !this.board.isOn) this.world.pinChanged(this, pin, value, this.board.isOn);
  }

  edgeStamped(stamp: number): () => void {
    const edgeMs = this.isInHandler ? this.localMs() : this.world.queue.nowMs;
    return () => this.world.observer.watchStarting?.(this, stamp, edgeMs);
  }

  pinNoticed(pin: string): void {
    this.world.observer.pinNoticed?.(this, pin);
  }

  probes(): readonly Probe[] {
    const { observer, scenario } = this.world;
    const probes = observer.probes ?? [];
    // As the last, it is the first to wrap a reducer, so observers see what the faults make of that.
    return scenario.faults.some(bendsReducers) ? [...probes, REDUCER_PROBE] : probes;
  }

  freeMemoryMax(): number {
    return this.reducers.freeMax;
  }

  told(event: ProbeEvent, from: RunningProbe): void {
    if (from.probe === REDUCER_PROBE) return this.reducers.hear(event, from);
    if (this.isDying) return;
    this.world.observer.told?.(this, event, from);
    for (const observer of this.bootObservers) observer.told?.(this, event, from);
  }

  setHardwareTimer(atRawMs: number, run: () => void): void {
    this.time.hardware.add(atRawMs, run);
  }

  beforeHandler(): void {
    this.catchUp();
    if (this.inspectedMs !== this.localMs()) this.offerInspection();
    this.isInHandler = true;
    this.clockReadMs = undefined;
    this.work.startHandler(this.load.startHandler(this.localMs(), this.time.isHeldUp()));
  }

  afterHandler(): void {
    this.work.endHandler();
    this.load.endHandler(this.departureMs());
    this.isInHandler = false;
    this.inspect();
    this.world.observer.handlerEnded?.(this);
    this.time.occupy(this.spec.handlerTimeMs ?? 0);
    if (++this.handlersThisSecond === HANDLERS_PER_SECOND_MAX) this.board.interrupt(TOO_BUSY);
    // Handlers that enter none of the user's functions have no line to blame.
    if (this.handlersThisSecond !== 2 * HANDLERS_PER_SECOND_MAX) return;
    this.fail(TOO_BUSY);
    this.world.queue.after(0, () => this.cutPower());
  }

  private powerOff(): void {
    this.catchUp();
    for (const observer of this.bootObservers.splice(0)) observer.stopping?.(this);
    this.world.observer.stopping?.(this);
    this.powerChanges++;
    this.tolerancePpm = undefined;
    this.board.powerOff();
    this.isDying = false;
    this.time.release();
    this.load.powerOff(this.localMs());
    this.path.isDozing = false;
    this.world.observer.stopped?.(this);
  }
}
