/** A board's hardware timer, which keeps time whatever its interpreter is doing. */
import type { Oscillator } from "../physics/oscillator.js";
import { type EventQueue, QueuedEvent } from "./event-queue.js";

export class HardwareTimer {
  /** The true time of the first task. */
  dueMs = Infinity;
  /** Soonest first. */
  private tasks: { atRawMs: number; run: () => void }[] = [];
  private readonly wake = new QueuedEvent(() => {
    this.beforeTask();
    this.runFirst();
  });

  constructor(
    private readonly queue: EventQueue,
    private readonly oscillator: Oscillator,
    private readonly localMs: () => number,
    private readonly beforeTask: () => void,
  ) {}

  add(atRawMs: number, run: () => void): void {
    const { tasks } = this;
    // Nearly every task goes last, and `splice` is slow even for that.
    let place = tasks.length;
    for (; place > 0 && tasks[place - 1].atRawMs > atRawMs; place--)
      tasks[place] = tasks[place - 1];
    tasks[place] = { atRawMs, run };
    if (place === 0) this.place();
  }

  runFirst(): void {
    const task = this.tasks.shift();
    this.place();
    task?.run();
  }

  clear(): void {
    this.tasks = [];
    this.place();
  }

  /** Call it when the oscillator's rate changes. */
  place(): void {
    const first = this.tasks.length > 0 ? this.tasks[0] : undefined;
    this.dueMs = first ? this.oscillator.trueMsAtRaw(first.atRawMs, this.localMs()) : Infinity;
    this.queue.move(this.wake, this.dueMs);
  }
}
