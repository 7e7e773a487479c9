/** Timers count on the oscillator, so `setTime` leaves their remaining delays alone. */

export interface Timer {
  id: number;
  dueRawMs: number;
  /** 0 for a timeout. */
  periodMs: number;
  call: () => void;
  /** It stands for hardware, so the script cannot clear it and it costs the interpreter nothing. */
  hardware: boolean;
}

const DELAY_MS_MIN = 0.1;
const DELAY_MS_MAX = 100 * 365 * 86_400_000;

function checkedDelayMs(delayMs: unknown): number {
  if (Number(delayMs) > DELAY_MS_MAX) throw new Error("Interval is too long (>100 years)");
  return Math.max(Number(delayMs) || 0, DELAY_MS_MIN);
}

export class Timers {
  /** A board has few, so a scan beats a heap. */
  private timers: Timer[] = [];
  private lastHardwareId = 0;

  constructor(private readonly rawMs: () => number) {}

  earliest(): Timer | undefined {
    let earliest: Timer | undefined;
    for (const timer of this.timers) {
      if (!earliest || timer.dueRawMs < earliest.dueRawMs) earliest = timer;
    }
    return earliest;
  }

  /** An interval keeps its phase, so after a stall it replays the missed ticks in a burst. */
  expire(timer: Timer): void {
    if (timer.periodMs > 0) timer.dueRawMs += timer.periodMs;
    else this.remove(timer.id);
  }

  addHardware(delayMs: number, call: () => void): number {
    return this.add(delayMs, 0, call, true);
  }

  remove(id: unknown): void {
    this.timers = this.timers.filter((timer) => timer.id !== id);
  }

  globals(): object {
    const start =
      (repeats: boolean) =>
      (callback: unknown, delay: unknown, ...values: unknown[]): number => {
        if (typeof callback !== "function") throw new TypeError("A timer needs a function");
        const delayMs = checkedDelayMs(delay);
        return this.add(delayMs, repeats ? delayMs : 0, () => callback(...values), false);
      };
    const clear =
      (name: string) =>
      (...ids: unknown[]): void => {
        if (ids.length === 0) this.timers = this.timers.filter((timer) => timer.hardware);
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
        timer.dueRawMs = this.rawMs() + timer.periodMs;
      },
    };
  }

  private add(delayMs: number, periodMs: number, call: () => void, hardware: boolean): number {
    // Espruino reuses handles, so clearing a spent one can cancel another timer.
    let id = hardware ? --this.lastHardwareId : 1;
    if (!hardware) for (const timer of this.timers) id = Math.max(id, timer.id + 1);
    this.timers.push({ id, dueRawMs: this.rawMs() + delayMs, periodMs, call, hardware });
    return id;
  }
}
