/** Digital and analog pins, and `setWatch`. Levels run from 0 to 1. */
import { describeMisuse } from "../../../toolchain/boards/pin-rules.js";
import type { PinUse } from "../../../toolchain/boards/pinouts.js";
import type { Boot } from "./boot.js";
import { type Held, RECORD_VARIABLES } from "./memory/held.js";
import { toCallback } from "./evaluate.js";
import type { Globals } from "./program.js";
import { PwmChannels, type PwmOptions } from "./pwm.js";
import { UtilityTimer } from "./utility-timer.js";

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
/** Each mode, and what it asks of a pin. */
const MODES: Record<string, PinUse | undefined> = {
  auto: undefined,
  input: undefined,
  analog: undefined,
  input_pullup: "pullup",
  input_pulldown: "pulldown",
  output: "write",
  opendrain: "write",
  opendrain_pullup: "pullup",
  af_output: "write",
  af_opendrain: "write",
};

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
    return this.#pins.read(this.#pins.nameOf(this, "read")) >= 0.5;
  }

  write(value: unknown): void {
    this.#pins.output(this.#pins.nameOf(this, "write"), value ? 1 : 0);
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
  readonly timer: UtilityTimer;
  /** Hears of every write, whether or not it changes the level. */
  onOutput: ((pin: string, level: number) => void) | undefined;
  private readonly outputs = new Map<string, number>();
  private readonly modes = new Map<string, string>();
  private readonly handles: Record<string, Pin> = Object.create(null);
  private watches: Watch[] = [];
  private lastWatchId = 0;

  /** `inputs` are driven from outside, so they outlive a boot. */
  constructor(
    private readonly boot: Boot,
    private readonly inputs: Map<string, number>,
  ) {
    this.timer = new UtilityTimer(boot);
  }

  defineIn(globals: Globals): void {
    const { handles } = this;
    const pwm = new PwmChannels(this.boot.chip);
    for (const name of this.boot.chip.pins) handles[name] = new Pin(this, name);
    for (const [alias, name] of Object.entries(this.boot.chip.aliases)) {
      handles[alias] = handles[name];
    }
    const namesOf = (pins: unknown, use: PinUse): string[] =>
      Array.from(Array.isArray(pins) ? pins : [pins], (pin) => this.nameOf(pin, use));
    const nodeMcu = NODEMCU_PINS.map((number, index) => [`D${index}`, handles[`D${number}`]]);
    const find = (pin: unknown): Pin => handles[this.nameOf(pin)];
    const isEsp8266 = this.boot.chip.family === "ESP8266";
    // Espruino's `NodeMCU.A0` is not the analog pin.
    if (isEsp8266) globals.NodeMCU = { ...Object.fromEntries(nodeMcu), A0: handles.D0 };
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
        namesOf(pins, "read").reduce((bits, name) => bits * 2 + Number(this.read(name) >= 0.5), 0),
      digitalWrite: (pins: unknown, value: unknown) => {
        if (!Array.isArray(pins)) return this.output(this.nameOf(pins, "write"), value ? 1 : 0);
        for (const [bit, name] of namesOf(pins, "write").reverse().entries()) {
          this.output(name, (Number(value) >> bit) & 1);
        }
      },
      digitalPulse: (pin: unknown, value: unknown, widthsMs: unknown) =>
        this.timer.pulse(this.nameOf(pin, "write"), value ? 1 : 0, widthsMs),
      analogRead: (pin: unknown) =>
        this.read(this.nameOf(pin ?? (isEsp8266 ? "A0" : pin), "analog")),
      analogWrite: (pin: unknown, value: number, options: PwmOptions = {}) => {
        const name = this.nameOf(pin, options.soft || options.forceSoft ? "write" : "pwm");
        pwm.claim(name, options);
        this.output(name, Math.min(Math.max(Number(value) || 0, 0), 1));
      },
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

  held(): Held {
    const values = this.watches.map((watch) => watch.callback);
    const tasks = this.timer.tasks.flatMap((task) => task?.fn ?? []);
    return { variables: values.length * RECORD_VARIABLES.watch, values: [...values, ...tasks] };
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

  isOutput(pin: string): boolean {
    return this.outputs.has(pin) || /output|opendrain/.test(this.modeOf(pin));
  }

  setMode(pin: string, mode = "auto"): void {
    if (!Object.hasOwn(MODES, mode)) throw new Error(`Unknown pin mode ${JSON.stringify(mode)}`);
    this.check(pin, MODES[mode]);
    if (mode === "auto") this.modes.delete(pin);
    else this.modes.set(pin, mode);
    if (mode.startsWith("input")) this.release(pin);
  }

  output(pin: string, level: number): void {
    this.boot.runaway.slowStep();
    const isWatched = this.watches.length > 0;
    const wasHigh = isWatched && this.isHigh(pin);
    if (level !== (this.outputs.get(pin) ?? 0)) this.boot.backend.pinChanged?.(pin, level);
    this.outputs.set(pin, level);
    this.onOutput?.(pin, level);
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

  levelOf(pin: string): number {
    const floating = this.modes.get(pin)?.endsWith("pullup") ? 1 : 0;
    return this.outputs.get(pin) ?? this.inputs.get(pin) ?? floating;
  }

  /** Throws unless the chip has the pin, and it is fit for `use`. */
  nameOf(pin: unknown, use?: PinUse): string {
    const name = Pin.nameOf(pin) ?? this.lookUp(pin);
    if (use && !this.boot.chip.can[use].has(name)) this.check(name, use);
    return name;
  }

  isPin(value: unknown): boolean {
    return Pin.nameOf(value) !== undefined;
  }

  handleOf(name: string): object {
    return this.handles[name];
  }

  private lookUp(pin: unknown): string {
    const name = String(typeof pin === "number" ? (this.boot.chip.pins[pin] ?? pin) : pin);
    if (!Object.hasOwn(this.handles, name)) this.check(name);
    return String(this.handles[name]);
  }

  private check(name: string, use?: PinUse): void {
    const misuse = describeMisuse(this.boot.chip, name, use);
    // A board raises no error for most of these, so no `catch` may hide one.
    if (misuse) this.boot.stopAt(new Error(misuse));
  }

  /** An STM32 has one interrupt for each pin number, which its ports share. */
  private checkInterrupt(pin: string): void {
    const { name, family } = this.boot.chip;
    const rival = this.watches.find(
      (each) => each.pin !== pin && each.pin.slice(1) === pin.slice(1),
    );
    if (family !== "STM32" || !rival) return;
    throw new Error(
      `On ${name}, ${pin} cannot be watched while ${rival.pin} is. Use a pin with another number`,
    );
  }

  private watch(callback: unknown, handle: unknown, options: WatchOptions): number {
    const pin = this.nameOf(handle, "watch");
    this.checkInterrupt(pin);
    this.watches.push({
      id: ++this.lastWatchId,
      pin,
      callback: toCallback(this.boot, callback),
      repeats: Boolean(options.repeat),
      edge: EDGES[options.edge ?? "both"],
      debounceMs: options.debounce ?? 0,
      state: this.isHigh(pin),
    });
    this.boot.memory.took(RECORD_VARIABLES.watch);
    return this.lastWatchId;
  }

  /** The stamp is taken now, as in the interrupt, however late the callback runs. */
  private notify(pin: string, wasHigh: boolean): void {
    const state = this.isHigh(pin);
    if (state === wasHigh) return;
    const { timers } = this.boot;
    const timeS = this.boot.time.edgeTimeS();
    const starting = this.boot.backend.edgeStamped?.(timeS);
    for (const watch of this.watches) {
      if (watch.pin !== pin) continue;
      if (watch.debounceMs > 0) {
        timers.remove(watch.debounceTimer);
        watch.debounceTimer = timers.addHardware(watch.debounceMs, () => {
          if (state !== watch.state) this.fire(watch, state, timeS, starting);
        });
      } else this.fire(watch, state, timeS, starting);
    }
  }

  private fire(watch: Watch, state: boolean, time: number, starting?: () => void): void {
    const { boot } = this;
    const event = { state, time, lastTime: watch.lastTimeS, pin: this.handles[watch.pin] };
    watch.state = state;
    watch.lastTimeS = time;
    if (watch.edge !== undefined && watch.edge !== state) return;
    boot.post(() => {
      if (!this.watches.includes(watch)) return;
      if (!watch.repeats) this.watches = this.watches.filter((each) => each !== watch);
      boot.backend.pinNoticed?.(watch.pin);
      starting?.();
      watch.callback(boot.realm.object(event));
    });
  }
}
