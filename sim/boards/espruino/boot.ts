/** One life of a board, from power-on to power-off: its RAM and its event loop. */
import { types } from "node:util";
import { APP_FILE } from "../../../toolchain/flash/espruino/boot-code.js";
import type { Clock } from "../../../firmware/core/api.js";
import type { Backend } from "../backend.js";
import { WorkMeter } from "../work/meter.js";
import type { Board } from "./board.js";
import type { Chip } from "../../../toolchain/boards/chips.js";
import { formatLine, toText } from "./format.js";
import { createGlobals } from "./globals.js";
import { BAD_CALLBACK, isFailedCall } from "./late-errors.js";
import { adoptError } from "./library/errors.js";
import { Zone } from "./library/zone.js";
import { LocalTime } from "./local-time.js";
import { Memory, type MemoryReport } from "./memory/memory.js";
import { BootSurroundings } from "./surroundings.js";
import { Modules } from "./modules.js";
import { Net } from "./net.js";
import { absentGlobal } from "./not-emulated.js";
import { Dgram } from "./dgram.js";
import { Devices } from "./devices.js";
import { peripheralModules } from "./peripherals.js";
import { Pins } from "./pins.js";
import type { Globals, Hooks, Module, Program } from "./program.js";
import { listenersOf, type Realm } from "./realm.js";
import { Runaway } from "./runaway.js";
import { Timers } from "./timers.js";
import { Wifi } from "./wifi.js";

export interface WakePin {
  pin: string;
  isHigh: boolean;
}

/** What starts a board that has stopped itself, unless it is a reset. */
export type Wake = "timer" | "load" | WakePin;

type Job = (...values: unknown[]) => void;

/** Calls that a script makes to itself through `emit`, promises or its own pins, with no pause. */
const CHAINED_CALLS_MAX = 100_000;
/** Further calls, in which a script's own function may be caught and blamed. */
const CALLS_TO_BLAME = 100;
const ENDLESS_EVENTS = "Events raise each other without end, so the script never returns";
/** Espruino's input queue overflows too, and sooner. */
const WAITING_JOBS_MAX = 100_000;

export const UNCAUGHT = "Uncaught ";
const STACK_LENGTH_MAX = 20_000;

/** Thrown through the script, since a call that cuts the power does not return. */
const POWER_DOWN = Symbol("power down");
const ABANDONED = Symbol("abandoned");

export class Boot {
  readonly time: LocalTime;
  readonly runaway = new Runaway((error) => this.stopAt(error));
  readonly timers = new Timers(this);
  readonly pins: Pins;
  readonly devices = new Devices(this);
  readonly modules: Modules;
  readonly globals: Globals;
  clock: Clock | undefined;
  wifi: Wifi | undefined;
  /** Where a script is that runs outside Node, and so leaves no frame in an error's stack. */
  lastPlace: (() => string | undefined) | undefined;
  readonly net = new Net(this);
  readonly dgram = new Dgram(this);
  readonly zone = new Zone();
  readonly memory: Memory;
  /** What `E.getErrorFlags()` gives next. */
  readonly errorFlags = new Set<string>();
  private readonly surroundings: BootSurroundings;
  private readonly programs = new Set<Program>();
  private readonly jobs: Job[] = [];
  private readonly deferred: Job[] = [];
  private isLive = true;
  private isPumping = false;
  private isAbandoning = false;
  private sleepMs: number | undefined;
  private wake: Wake | undefined;
  /** A thrown string has no stack of its own. */
  private lastThrow: { value: unknown; stack?: string } | undefined;
  private badCallbackStack: string | undefined;

