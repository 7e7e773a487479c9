/** One life of a board, from power-on to power-off: its RAM and its event loop. */
import type { Clock } from "../../firmware/core/api.js";
import type { Backend } from "./backend.js";
import type { Board } from "./board.js";
import type { Chip } from "./chips.js";
import { formatLine, toText } from "./format.js";
import { createGlobals } from "./globals.js";
import { LocalTime } from "./local-time.js";
import { Modules } from "./modules.js";
import { Net } from "./net.js";
import { notEmulated } from "./not-emulated.js";
import { Pins } from "./pins.js";
import type { Globals, Hooks, Module, Program } from "./program.js";
import { listenersOf, type Realm } from "./realm.js";
import { Timers } from "./timers.js";
import { chipModule } from "./utilities.js";
import { Wifi } from "./wifi.js";

type Job = () => void;

/** A real board would need most of an hour for so many. */
const TURNS_MAX = 10_000_000;
/** Calls that a script makes to itself through `emit`, promises or its own pins, with no pause. */
const CHAINED_CALLS_MAX = 100_000;
const ENDLESS_EVENTS = "Events raise each other without end, so the script never returns";
/** Espruino's input queue overflows too, and sooner. */
const WAITING_JOBS_MAX = 100_000;

/** Thrown through the script, since a call that cuts the power does not return. */
const POWER_DOWN = Symbol("power down");

export class Boot {
  readonly time: LocalTime;
  readonly timers = new Timers(() => this.time.rawMs());
  readonly pins: Pins;
  readonly modules: Modules;
  readonly globals: Globals;
  clock: Clock | undefined;
  wifi: Wifi | undefined;
  private readonly net = new Net(this);
  private readonly programs = new Set<Program>();
  private readonly jobs: Job[] = [];
  private readonly deferred: Job[] = [];
  private isLive = true;
  private isPumping = false;
  private sleepMs: number | undefined;
  private turns = 0;
  /** A thrown string has no stack of its own. */
  private lastThrow: { value: unknown; stack?: string } | undefined;

  private readonly hooks: Hooks = {
    absent: (name) => {
      if (name in this.globals) return this.globals[name];
      throw notEmulated(name);
    },
    firmwareConsole: { log: (text) => this.backend.log(toText(text), "firmware") },
    turn: () => {
      if (++this.turns <= TURNS_MAX) return;
      this.hang(this.describe(new Error("This loop never returns")));
      throw POWER_DOWN;
    },
    thrown: (value) => {
      this.lastThrow = { value, stack: new Error().stack };
      return value;
    },
  };

  constructor(
    readonly board: Board,
    readonly backend: Backend,
    readonly realm: Realm,
    readonly chip: Chip,
  ) {
    const { profile, resolutionMs = profile.resolutionUs / 1000 } = board.options;
    const builtIn = new Map([
      ["Storage", () => board.storage.module(realm)],
      ["net", () => this.net.module()],
    ]);
    const radio = profile.wifi;
    if (radio !== "none") builtIn.set("Wifi", () => (this.wifi ??= new Wifi(this, radio)).module);
    if (chip.family === "ESP8266") builtIn.set("ESP8266", () => chipModule(this, "ESP8266"));
    this.time = new LocalTime(backend, resolutionMs, chip);
    this.pins = new Pins(this, board.inputs);
    this.modules = new Modules(this, builtIn);
    this.globals = createGlobals(this);
  }

  start(app: Program, stubs?: Program): void {
    this.post(() => {
      // What the stubs export is there both as a global and as a module.
      for (const [name, stub] of Object.entries(stubs ? this.modules.run(stubs) : {})) {
        this.globals[name] = stub;
        this.modules.add(name, stub);
      }
      this.runProgram(app);
      const { E, onInit } = this.globals;
      for (const listener of listenersOf(E as object, "init")) listener();
      if (typeof onInit === "function") onInit();
    });
  }

  stop(): void {
    this.isLive = false;
    this.net.abandon();
    this.pins.releaseAll();
    this.backend.setAlarm(Infinity, this.ring);
  }

