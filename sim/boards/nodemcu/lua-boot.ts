/** One life of a NodeMCU: its event loop, and the world's side of firmware.lua. */
import { createHash, createHmac } from "node:crypto";
import { readFileSync } from "node:fs";
import { packagePath } from "../../../toolchain/package-path.js";
import type { Backend } from "../backend.js";
import { ClockView } from "./clock-view.js";
import { Heap } from "./heap.js";
import type { LuaValue } from "./layout.js";
import { LFS_BYTES, RELOAD_HEAP_BYTES, readLfsImage } from "./lfs.js";
import type { LuaBoard } from "./lua-board.js";
import type { LuaMachine } from "./machine.js";
import {
  COMPARISON_US,
  COMPILED_BYTE_US,
  LOADED_BYTE_US,
  Monitor,
  OPEN_US,
  WATCHDOG_MS,
} from "./monitor.js";
import { type ClientArguments, MqttClient } from "./mqtt-client.js";
import { LuaProbes } from "./probes.js";
import { Serout } from "./serout.js";
import { HEAP_BYTES } from "./sizes.js";

type Job = () => void;

const JOIN_MS_DEFAULT = 300;
const WIFI = { connecting: 1, noAccessPoint: 3, joined: 5 };
const POWER_ON = 0;
const WATCHDOG_RESET = 3;
const RESTART = 4;
const DEEP_SLEEP_WAKE = 5;
/** What the firmware modules print. */
const FIRMWARE_LINE = /^driftlock: /;
const UNCAUGHT = "Uncaught ";
/** Where work takes no time, a handler that keeps reading the clock is waiting on it. */
const READS_BEFORE_WAITING = 1000;
const READ_MS = 0.02;

let sources: string[] | undefined;

const ESCAPES: Record<string, string> = { "\n": "\\n", "\r": "\\r", '"': '\\"', "\\": "\\\\" };

/** Lua reads any other byte as it stands, and each boot passes every file. */
function literal(value: LuaValue): string {
  if (typeof value !== "string") return String(value ?? "nil");
  return `"${value.replace(/[\n\r"\\]/g, (character) => ESCAPES[character])}"`;
}

function call(name: string, values: LuaValue[]): string {
  return `return host.${name}(${values.map(literal)})`;
}

/** A file that is being added to keeps what it had, and any other starts from nothing. */
function torn(old = "", text: string, share = 1): string {
  const keptBytes = text.startsWith(old) ? old.length : 0;
  return text.slice(0, keptBytes + Math.floor((text.length - keptBytes) * share));
}

export class LuaBoot {
  private hasTornWrite = false;
  clock: ClockView | undefined;
  /** Why the next boot happens, as `node.bootreason()` numbers it. */
  nextReason = POWER_ON;
  readonly heap: Heap;
  private readonly monitor: Monitor;
  private readonly probes: LuaProbes;
  private readonly originRawMs: number;
  private readonly jobs: Job[] = [];
  private readonly timers = new Map<unknown, { dueRawMs: number; job: Job }>();
  private readonly clients = new Map<number, MqttClient>();
  private joinedRawMs: number | undefined = -Infinity;
  private readonly serout: Serout;
  private isLive = true;
  private isPumping = false;
  private sleepMs: number | undefined;
  /** What the running handler last read of the clock, and how often it had not moved. */
  private readRawMs = NaN;
  private stillReads = 0;