  readonly hooks: Hooks = {
    hot: {},
    absent: (name) => {
      if (name in this.globals) return this.globals[name];
      throw absentGlobal(name, this.chip);
    },
    firmwareConsole: {
      log: (text) => this.printAsFirmware(text),
      debug: (...values) => Object.getPrototypeOf(this.globals.console).debug(...values),
    },
    runaway: this.runaway,
    work: new WorkMeter(),
    thrown: (value) => {
      // The firmware and promises pass on what they catch, far from the line that first threw it.
      const earlier = this.lastThrow?.value === value ? this.lastThrow?.stack : "";
      this.lastThrow = {
        value,
        stack: `${new Error().stack}\n${earlier}`.slice(0, STACK_LENGTH_MAX),
      };
      return value;
    },
    catching: () => {
      if (this.isAbandoning) throw ABANDONED;
    },
    callback: (value) => {
      if (typeof value !== "function") this.badCallbackStack = new Error().stack;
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
      ["Storage", () => this.surroundings.watchStorage(board.storage.module(realm))],
      ["net", () => this.net.module()],
      ...peripheralModules(this),
    ]);
    const radio = profile.wifi;
    if (radio !== "none") builtIn.set("Wifi", () => (this.wifi ??= new Wifi(this, radio)).module);
    this.hooks.work = backend.work ?? this.hooks.work;
    this.time = new LocalTime(backend, resolutionMs, chip);
    this.surroundings = new BootSurroundings(this);
    this.memory = new Memory(board.peak, this.surroundings);
    this.pins = new Pins(this, board.inputs);
    this.modules = new Modules(this, builtIn);
    this.globals = createGlobals(this, this.hooks.hot);
  }

  start(app: Program, stubs?: Program): void {
    this.post(() => {
      // What the stubs export is there both as a global and as a module.
      const stubbed = stubs ? this.modules.run(stubs) : {};
      for (const [name, stub] of Object.entries(stubbed)) {
        this.globals[name] = stub;
        this.modules.add(name, stub);
      }
      this.surroundings.appStarting(stubbed, app.patchedNames);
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

  isWaiting(job: Job): boolean {
    return this.jobs.includes(job);
  }

  runProgram(program: Program, module?: Module): void {
    this.programs.add(program);
    program.run(this.realm, this.globals, this.hooks, this.memory, module);
  }

  adoptClock(clock: Clock, overrides?: object): void {
    if (this.clock) return;
    this.clock = clock;
    const { settings, onClock } = this.board.options;
    this.hooks.work.free(() => onClock?.(clock, { ...settings, ...overrides }, this.realm));
  }

  powerDown(sleepMs: number, wake?: Wake): never {
    this.wake = wake;
    this.sleepMs = sleepMs;
    throw POWER_DOWN;
  }

  /** Fails at the script's line, and leaves the board off. */
  stopAt(error: Error): never {
    if (this.sleepMs === undefined) this.hang(this.describe(error));
    throw POWER_DOWN;
  }

  /** The same, for want of memory. */
  runOut(message: string): never {
    if (this.sleepMs === undefined && message !== "") {
      const text = this.describe(Object.assign(new Error(message), { name: "" }));
      // Where the firmware took the last variable says nothing of who took the rest.
      this.backend.outOfMemory(text.replace(/^driftlock[\w-]*:\d+:\d+: /, ""));
    }
    if (this.sleepMs === undefined && this.backend.survivesShortage) {
      this.abandonHandler();
      throw ABANDONED;
    }
    return this.powerDown(this.sleepMs ?? Infinity, this.wake);
  }

  /**
   * As Espruino does when it finds no variable. The next throw passes every `catch` and `finally`,
   * and ends the interval that began the handler.
   */
  abandonHandler(): void {
    this.isAbandoning = true;
    this.errorFlags.add("LOW_MEMORY").add("MEMORY");
  }

  /** What `process.memory()` gives, unless a fault has taken more. */
  reportMemory(report: MemoryReport): object {
    const freeMax = this.backend.freeMemoryMax?.() ?? Infinity;
    if (report.free <= freeMax) return report;
    return { ...report, free: freeMax, usage: report.total - freeMax };
  }

  /** Runs waiting handlers, then sets the alarm for what is left. */
  pump(): void {
    if (this.isPumping) return;
    const { jobs, backend } = this;
    this.isPumping = true;
    for (let count = 0; this.isLive && jobs.length > 0 && !backend.isBusy?.(); count++) {
      if (this.mayChain(count)) this.handle(jobs.shift() as Job);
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
    const job = this.jobs.length > 0 ? this.jobs.shift() : undefined;
    this.isPumping = true;
    if (timer && (!job || timer.dueRawMs <= this.time.rawMs())) {
      const { dueRawMs } = timer;
      if (timer.isHardware) timer.call();
      else if (!this.handle(timer.call, timer.values)) this.timers.cutShort(timer);
      this.timers.expire(timer, dueRawMs);
    }
    if (job && this.isLive) this.handle(job);
    this.isPumping = false;
    this.pump();
  };

  private readonly defer = (call: Job): void => {
    this.deferred.push(call);
    this.surroundings.queued(call);
  };

  /** False if the job was abandoned. */
  private handle(job: Job, values?: unknown[]): boolean {
    const { backend, deferred } = this;
    backend.beforeHandler?.();
    this.realm.defer = this.defer;
    this.time.startHandler();
    this.runaway.startHandler();
    this.memory.startHandler();
    const isWhole = this.attempt(job, values);
    for (let count = 0; count < deferred.length && this.sleepMs === undefined; count++) {
      if (this.mayChain(count)) this.attempt(deferred[count]);
      else this.hang(ENDLESS_EVENTS);
      // A promise may have caught a throw.
      this.memory.unwind();
      this.surroundings.ran();
    }
    if (deferred.length > 0) deferred.length = 0;
    this.memory.endHandler();
    if (this.sleepMs === undefined) this.net.flush();
    backend.afterHandler?.();
    if (this.sleepMs === undefined) return isWhole;
    this.board.powerOff();
    backend.sleep(this.sleepMs);
    this.board.awaited = this.wake;
    return isWhole;
  }

  private mayChain(count: number): boolean {
    if (count === CHAINED_CALLS_MAX) this.runaway.trip(ENDLESS_EVENTS);
    return count < CHAINED_CALLS_MAX + CALLS_TO_BLAME;
  }

  /** A real board would be stuck until its power was cut. */
  private hang(message: string): void {
    if (this.sleepMs === undefined) this.backend.fail(message, true);
    this.sleepMs ??= Infinity;
  }

  private attempt(job: Job, values?: unknown[], isListener = false): boolean {
    try {
      if (values) job(...values);
      else job();
    } catch (error) {
      this.memory.unwind();
      if (this.sleepMs === undefined && !this.isAbandoning) {
        this.backend.fail(this.describe(error));
        if (!isListener) this.tellListeners("process", "uncaughtException", this.asCaught(error));
      }
    }
    if (!this.isAbandoning) return true;
    this.backend.log("Execution Interrupted", "firmware");
    this.isAbandoning = false;
    this.memory.recover();
    if (!isListener) this.tellListeners("E", "errorFlag", this.realm.array(this.errorFlags));
    return false;
  }

  private tellListeners(name: "process" | "E", event: string, value: unknown): void {
    const emitter = this.globals[name] as object;
    const listeners = listenersOf(emitter, event);
    this.attempt(() => listeners.forEach((each) => each.call(emitter, value)), undefined, true);
  }

  /** With a stack as Espruino writes it, of the app's frames. */
  private asCaught(error: unknown): unknown {
    if (!types.isNativeError(error)) return error;
    const app = [...this.programs].find(({ kind }) => kind === "app");
    const places = String(error.stack)
      .split("\n")
      .flatMap((frame) => app?.positionOf(frame) ?? []);
    try {
      adoptError(this.realm.natives, error);
    } catch {
      // A gap in the emulation stays as it is.
    }
    const frames = places.map(({ line, column }) => `    at ${APP_FILE}:${line}:${column + 1}\n`);
    return Object.assign(error, { stack: frames.join("") });
  }

  /** An uncaught error has already been told, with its source line. */
  private printAsFirmware(text: string): void {
    if (text.startsWith(UNCAUGHT)) return;
    const { console } = this.globals as { console: Record<string, Job> };
    if (Object.hasOwn(console, "log")) console.log(text);
    else this.backend.log(toText(text), "firmware");
  }

  /** Blames the user's innermost line, even when the throw came from below it. */
  private describe(error: unknown): string {
    const { stack, message } = Object(error) as Partial<Error>;
    const thrownAt = this.lastThrow?.value === error ? this.lastThrow?.stack : undefined;
    const placesIn = (isFirmware: boolean, frames = stack ?? thrownAt): (string | undefined)[] =>
      String(frames)
        .split("\n")
        .flatMap((frame) =>
          [...this.programs]
            .filter(({ kind }) => kind !== "probe" && (kind === "firmware") === isFirmware)
            .map((program) => program.locate(frame)),
        );
    const isLate = !placesIn(false).some(Boolean) && isFailedCall(String(message));
    const givenAt = isLate && placesIn(false, this.badCallbackStack ?? "").find(Boolean);
    if (givenAt) return `${givenAt}: ${BAD_CALLBACK}`;
    const place = [...placesIn(false), ...placesIn(true)].find(Boolean) ?? this.lastPlace?.();
    const text = message === undefined ? formatLine([error]) : String(error);
    return `${place ? `${place}: ` : ""}${toText(text).replace(/\$(scope|lenient|global)\.|\$memory\.\w+/g, "")}`;
  }
}
