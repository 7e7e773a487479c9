/** Digital and analog pins, and `setWatch`. Levels run from 0 to 1. */
import type { Boot } from "./boot.js";
import { toCallback } from "./evaluate.js";
import type { Globals } from "./program.js";

interface WatchOptions {
  repeat?: boolean;
  edge?: string | number;
  debounce?: number;
}

interface Watch {
  id: number;
  pin: string;
  callback: (event: object) => void;
  repeats: boolean;
  /** The state that it fires on, or undefined for both. */
  edge: boolean | undefined;
  debounceMs: number;
  debounceTimer?: number;
  state: boolean;
  lastTimeS?: number;
}

const EDGES: Record<string, boolean> = { rising: true, 1: true, falling: false, "-1": false };
/** NodeMCU boards print other numbers beside the ESP8266's pins. */
const NODEMCU_PINS = [16, 5, 4, 0, 2, 14, 12, 13, 15, 3, 1];

/** What a script holds. */
class Pin {
  readonly #pins: Pins;
  readonly #name: string;

  constructor(pins: Pins, name: string) {
    this.#pins = pins;
    this.#name = name;
  }

  /** `String(pin)` gives the same, many times slower. */
  static nameOf(value: unknown): string | undefined {
    return value instanceof Pin ? value.#name : undefined;
  }

  read(): boolean {
    return this.#pins.read(this.#name) >= 0.5;
  }

  write(value: unknown): void {
    this.#pins.output(this.#name, value ? 1 : 0);
  }

  set(): void {
    this.write(1);
  }

  reset(): void {
    this.write(0);
  }

  toggle(): boolean {
    this.write(!this.read());
    return this.read();
  }

  mode(mode: string): void {
    this.#pins.setMode(this.#name, mode);
  }

  getMode(): string {
    return this.#pins.modeOf(this.#name);
  }

  toString(): string {
    return this.#name;
  }

  toJSON(): string {
    return this.#name;
  }
}

export class Pins {
  private readonly outputs = new Map<string, number>();
  private readonly modes = new Map<string, string>();
  private readonly handles: Record<string, Pin> = Object.create(null);
  private watches: Watch[] = [];
  private lastWatchId = 0;

  /** `inputs` are driven from outside, so they outlive a boot. */
  constructor(
    private readonly boot: Boot,
    private readonly inputs: Map<string, number>,
  ) {}

  defineIn(globals: Globals): void {
    const { handles } = this;
    for (const name of this.boot.chip.pins) handles[name] = new Pin(this, name);
    for (const [alias, name] of Object.entries(this.boot.chip.aliases)) {
      handles[alias] = handles[name];
    }
    const namesOf = (pins: unknown): string[] =>
      Array.isArray(pins) ? Array.from(pins, (pin) => this.nameOf(pin)) : [this.nameOf(pins)];
    const nodeMcu = NODEMCU_PINS.map((number, index) => [`D${index}`, handles[`D${number}`]]);
    const find = (pin: unknown): Pin => handles[this.nameOf(pin)];
    if (this.boot.chip.family === "ESP8266") globals.NodeMCU = Object.fromEntries(nodeMcu);
    Object.assign(globals, handles, {
      HIGH: 1,
      LOW: 0,
      // Scripts call it with and without `new`, which rules out an arrow.
      Pin: function (pin: unknown) {
        return find(pin);
      },
      pinMode: (pin: unknown, mode: string) => find(pin).mode(mode),
      getPinMode: (pin: unknown) => find(pin).getMode(),
      // The first pin of an array is the highest bit.
      digitalRead: (pins: unknown) =>
        namesOf(pins).reduce((bits, name) => bits * 2 + Number(this.read(name) >= 0.5), 0),
      digitalWrite: (pins: unknown, value: unknown) => {
        if (!Array.isArray(pins)) return find(pins).write(value);
        for (const [bit, name] of namesOf(pins).reverse().entries()) {
          this.output(name, (Number(value) >> bit) & 1);
        }
      },
      digitalPulse: (pin: unknown, value: unknown, widthsMs: number | number[]) =>
        this.pulse(
          this.nameOf(pin),
          value ? 1 : 0,
          Array.isArray(widthsMs) ? widthsMs : [widthsMs],
        ),
      analogRead: (pin: unknown) => this.read(this.nameOf(pin)),
      analogWrite: (pin: unknown, value: number) =>
        this.output(this.nameOf(pin), Math.min(Math.max(Number(value) || 0, 0), 1)),
      setWatch: (callback: unknown, pin: unknown, options?: WatchOptions | boolean) =>
        this.watch(callback, pin, typeof options === "object" ? options : { repeat: options }),
      clearWatch: (...ids: unknown[]) => {
        if (ids.length > 0 && ids[0] === undefined) {
          throw new Error("clearWatch(undefined) not allowed");
        }
        this.watches = this.watches.filter((watch) => ids.length > 0 && watch.id !== ids[0]);
      },
    });
  }