  constructor(
    private readonly board: LuaBoard,
    private readonly backend: Backend,
    private readonly machine: LuaMachine,
  ) {
    this.probes = new LuaProbes(this, backend);
    this.serout = new Serout(board, backend, {
      at: (rawMs, run) => {
        if (backend.setHardwareTimer) backend.setHardwareTimer(rawMs, run);
        else this.setTimer(run, rawMs - backend.rawMs(), run);
      },
      post: (job) => this.post(job),
      finish: () => this.enter("seroutDone"),
      panic: (cause) => this.actions.panic(cause),
    });
    this.originRawMs = backend.rawMs() - (board.options.uptimeMs ?? 0);
    const { profile, heapBytes = HEAP_BYTES, wantsPeak = true } = board.options;
    sources ??= ["runtime", "firmware", "probes"].map((name) =>
      readFileSync(packagePath("sim", "boards", "nodemcu", `${name}.lua`), "latin1"),
    );
    machine.reset();
    for (const source of sources) machine.run(source);
    for (const file of board.storage.files) machine.run(call("events.addFile", file));
    for (const module of board.lfs) machine.run(call("events.addToLfs", module));
    const { updates, hasCrypto = updates !== undefined } = board.options;
    if (hasCrypto) machine.run(call("events.addCrypto", []));
    const [own, globals, registry] = machine.run(
      "return _G, host.globals, host.registry",
    ) as number[];
    this.heap = new Heap(machine, heapBytes, { globals, registry }, wantsPeak);
    this.heap.putInFlash(own);
    const monitor = new Monitor(machine, backend, this.heap, globals, profile.speed);
    this.monitor = monitor;
    machine.listener = {
      called: ([action, ...values]) => this.act(action as keyof LuaBoot["actions"], values),
      stepped: (thread) => monitor.stepped(thread),
      allows: (bytes) => monitor.allows(bytes),
      allocated: (block, bytes) => monitor.allocated(block, bytes),
    };
  }

  start(reason: number): void {
    const { profile, random, onClock } = this.board.options;
    for (const [pin, level] of this.board.inputs) this.ask("events.input", pin, level, 0);
    this.backend.setPowerSave?.(true);
    const seed = 1 + Math.floor(random() * (2 ** 31 - 2));
    this.post(() => this.enter("boot", profile.storageBytes, reason, seed, onClock !== undefined));
  }

  stop(): void {
    this.isLive = false;
    for (const client of this.clients.values()) client.abandon();
    this.backend.setAlarm(Infinity, this.ring);
  }

  loseWifi(): void {
    this.joinedRawMs = undefined;
  }

  input(pin: number, level: number): void {
    const whenUs = this.uptimeUs(this.backend.interruptRawMs?.() ?? this.backend.rawMs());
    const starting = this.backend.edgeStamped?.(Math.floor(whenUs) % 2 ** 31);
    this.post(() => {
      starting?.();
      this.enter("input", pin, level, whenUs);
    });
  }

  type(line: string): void {
    this.post(() => this.enter("line", line));
  }

  /** Calls a function of `host` at no cost to the board, between handlers or from inside one. */
  ask(name: string, ...values: LuaValue[]): LuaValue[] {
    return this.monitor.free(() => this.machine.run(call(name, values)));
  }

  private uptimeUs(rawMs: number): number {
    const { resolutionMs = 0.001 } = this.board.options;
    return Math.floor((rawMs - this.originRawMs) / resolutionMs) * (resolutionMs * 1000);
  }

  /** The firmware joins again by itself. */
  private wifiStatus(): number {
    if (this.backend.hasWifi?.() === false) {
      this.joinedRawMs = undefined;
      return WIFI.noAccessPoint;
    }
    const nowRawMs = this.backend.rawMs();
    this.joinedRawMs ??= nowRawMs + (this.backend.joinMs?.() ?? JOIN_MS_DEFAULT);
    return nowRawMs < this.joinedRawMs ? WIFI.connecting : WIFI.joined;
  }

  private enter(event: string, ...values: LuaValue[]): void {
    if (this.sleepMs !== undefined) return;
    this.stillReads = 0;
    // The radio joins whether or not the script looks.
    this.wifiStatus();
    this.monitor.handle(() => this.machine.run(call("enter", [event, ...values])));
    if (this.heap.failure === undefined) return;
    this.backend.outOfMemory(`ran out of heap: ${this.heap.failure}`);
    this.powerDown(Infinity, POWER_ON);
  }

  private act(action: keyof LuaBoot["actions"], values: LuaValue[]): string | number | void {
    this.monitor.charge();
    return (this.actions[action] as (...given: LuaValue[]) => string | number | void)(...values);
  }

