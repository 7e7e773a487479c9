/** The hardware timer's queue, which `digitalPulse` and `require("timer")` share. */
import type { Boot } from "./boot.js";

export interface Task {
  dueRawMs: number;
  /** 0 if it runs once. */
  periodMs: number;
  /** Each takes one bit of `value`, the lowest first. */
  pins: string[];
  value: number;
  fn?: () => void;
  /** Raised at the script's line, and thrown if a pin is still no output when the task is due. */
  undriven?: Error;
}

/** Every task has one shape, which keeps the queue's code quick. */
export function newTask(pins: string[], value: number, dueRawMs: number): Task {
  return { dueRawMs, periodMs: 0, pins, value, fn: undefined, undriven: undefined };
}

/** There are 16 slots in a ring, which is full with one of them empty. */
const TASKS_MAX = 15;
/** A full queue is polled two million times. How long that takes is an estimate, on the short side. */
const WAIT_MS_MAX = 100;
const TICK_MS = 0.001;
const IDS = 16;
/** An ESP8266's counter has 23 bits, at 5 MHz. */
const ESP8266_WAIT_MS_MAX = 1677;

export class UtilityTimer {
  /** By id. */
  readonly tasks: (Task | undefined)[] = [];
  /** When the timer last ran or was set. A task's `time` counts from then, not from now. */
  setRawMs = 0;
  private count = 0;
  /** When the timer next runs, even if that task has been removed. */
  private alarmRawMs = -Infinity;
  /** When its counter was last at zero. */
  private zeroRawMs = 0;
  /** How far the last restart has brought the tasks forward. Until the timer runs, another undoes it. */
  private earlyMs = 0;
  /** By id. Espruino frees a removed pin task's only if it is removed again. */
  private readonly isLeaked: boolean[] = Array(IDS).fill(false);

  constructor(private readonly boot: Boot) {}

  add(task: Task): number {
    const { name, timerMsMax } = this.boot.chip;
    if (Math.max(task.dueRawMs - this.boot.time.rawMs(), task.periodMs) > timerMsMax) {
      throw new Error(`${name}'s hardware timer reaches at most ${timerMsMax} ms ahead`);
    }
    if (!this.waitUntilAtMost(TASKS_MAX - 1)) {
      throw new Error(
        `Timeout on Utility Timer: ${name} queues at most ${TASKS_MAX} timed edges and tasks`,
      );
    }
    let id = 0;
    while (this.tasks[id] || this.isLeaked[id]) id++;
    if (id >= IDS) {
      throw new Error(
        "The timer has no id left. Espruino frees a removed task's at a second remove",
      );
    }
    const firstRawMs = this.firstRawMs();
    this.tasks[id] = task;
    this.count++;
    if (this.alarmRawMs <= this.boot.time.rawMs()) this.earlyMs = 0;
    const { dueRawMs } = task;
    task.dueRawMs -= this.earlyMs;
    this.arm(id, task);
    if (task.dueRawMs <= firstRawMs) this.restart(dueRawMs);
    return id;
  }

  remove(id: number): boolean {
    // Tasks that are due by now run first.
    this.boot.time.rawMs();
    const task = this.tasks[id];
    if (id in this.isLeaked) this.isLeaked[id] = task !== undefined && !task.fn;
    if (!task) return false;
    this.free(id);
    return true;
  }

  /** An interrupt that is due at once comes before the next statement, even if that takes no time. */
  runNow(id: number): void {
    const task = this.tasks[id];
    if (!task) return;
    task.dueRawMs = this.setRawMs;
    this.run(id, task);
  }

  private free(id: number): void {
    this.tasks[id] = undefined;
    this.count--;
  }

  private firstRawMs(): number {
    let firstRawMs = Infinity;
    for (let id = 0; id < this.tasks.length; id++) {
      firstRawMs = Math.min(firstRawMs, this.tasks[id]?.dueRawMs ?? Infinity);
    }
    return firstRawMs;
  }

