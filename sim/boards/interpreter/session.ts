/** One boot's scripts, run by the interpreter and joined to the `Boot` that has the peripherals. */
import { type Boot, UNCAUGHT } from "../espruino/boot.js";
import { toStoredJson, withQuotedKeys } from "../espruino/storage.js";
import { toText } from "../espruino/format.js";
import { BAD_CALLBACK, isFailedCall } from "../espruino/late-errors.js";
import { notEmulated } from "../espruino/not-emulated.js";
import type { Source } from "../espruino/program.js";
import type { Flash } from "./flash.js";
import { forwardedGlobals, isAbsent } from "./globals.js";
import { Link, type LinkListener } from "./link.js";
import type { Census, Holder, Pool } from "./pool.js";
import { Probes } from "./probes.js";
import type { InterpreterProcess } from "./process.js";
import type { Script, ScriptKind } from "./script.js";
import { hearAll, Values } from "./values.js";
import { endedLastWait, SILENCE_S_MAX } from "./watchdog.js";

type Method = (...values: unknown[]) => unknown;

/** Two minutes of a Pico's work in one handler. */
const HANDLER_US_MAX = 120_000_000;
/** Fewer make collecting quick, and more make the peak exact. */
const BALLAST_ITEMS_MAX = 2048;
/** A Linux stack is far deeper than a board's, so recursion without end fills the pool first. */
const CALLS_DEEP_MAX = 100;
const TOO_DEEP = "Error: Too much recursion - the stack is about to overflow";

export class Session implements LinkListener {
  readonly probes: Probes;
  /** Why the simulator wants the board stopped. */
  interruption: string | undefined;
  private readonly values: Values;
  private readonly link: Link;
  private readonly taskCallbacks = new Set<() => void>();
  private isOver = false;
  private line = 0;
  private thrownLine = 0;
  private badCallbackLine = 0;
  /** The work of this handler, its stubs' included. */
  private handlerUs = 0;
  private hasBallast = true;

  constructor(
    private readonly boot: Boot,
    private readonly process: InterpreterProcess,
    private readonly flash: Flash,
    private readonly pool: Pool,
  ) {
    this.values = new Values(
      boot.realm,
      (id, isCalledOnce) =>
        (...values) =>
          this.run("callback", id, isCalledOnce, values),
    );
    boot.lastPlace = () => flash.lines.places[this.line];
    this.link = new Link(process, this.values, this);
    this.probes = new Probes(boot, this.ask.bind(this), this.fileOf.bind(this));
  }

  /** Call it inside a handler. */
  start(app: Source, appKind: ScriptKind, stubs: Source | undefined): void {
    const { link, pool } = this;
    pool.startBoot(undefined);
    link.start();
    link.ask("define", forwardedGlobals(this.boot, this.values));
    const [appFile, stubsFile] = [
      this.install(app, appKind),
      stubs && this.install(stubs, "stubs"),
    ];
    if (stubsFile) {
      link.run("runFile", stubsFile, false);
      link.run("adoptStubs");
    }
    // All that is in the pool by now is not the board's.
    link.run("fillPool", pool.roomVariables, BALLAST_ITEMS_MAX, pool.knownVariables);
    this.run("runFile", appFile, true);
  }

  /** Runs a job as all or part of a handler. */
  run(job: string, ...values: unknown[]): unknown {
    if (this.isOver) return undefined;
    const { isIdle } = this.link;
    if (isIdle) this.handlerUs = 0;
    const result = this.link.run(job, ...values);
    if (!isIdle || this.isOver) return result;
    this.passOnConsole("firmware");
    this.releaseTasks();
    this.checkMemory();
    return result;
  }

  stop(): void {
    this.isOver = true;
    this.process.stop();
  }

  heard(workUs: number, line: number, itemsLeft: number): void {
    const { work } = this.boot.hooks;
    this.probes.clockView?.expire();
    if (!this.boot.time.isHeld) this.handlerUs += workUs;
    this.pool.see(itemsLeft);
    this.hasBallast = itemsLeft > 0;
    if (line === 0) work.us += workUs;
    else work.at(this.flash.lines.places[(this.line = line)], workUs);
  }

  serve(kind: string, values: unknown[]): unknown {
    const { boot, pool } = this;
    const globals = boot.globals as Record<string, Method>;
    const [first, second, ...rest] = values as [never, never];
    if (this.interruption) this.halt(this.interruption);
    if (this.handlerUs > HANDLER_US_MAX) this.halt("Error: This code never returns");
    switch (kind) {
      case "call":
        return (this.values.objects[first][second] as Method)(...rest);
      case "timer": {
        const id: unknown = globals[first](() => this.run("timer", id), second);
        return id;
      }
      case "watch": {
        const id: unknown = globals.setWatch(
          (event: object) => this.run("watch", id, event),
          ...values,
        );
        return id;
      }
      case "connect": {
        const net = boot.modules.require("net") as Record<string, Method>;
        return this.values.hold(this.emitter(net.connect(first) as object));
      }
      case "createSocket": {
        const dgram = boot.modules.require("dgram") as Record<string, Method>;
        return this.values.keep(this.emitter(dgram.createSocket() as object));
      }
      case "storedJson":
        return toStoredJson(first);
      case "readJson": {
        const text = (boot.modules.require("Storage") as Record<string, Method>).read(first);
        return text && withQuotedKeys(text as string);
      }
      case "require":
        return this.require(first);
      case "loaded":
        return this.probes.moduleLoaded(first);
      case "told":
        return this.probes.told(first, second);
      case "printed":
        return this.passOnConsole(first, true);
      case "absent":
        return boot.hooks.absent(first);
      case "notEmulated":
        throw notEmulated(first);
      case "failed":
        if (first === TOO_DEEP) this.halt(first, second);
        return boot.backend.fail(this.describeUncaught(first, second));
      case "thrown":
        return void (this.thrownLine = first ?? this.line);
      case "badCallback":
        return void (this.badCallbackLine = first);
      case "pause":
        if (!this.hasBallast) this.checkMemory();
        return void (this.handlerUs += first);
      case "memory":
        this.takeCensus();
        return boot.reportMemory(pool.memoryOf(first));
      case "filled":
        return pool.startBoot(first);
      case "hello":
        return void this.process.takeConsole();
      default:
        throw new Error(`The board sent "${kind}"`);
    }
  }