  private readClockUs(): number {
    const { backend } = this;
    if (this.monitor.isMetering) {
      if (backend.rawMs() === this.readRawMs && ++this.stillReads > READS_BEFORE_WAITING) {
        backend.spend?.(READ_MS);
      }
      this.readRawMs = backend.rawMs();
      backend.clockRead?.();
    }
    return Math.floor(this.uptimeUs(backend.rawMs()));
  }

  private readonly actions = {
    print: (bytes: string): void => {
      const text = Buffer.from(bytes, "latin1").toString();
      if (text.startsWith(UNCAUGHT)) this.fail(text.slice(UNCAUGHT.length));
      else this.backend.log(text, FIRMWARE_LINE.test(text) ? "firmware" : "app");
    },
    panic: (cause: string): void => {
      if (this.heap.failure === undefined) this.fail(cause);
      this.actions.restart();
    },
    restart: (): void => this.powerDown(0, RESTART),
    sleep: (durationUs?: number): void =>
      this.powerDown(durationUs ? durationUs / 1000 : Infinity, DEEP_SLEEP_WAKE),
    uptimeUs: (): number => this.readClockUs(),
    delay: (durationUs: number): void => {
      this.backend.spend?.(durationUs / 1000);
      this.monitor.feedWatchdog();
    },
    pin: (pin: number, level: number): void => this.serout.write(pin, level),
    outputLevel: (pin: number): number | undefined => (this.serout.isHigh(pin) ? 1 : undefined),
    serout: (pin: number, level: number, delaysUs: string): void =>
      this.serout.start(pin, level, delaysUs.split(",").map(Number)),
    setTimer: (id: number, delayMs?: number, isHurried?: boolean): void => {
      if (isHurried) this.backend.hurry?.(delayMs as number);
      this.setTimer(id, delayMs, () => this.enter("timer", id));
    },
    compiled: (closure: number, kept: number, textBytes: number, keepsNames: boolean): void => {
      this.heap.compiled(closure, kept, keepsNames);
      if (this.monitor.isMetering) this.monitor.charge(textBytes * COMPILED_BYTE_US);
    },
    loaded: (closure: number, fileBytes: number): void => {
      this.heap.loaded(closure);
      if (this.monitor.isMetering) this.monitor.charge(OPEN_US + fileBytes * LOADED_BYTE_US);
    },
    sorting: (count: number): void => {
      if (this.monitor.isMetering) this.monitor.charge(count * Math.log2(count) * COMPARISON_US);
    },
    sha1: (text: string, key?: string): string =>
      (key === undefined ? createHash("sha1") : createHmac("sha1", Buffer.from(key, "latin1")))
        .update(text, "latin1")
        .digest("hex"),
    copied: (bytes: number): void => this.heap.mayHaveGrown(bytes),
    usedBytes: (): number => this.heap.usedBytes,
    freeBytes: (): number =>
      Math.min(
        Math.max(this.heap.capacityBytes - this.heap.usedBytes, 0),
        this.backend.freeMemoryMax?.() ?? Infinity,
      ),
    free: (name: string): void => void this.ask(name),
    wifiStatus: (): number => this.wifiStatus(),
    store: (name: string, text?: string): void => {
      if (this.hasTornWrite) return;
      const { storage } = this.board;
      const share = this.backend.tearsWrite?.();
      this.hasTornWrite = share !== undefined;
      storage.flashWrites++;
      if (text !== undefined) storage.files.set(name, torn(storage.files.get(name), text, share));
      else if ((share ?? 1) >= 0.5) storage.files.delete(name);
    },
    lfsBytes: (): number => this.board.options.lfsBytes ?? LFS_BYTES,
    reloadLfs: (file?: string): string | void => this.reloadLfs(file),
    join: (): void => {
      this.loseWifi();
      this.wifiStatus();
    },
    powerSave: (isOn: boolean): void => this.backend.setPowerSave?.(isOn),
    newClient: (id: number, ...given: ClientArguments): void => this.addClient(id, given),
    mqtt: (id: number, method: "publish", ...given: Parameters<MqttClient["publish"]>): void =>
      this.clients.get(id)?.[method](...given),
    clock: (tolerancePpm: number | undefined, stabilityPpm: number, intervalMs?: number): void => {
      const { settings, onClock } = this.board.options;
      this.clock = new ClockView(this);
      onClock?.(this.clock, {
        ...settings,
        ...(tolerancePpm !== undefined && { rating: { tolerancePpm, stabilityPpm } }),
        ...(intervalMs !== undefined && { intervalMs }),
      });
    },
    moduleLoaded: (name: string): void => this.probes.moduleLoaded(name),
    tell: (probe: number, json: string): void => this.probes.told(probe, json),
    clockEvent: (event: string, value: number): void => this.clock?.announce(event, value),
    clockClosed: (): void => this.clock?.close(),
  };

