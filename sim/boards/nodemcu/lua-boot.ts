/** One life of a NodeMCU: its event loop, and the world's side of firmware.lua. */
import { readFileSync } from "node:fs";
import { quoteLua } from "../../../toolchain/install/lua-literal.js";
import { packagePath } from "../../../toolchain/package-path.js";
import type { Backend } from "../backend.js";
import { ClockView } from "./clock-view.js";
import type { LuaBoard } from "./lua-board.js";
import type { LuaMachine } from "./machine.js";
import { type ClientArguments, MqttClient } from "./mqtt-client.js";

type Value = string | number | boolean | undefined;
type Job = () => void;

const JOIN_MS_DEFAULT = 300;
const WIFI = { connecting: 1, noAccessPoint: 3, joined: 5 };
const POWER_ON = 0;
const RESTART = 4;
const DEEP_SLEEP_WAKE = 5;
/** What the firmware modules print. */
const FIRMWARE_LINE = /^driftlock: /;
const UNCAUGHT = "Uncaught ";

let sources: string[] | undefined;

function literal(value: Value): string {
  return typeof value === "string" ? quoteLua(value) : String(value ?? "nil");
}

export class LuaBoot {
  clock: ClockView | undefined;
  /** Why the next boot happens, as `node.bootreason()` numbers it. */
  nextReason = POWER_ON;
  private readonly originRawMs: number;
  private readonly jobs: Job[] = [];
  private readonly timers = new Map<unknown, { dueRawMs: number; job: Job }>();
  private readonly clients = new Map<number, MqttClient>();
  private joinedRawMs: number | undefined = -Infinity;
  private isLive = true;
  private isPumping = false;
  private sleepMs: number | undefined;
  /** The running handler's start, and how much of its busy-waiting the world has seen. */
  private entryRawMs = 0;
  private spentUs = 0;

  constructor(
    private readonly board: LuaBoard,
    private readonly backend: Backend,
    private readonly machine: LuaMachine,
  ) {
    this.originRawMs = backend.rawMs() - (board.options.uptimeMs ?? 0);
  }

  start(reason: number): void {
    const { profile, random, onClock } = this.board.options;
    sources ??= ["runtime", "firmware"].map((name) =>
      readFileSync(packagePath("sim", "boards", "nodemcu", `${name}.lua`), "latin1"),
    );
    this.machine.reset();
    for (const source of sources) this.machine.run(source);
    for (const file of this.board.storage.files) this.ask("addFile", ...file);
    for (const module of this.board.lfs) this.ask("addToLfs", ...module);
    for (const [pin, level] of this.board.inputs) this.ask("input", pin, level, 0);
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
    this.post(() => this.enter("input", pin, level, whenUs));
  }

  type(line: string): void {
    this.post(() => this.enter("line", line));
  }

  /** Enters Lua at no cost in time, and returns what it emitted. */
  ask(event: string, ...values: Value[]): unknown[][] {
    this.entryRawMs = this.backend.rawMs();
    const given = [this.uptimeUs(this.entryRawMs), this.wifiStatus(), event, ...values];
    return JSON.parse(this.machine.run(`return host.enter(${given.map(literal)})`));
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
    this.joinedRawMs ??= this.entryRawMs + (this.backend.joinMs?.() ?? JOIN_MS_DEFAULT);
    return this.entryRawMs < this.joinedRawMs ? WIFI.connecting : WIFI.joined;
  }

  private enter(event: string, ...values: Value[]): void {
    if (this.sleepMs !== undefined) return;
    this.spentUs = 0;
    for (const [action, ...given] of this.ask(event, ...values)) {
      (this.actions[action as keyof LuaBoot["actions"]] as (...values: unknown[]) => void)(
        ...given,
      );
    }
  }

  private readonly actions = {
    print: (bytes: string): void => {
      const text = Buffer.from(bytes, "latin1").toString();
      if (text.startsWith(UNCAUGHT)) this.backend.fail(text.slice(UNCAUGHT.length));
      else this.backend.log(text, FIRMWARE_LINE.test(text) ? "firmware" : "app");
    },
    panic: (cause: string): void => {
      this.backend.fail(cause);
      this.actions.restart();
    },
    restart: (): void => this.powerDown(0, RESTART),
    sleep: (durationUs: number | null): void =>
      this.powerDown(durationUs ? durationUs / 1000 : Infinity, DEEP_SLEEP_WAKE),
    spent: (spentUs: number): void => {
      if (spentUs > this.spentUs) this.backend.spend?.((spentUs - this.spentUs) / 1000);
      this.spentUs = spentUs;
    },
    pin: (pin: number, level: number, spentUs: number): void => {
      this.actions.spent(spentUs);
      this.board.drive(pin, level);
    },
    setTimer: (id: number, delayMs?: number): void =>
      this.setTimer(id, this.entryRawMs, delayMs, () => this.enter("timer", id)),
    store: (name: string, text: string | null): void => {
      const { storage } = this.board;
      storage.flashWrites++;
      if (text === null) storage.files.delete(name);
      else storage.files.set(name, text);
    },
    join: (): void => this.loseWifi(),
    powerSave: (isOn: boolean): void => this.backend.setPowerSave?.(isOn),
    newClient: (id: number, ...given: ClientArguments): void => this.addClient(id, given),
    mqtt: (id: number, method: "publish", ...given: Parameters<MqttClient["publish"]>): void =>
      this.clients.get(id)?.[method](...given),
    clock: (tolerancePpm: number | null, stabilityPpm: number, intervalMs: number | null): void => {
      const { settings, onClock } = this.board.options;
      this.clock = new ClockView(this);
      onClock?.(this.clock, {
        ...settings,
        ...(tolerancePpm !== null && { rating: { tolerancePpm, stabilityPpm } }),
        ...(intervalMs !== null && { intervalMs }),
      });
    },
    clockEvent: (event: string, value: number): void => this.clock?.announce(event, value),
    clockClosed: (): void => this.clock?.close(),
  };

  private addClient(id: number, given: ClientArguments): void {
    const client = new MqttClient(
      {
        backend: this.backend,
        post: (job) => this.post(job),
        setTimer: (key, delayMs, job) => this.setTimer(key, this.backend.rawMs(), delayMs, job),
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

  private setTimer(key: unknown, fromRawMs: number, delayMs?: number, job?: Job): void {
    this.timers.delete(key);
    if (job && delayMs !== undefined) this.timers.set(key, { dueRawMs: fromRawMs + delayMs, job });
  }

  private post(job: Job): void {
    this.jobs.push(job);
    this.pump();
  }

  private earliestTimer(): [unknown, { dueRawMs: number; job: Job }] | undefined {
    return [...this.timers].sort(([, a], [, b]) => a.dueRawMs - b.dueRawMs)[0];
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