  /** Sets the timer for a new first task. An ESP32 leaves its counter running, so every task is early. */
  private restart(dueRawMs: number): void {
    const { chip, time } = this.boot;
    const rawMs = time.rawMs();
    if (chip.family === "ESP8266" && dueRawMs - rawMs > ESP8266_WAIT_MS_MAX) {
      throw new Error(`${chip.name}'s hardware timer waits at most ${ESP8266_WAIT_MS_MAX} ms`);
    }
    if (this.alarmRawMs <= rawMs) this.zeroRawMs = this.count > 1 ? this.alarmRawMs : rawMs;
    const earlyMs =
      chip.family === "ESP32" ? Math.min(rawMs - this.zeroRawMs, dueRawMs - rawMs) : 0;
    this.setRawMs = rawMs;
    this.alarmRawMs = dueRawMs - earlyMs;
    const shiftMs = this.earlyMs - earlyMs;
    this.earlyMs = earlyMs;
    if (shiftMs === 0) return;
    for (let id = 0; id < this.tasks.length; id++) {
      const task = this.tasks[id];
      if (!task) continue;
      task.dueRawMs += shiftMs;
      this.arm(id, task);
    }
  }

  /** A pulse follows whatever is already queued for its pin. */
  pulse(pin: string, level: number, widths: unknown): void {
    const isList = typeof widths === "object" && widths !== null;
    if (!isList && !(Number(widths) >= 0)) {
      throw new Error("Pulse Time is less than 0 or not a number");
    }
    let dueRawMs = -Infinity;
    for (let id = 0; id < this.tasks.length; id++) {
      const task = this.tasks[id];
      if (task?.pins.includes(pin)) dueRawMs = Math.max(dueRawMs, task.dueRawMs);
    }
    if (dueRawMs === -Infinity) {
      dueRawMs = this.boot.time.rawMs();
      this.boot.pins.output(pin, level);
    }
    if (widths === 0 && !this.waitUntilAtMost(0)) {
      throw new Error(`Timeout on Utility Timer: a width of 0 waits at most ${WAIT_MS_MAX} ms`);
    }
    const widthsMs = isList ? (widths as number[]) : [Number(widths)];
    for (let index = 0; index < widthsMs.length; index++) {
      if (!(widthsMs[index] > 0)) continue;
      dueRawMs += Number(widthsMs[index]);
      this.add(newTask([pin], (level + index + 1) % 2, dueRawMs));
    }
  }

  /** The script stands still meanwhile. In real time it cannot, so there the queue has no end. */
  private waitUntilAtMost(count: number): boolean {
    const { backend, time } = this.boot;
    if (this.count <= count || !backend.spend) return true;
    const untilRawMs = time.rawMs() + WAIT_MS_MAX;
    while (this.count > count) {
      const nextRawMs = this.firstRawMs();
      if (nextRawMs > untilRawMs) return false;
      backend.spend(Math.max(nextRawMs - time.rawMs(), TICK_MS));
    }
    return true;
  }

  private arm(id: number, task: Task): void {
    const { backend, timers, time } = this.boot;
    const { dueRawMs } = task;
    const run = (): void => {
      // It may have been removed or moved since.
      if (this.tasks[id] === task && task.dueRawMs === dueRawMs) this.run(id, task);
    };
    if (backend.setHardwareTimer) backend.setHardwareTimer(task.dueRawMs, run);
    else timers.addHardware(task.dueRawMs - time.rawMs(), run);
  }

  private run(id: number, task: Task): void {
    const { boot } = this;
    const { pins, value, fn, undriven } = task;
    this.setRawMs = this.zeroRawMs = task.dueRawMs;
    this.earlyMs = 0;
    if (task.periodMs > 0) {
      task.dueRawMs += task.periodMs;
      this.arm(id, task);
    } else this.free(id);
    this.alarmRawMs = this.count > 0 ? this.firstRawMs() : -Infinity;
    for (let bit = 0; bit < pins.length; bit++) {
      if (!undriven || boot.pins.isOutput(pins[bit]))
        boot.pins.output(pins[bit], (value >> bit) & 1);
      else {
        boot.post(() => {
          throw undriven;
        });
      }
    }
    if (fn) boot.post(fn);
    else boot.pump();
  }
}