  private fail(trace: string): void {
    this.backend.fail(this.monitor.blame(trace));
  }

  /** Returns the firmware's refusal, if any. */
  private reloadLfs(file?: string): string | void {
    const { actions, board } = this;
    if (actions.lfsBytes() === 0) return "No LFS partition allocated";
    if (file === undefined) return "LFS image file not found";
    if (actions.freeBytes() < RELOAD_HEAP_BYTES) return "Memory allocation error";
    const modules = readLfsImage(file, actions.lfsBytes());
    if (typeof modules === "string") return modules;
    board.lfs.clear();
    for (const [name, bytecode] of modules) board.lfs.set(name, bytecode);
    board.storage.flashWrites++;
    actions.print("LFS region updated.  Restarting.");
    this.powerDown(WATCHDOG_MS, WATCHDOG_RESET);
  }

  private addClient(id: number, given: ClientArguments): void {
    const client = new MqttClient(
      {
        backend: this.backend,
        post: (job) => this.post(job),
        setTimer: (key, delayMs, job) => this.setTimer(key, delayMs, job),
        hold: (bytes) => this.heap.holdForNetwork(bytes),
        tell: (event, ...values) => {
          if (event === "offline") this.clients.delete(id);
          this.enter("mqtt", id, event, ...values);
        },
      },
      given,
    );
    this.clients.set(id, client);
  }

  private powerDown(sleepMs: number, reason: number): void {
    this.sleepMs = sleepMs;
    this.nextReason = reason;
  }

  private setTimer(key: unknown, delayMs?: number, job?: Job): void {
    this.timers.delete(key);
    if (!job || delayMs === undefined) return;
    this.timers.set(key, { dueRawMs: this.backend.rawMs() + delayMs, job });
  }

  private post(job: Job): void {
    this.jobs.push(job);
    this.pump();
  }

  private earliestTimer(): [unknown, { dueRawMs: number; job: Job }] | undefined {
    let earliest;
    for (const each of this.timers) {
      if (!earliest || each[1].dueRawMs < earliest[1].dueRawMs) earliest = each;
    }
    return earliest;
  }

  private readonly ring = (): void => {
    const [key, timer] = this.earliestTimer() ?? [];
    if (timer && (this.jobs.length === 0 || timer.dueRawMs <= this.backend.rawMs())) {
      this.timers.delete(key);
      this.jobs.push(timer.job);
    }
    this.pump();
  };

  private pump(): void {
    if (this.isPumping) return;
    const { jobs, backend } = this;
    this.isPumping = true;
    while (this.isLive && jobs.length > 0 && !backend.isBusy?.()) {
      backend.beforeHandler?.();
      jobs.shift()?.();
      backend.afterHandler?.();
      if (this.sleepMs === undefined) continue;
      this.board.powerOff();
      backend.sleep(this.sleepMs);
    }
    this.isPumping = false;
    if (!this.isLive) return;
    const dueRawMs = jobs.length > 0 ? backend.rawMs() : this.earliestTimer()?.[1].dueRawMs;
    backend.setAlarm(dueRawMs ?? Infinity, this.ring);
  }
}