  /** Runs `job` as a handler, as soon as the interpreter is free. */
  post(job: Job): void {
    if (this.jobs.length < WAITING_JOBS_MAX) this.jobs.push(job);
    this.pump();
  }

  runProgram(program: Program, module?: Module): void {
    this.programs.add(program);
    program.run(this.realm, this.globals, this.hooks, module);
  }

  adoptClock(clock: Clock, overrides?: object): void {
    if (this.clock) return;
    this.clock = clock;
    const { settings, onClock } = this.board.options;
    onClock?.(clock, { ...settings, ...overrides });
  }

  powerDown(sleepMs: number): never {
    this.sleepMs = sleepMs;
    throw POWER_DOWN;
  }

  /** Runs waiting handlers, then sets the alarm for what is left. */
  pump(): void {
    if (this.isPumping) return;
    const { jobs, backend } = this;
    this.isPumping = true;
    for (let count = 0; this.isLive && jobs.length > 0 && !backend.isBusy?.(); count++) {
      if (count < CHAINED_CALLS_MAX) this.handle(jobs.shift() as Job);
      else this.handle(() => this.hang(ENDLESS_EVENTS));
    }
    this.isPumping = false;
    if (!this.isLive) return;
    const dueRawMs = jobs.length > 0 ? this.time.rawMs() : this.timers.earliest()?.dueRawMs;
    backend.setAlarm(dueRawMs ?? Infinity, this.ring);
  }

  /** A timer and an event take turns, so that neither starves the other on a slow board. */
  private readonly ring = (): void => {
    const timer = this.timers.earliest();
    const job = this.jobs.shift();
    this.isPumping = true;
    if (timer && (!job || timer.dueRawMs <= this.time.rawMs())) {
      this.timers.expire(timer);
      if (timer.hardware) timer.call();
      else this.handle(timer.call);
    }
    if (job && this.isLive) this.handle(job);
    this.isPumping = false;
    this.pump();
  };

  private readonly defer = (call: Job): void => void this.deferred.push(call);

  private handle(job: Job): void {
    const { backend, deferred } = this;
    backend.beforeHandler?.();
    this.realm.defer = this.defer;
    this.time.reads = 0;
    this.turns = 0;
    this.attempt(job);
    for (let count = 0; deferred.length > 0 && this.sleepMs === undefined; count++) {
      if (count < CHAINED_CALLS_MAX) this.attempt(deferred.shift() as Job);
      else this.hang(ENDLESS_EVENTS);
    }
    if (this.sleepMs === undefined) this.net.flush();
    backend.afterHandler?.();
    if (this.sleepMs === undefined) return;
    this.board.powerOff();
    backend.sleep(this.sleepMs);
  }

  /** A real board would be stuck until its power was cut. */
  private hang(message: string): void {
    if (this.sleepMs === undefined) this.backend.fail(message);
    this.sleepMs ??= Infinity;
  }

  private attempt(job: Job): void {
    try {
      job();
    } catch (error) {
      if (this.sleepMs === undefined) this.backend.fail(this.describe(error));
    }
  }

  /** Blames the user's innermost line, even when the throw came from below it. */
  private describe(error: unknown): string {
    const { stack, message } = Object(error) as Partial<Error>;
    const thrownAt = this.lastThrow?.value === error ? this.lastThrow?.stack : undefined;
    const frames = String(stack ?? thrownAt).split("\n");
    const placesIn = (isFirmware: boolean): (string | undefined)[] =>
      frames.flatMap((frame) =>
        [...this.programs]
          .filter((program) => (program.kind === "firmware") === isFirmware)
          .map((program) => program.locate(frame)),
      );
    const place = [...placesIn(false), ...placesIn(true)].find(Boolean);
    const text = message === undefined ? formatLine([error]) : String(error);
    return `${place ? `${place}: ` : ""}${toText(text).replace(/\$(scope|lenient|global)\./g, "")}`;
  }
}