  lost(): void {
    if (this.isOver) return;
    const cause = endedLastWait()
      ? `The interpreter gave no answer for ${SILENCE_S_MAX} s, so this code never returns`
      : `The interpreter died${this.lastWords()}`;
    this.boot.backend.fail(this.describe(cause));
    this.isOver = true;
    this.boot.backend.sleep(Infinity);
  }

  private lastWords(): string {
    const words = this.process.takeConsole().trim().split("\n")[0];
    return words && `: ${words}`;
  }

  /** Fails at the user's last line, and leaves the board off. */
  private halt(message: string, stack?: string): never {
    this.boot.backend.fail(this.describe(message, stack));
    this.powerDown();
  }

  /** At once, since the board may be in no state to be read when its handler ends. */
  private powerDown(): never {
    this.boot.backend.sleep(Infinity);
    this.boot.powerDown(Infinity);
  }

  private describeUncaught(text: string, stack = ""): string {
    const { flash } = this;
    const givenAt = flash.lines.places[this.badCallbackLine];
    const isLate = flash.placesIn(stack, false).length === 0 && isFailedCall(text);
    if (isLate && givenAt) return `${givenAt}: ${BAD_CALLBACK}`;
    return this.describe(text, stack, this.thrownLine || this.line);
  }

  private describe(text: string, stack = "", line = this.line): string {
    const { flash } = this;
    const place =
      flash.placesIn(stack, false)[0] ?? flash.placesIn(stack, true)[0] ?? flash.lines.places[line];
    return `${place ? `${place}: ` : ""}${toText(text)}`;
  }

  private passOnConsole(source: "app" | "firmware", mayBeEmpty = false): void {
    const text = this.process.takeConsole();
    // An uncaught error has already been told, with its source line.
    if (source === "firmware" && mayBeEmpty && text.startsWith(UNCAUGHT)) return;
    if (text !== "" || mayBeEmpty) this.boot.backend.log(toText(text), source);
  }

  /** A call of the simulator's own, which takes none of the board's time. */
  private ask(job: string, ...values: unknown[]): unknown {
    return this.isOver ? undefined : this.boot.time.peek(() => this.link.ask(job, ...values));
  }

  private install(source: Source, kind: ScriptKind): string {
    const script = this.flash.script(source, kind, (name) => isAbsent(this.boot, name));
    if (script.absentNames.size > 0) this.ask("defineAbsent", [...script.absentNames]);
    return this.fileOf(script);
  }

  private fileOf(script: Script | string): string {
    return this.flash.fileOf(script, (...piece) => this.ask("store", ...piece));
  }

  /** Returns the file to run, unless it has put the module in the board's cache itself. */
  private require(name: string): string | undefined {
    const { board, modules } = this.boot;
    if (!modules.builtIn.has(name)) modules.runningFiles.add(name);
    const firmware = board.firmware(name);
    if (firmware) return this.install(firmware.source, "firmware");
    const code = modules.builtIn.has(name) ? undefined : board.storage.files.get(name);
    if (code !== undefined) return this.install({ path: name, code }, "app");
    const module = this.emitter(modules.require(name) as object);
    // On a board, a built-in module is not in the pool.
    const before = this.ask("usage") as number;
    this.ask("addBuiltIn", name, this.values.keep(module));
    this.pool.exclude((this.ask("usage") as number) - before);
    return undefined;
  }

  private emitter(object: object): object {
    hearAll(object, (event, values) => this.run("event", object, event, values));
    return object;
  }

  /** A hardware timer's callback is freed once it is off the queue and no call of it is waiting. */
  private releaseTasks(): void {
    const queued = this.boot.pins.timer.tasks.map((task) => task?.fn);
    for (const callback of queued) if (callback) this.taskCallbacks.add(callback);
    for (const callback of this.taskCallbacks) {
      if (queued.includes(callback) || this.boot.isWaiting(callback)) continue;
      this.taskCallbacks.delete(callback);
      this.ask("release", this.values.callbackIdOf(callback));
    }
  }

  private takeCensus(): void {
    const census = this.ask("census", this.pool.layout.inlineLimit) as Census | undefined;
    if (census) this.pool.correct(census, this.ask("usage") as number);
  }

  private checkMemory(): void {
    const { pool, hasBallast } = this;
    if (!hasBallast && pool.variables === Infinity) {
      pool.loseCount();
      return void this.ask("dropBallast");
    }
    if (hasBallast && pool.isCensusDue()) this.takeCensus();
    pool.recordPeak();
    if (pool.peak <= pool.variables && hasBallast) return;
    const stack = String(this.ask("stack"));
    if (this.flash.placesIn(stack, false).length > CALLS_DEEP_MAX) this.halt(TOO_DEEP, stack);
    const holders = this.ask("weighGlobals", pool.layout.inlineLimit) as Holder[];
    this.boot.backend.outOfMemory(pool.describeShortage(holders));
    this.powerDown();
  }
}