  /** The script's own reading. */
  read(pin: string): number {
    this.boot.backend.pinNoticed?.(pin);
    return this.levelOf(pin);
  }

  isHigh(pin: string): boolean {
    return this.levelOf(pin) >= 0.5;
  }

  modeOf(pin: string): string {
    return this.modes.get(pin) ?? (this.outputs.has(pin) ? "output" : "input");
  }

  setMode(pin: string, mode: string): void {
    this.modes.set(pin, mode);
    if (mode?.startsWith("input")) this.release(pin);
  }

  output(pin: string, level: number): void {
    this.boot.runaway.slowStep();
    const isWatched = this.watches.length > 0;
    const wasHigh = isWatched && this.isHigh(pin);
    if (level !== (this.outputs.get(pin) ?? 0)) this.boot.backend.pinChanged?.(pin, level);
    this.outputs.set(pin, level);
    if (isWatched) this.notify(pin, wasHigh);
  }

  input(pin: string, level: number): void {
    const wasHigh = this.isHigh(pin);
    this.inputs.set(pin, level);
    this.notify(pin, wasHigh);
  }

  releaseAll(): void {
    for (const pin of this.outputs.keys()) this.release(pin);
  }

  private release(pin: string): void {
    if (this.outputs.get(pin)) this.boot.backend.pinChanged?.(pin, 0);
    this.outputs.delete(pin);
  }

  private levelOf(pin: string): number {
    const floating = this.modes.get(pin) === "input_pullup" ? 1 : 0;
    return this.outputs.get(pin) ?? this.inputs.get(pin) ?? floating;
  }

  nameOf(pin: unknown): string {
    return Pin.nameOf(pin) ?? this.lookUp(pin);
  }

  private lookUp(pin: unknown): string {
    const name = typeof pin === "number" ? this.boot.chip.pins[pin] : String(pin);
    if (!Object.hasOwn(this.handles, name)) throw new Error(`Invalid pin ${String(pin)}`);
    return String(this.handles[name]);
  }

  private pulse(pin: string, level: number, widthsMs: number[]): void {
    const { boot } = this;
    this.output(pin, level);
    let delayMs = 0;
    for (let index = 0; index < widthsMs.length; index++) {
      const edge = (): void => {
        this.output(pin, (level + index + 1) % 2);
        boot.pump();
      };
      delayMs += Math.max(Number(widthsMs[index]) || 0, 0);
      if (!boot.backend.setHardwareTimer) boot.timers.addHardware(delayMs, edge);
      else boot.backend.setHardwareTimer(boot.time.rawMs() + delayMs, edge);
    }
  }

  private watch(callback: unknown, pin: unknown, options: WatchOptions): number {
    this.watches.push({
      id: ++this.lastWatchId,
      pin: this.nameOf(pin),
      callback: toCallback(this.boot, callback),
      repeats: Boolean(options.repeat),
      edge: EDGES[options.edge ?? "both"],
      debounceMs: options.debounce ?? 0,
      state: this.isHigh(this.nameOf(pin)),
    });
    return this.lastWatchId;
  }

  /** The stamp is taken now, as in the interrupt, however late the callback runs. */
  private notify(pin: string, wasHigh: boolean): void {
    const state = this.isHigh(pin);
    if (state === wasHigh) return;
    const { timers } = this.boot;
    const timeS = this.boot.time.edgeTimeS();
    for (const watch of this.watches) {
      if (watch.pin !== pin) continue;
      if (watch.debounceMs > 0) {
        timers.remove(watch.debounceTimer);
        watch.debounceTimer = timers.addHardware(watch.debounceMs, () => {
          if (state !== watch.state) this.fire(watch, state, timeS);
        });
      } else this.fire(watch, state, timeS);
    }
  }

  private fire(watch: Watch, state: boolean, time: number): void {
    const { boot } = this;
    const event = { state, time, lastTime: watch.lastTimeS, pin: this.handles[watch.pin] };
    watch.state = state;
    watch.lastTimeS = time;
    if (watch.edge !== undefined && watch.edge !== state) return;
    boot.post(() => {
      if (!this.watches.includes(watch)) return;
      if (!watch.repeats) this.watches = this.watches.filter((each) => each !== watch);
      boot.backend.pinNoticed?.(watch.pin);
      watch.callback(boot.realm.object(event));
    });
  }
}
