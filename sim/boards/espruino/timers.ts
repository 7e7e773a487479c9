/** Timers count on the oscillator, so `setTime` leaves their remaining delays alone. */
import type { Boot } from "./boot.js";
import { toCallback } from "./evaluate.js";
import { type Held, RECORD_VARIABLES } from "./memory/held.js";

export interface Timer {
  id: number;
  dueRawMs: number;
  /** 0 for a timeout. */
  periodMs: number;
  call: (...values: unknown[]) => void;
  values: unknown[];
  /** It stands for hardware, so the script cannot clear it and it costs the interpreter nothing. */
  isHardware: boolean;
}

const NO_VALUES: unknown[] = [];
const DELAY_MS_MIN = 0.1;
const DELAY_MS_MAX = 100 * 365 * 86_400_000;

function checkedDelayMs(delayMs: unknown): number {
  if (Number(delayMs) > DELAY_MS_MAX) throw new Error("Interval is too long (>100 years)");
  return Math.max(Number(delayMs) || 0, DELAY_MS_MIN);
}

/** With a name for each argument, but not their values. */
function variablesOf({ isHardware, values }: Timer): number {
  return isHardware ? 0 : RECORD_VARIABLES.timer + (values.length > 0 ? 2 + values.length : 0);
}

function highestId(highest: number, { id }: Timer): number {
  return Math.max(highest, id);
}

export class Timers {
  /** A board has few, so a scan beats a heap. Indexes compile to less than `for of`. */
  private timers: Timer[] = [];
  private lastHardwareId = 0;

  constructor(private readonly boot: Boot) {}

  earliest(): Timer | undefined {
    const { timers } = this;
    let earliest: Timer | undefined;
    for (let index = 0; index < timers.length; index++) {
      if (!earliest || timers[index].dueRawMs < earliest.dueRawMs) earliest = timers[index];
    }
    return earliest;
  }

  /**
   * Call it after the timer's own call, during which Espruino still counts its handle as taken.
   * An interval keeps its phase, so after a stall it replays the missed ticks in a burst.
   */
  expire(timer: Timer, dueRawMs: number): void {
    // `changeInterval` has moved it.
    if (timer.dueRawMs !== dueRawMs) return;
    if (timer.periodMs > 0) timer.dueRawMs += timer.periodMs;
    else if (this.timers.includes(timer)) this.remove(timer.id);
  }

  /** Its call was abandoned, so Espruino lets it run no more. */
  cutShort(timer: Timer): void {
    if (this.timers.includes(timer)) this.remove(timer.id);
  }

  addHardware(delayMs: number, call: () => void): number {
    return this.add(delayMs, 0, call, NO_VALUES, true);
  }

  remove(id: unknown): void {
    const { timers } = this;
    let kept = 0;
    for (let index = 0; index < timers.length; index++) {
      const timer = timers[index];
      if (timer.id !== id) timers[kept++] = timer;
      else this.boot.memory.gaveBack(variablesOf(timer));
    }
    if (kept < timers.length) timers.pop();
  }

  held(): Held {
    const held: Held = { variables: 0, values: [] };
    for (const timer of this.timers) {
      held.variables += variablesOf(timer);
      if (!timer.isHardware) held.values.push(timer.call, ...timer.values);
    }
    return held;
  }

  globals(): object {
    const start =
      (repeats: boolean) =>
      (callback: unknown, delay: unknown, ...values: unknown[]): number => {
        const call = toCallback(this.boot, callback);
        const delayMs = checkedDelayMs(delay);
        if (!repeats && delayMs === DELAY_MS_MIN) this.boot.backend.hurry?.(delayMs);
        return this.add(delayMs, repeats ? delayMs : 0, call, values, false);
      };
    const clear =
      (name: string) =>
      (...ids: unknown[]): void => {
        if (ids.length === 0) this.timers = this.timers.filter((timer) => timer.isHardware);
        else if (ids[0] === undefined) throw new Error(`${name}(undefined) not allowed`);
        else this.remove(ids[0]);
      };
    return {
      setTimeout: start(false),
      setInterval: start(true),
      clearTimeout: clear("clearTimeout"),
      clearInterval: clear("clearInterval"),
      changeInterval: (id: unknown, delay: unknown): void => {
        const timer = this.timers.find((each) => each.id === id);
        if (!timer) throw new Error("Unknown Interval");
        timer.periodMs = checkedDelayMs(delay);
        timer.dueRawMs = this.boot.time.rawMs() + timer.periodMs;
      },
    };
  }

  private add(
    delayMs: number,
    periodMs: number,
    call: Timer["call"],
    values: unknown[],
    isHardware: boolean,
  ): number {
    // Espruino reuses handles, so clearing a spent one can cancel another timer.
    const id = isHardware ? --this.lastHardwareId : this.timers.reduce(highestId, 0) + 1;
    const timer = {
      id,
      dueRawMs: this.boot.time.rawMs() + delayMs,
      periodMs,
      call,
      values,
      isHardware,
    };
    this.timers.push(timer);
    this.boot.memory.took(variablesOf(timer));
    return id;
  }
}
