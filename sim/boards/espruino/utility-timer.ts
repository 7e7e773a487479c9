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

/** There are 16 slots in a ring, which is full with one of them empty. */
const TASKS_MAX = 15;
/** A full queue is polled two million times. How long that takes is an estimate, on the short side. */
const WAIT_MS_MAX = 100;
const TICK_MS = 0.001;

export class UtilityTimer {
  /** By id. */
  readonly tasks: (Task | undefined)[] = [];
  private count = 0;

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
    while (this.tasks[id]) id++;
    this.tasks[id] = task;
    this.count++;
    this.arm(id, task);
    return id;
  }

  remove(id: number): boolean {
    if (!this.tasks[id]) return false;
    this.tasks[id] = undefined;
    this.count--;
    return true;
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
      this.add({ dueRawMs, periodMs: 0, pins: [pin], value: (level + index + 1) % 2 });
    }
  }

  /** The script stands still meanwhile. In real time it cannot, so there the queue has no end. */
  private waitUntilAtMost(count: number): boolean {
    const { backend, time } = this.boot;
    if (this.count <= count || !backend.spend) return true;
    const untilRawMs = time.rawMs() + WAIT_MS_MAX;
    while (this.count > count) {
      const nextRawMs = Math.min(...this.tasks.map((task) => task?.dueRawMs ?? Infinity));
      if (nextRawMs > untilRawMs) return false;
      backend.spend(Math.max(nextRawMs - time.rawMs(), TICK_MS));
    }
    return true;
  }

  private arm(id: number, task: Task): void {
    const { backend, timers, time } = this.boot;
    const run = (): void => {
      if (this.tasks[id] === task) this.run(id, task);
    };
    if (backend.setHardwareTimer) backend.setHardwareTimer(task.dueRawMs, run);
    else timers.addHardware(task.dueRawMs - time.rawMs(), run);
  }

  private run(id: number, task: Task): void {
    const { boot } = this;
    const { pins, value, fn, undriven } = task;
    if (task.periodMs > 0) {
      task.dueRawMs += task.periodMs;
      this.arm(id, task);
    } else this.remove(id);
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
