/** Espruino's timer takes a delay, and tells neither when it read the clock nor how much is left. */

/** Ids are given lowest first, so while this one is free the queue has room. A full one blocks. */
export const LAST_ID = 13;
export const DELAY_MS_MIN = 0.001;

export const timer = require("timer");

/** The build makes variables of its fields. */
export const running = { latencyMs: Infinity } as {
  /** From our reading of the clock to the timer's. It is the least seen, so that no edge is early. */
  latencyMs: number;
  /** By when the last task that was added will have run. */
  lastDueS: number;
  /** That of the last task that was removed. */
  removedPin?: Pin;
  /** What an ESP32 has in place of `addTask`. */
  addGuarded?: (
    pin: Pin,
    level: number,
    dueS: number,
    rawMs: number,
    dueRawMs: number,
  ) => number | undefined;
};

export function addTask(pin: Pin, value: number | boolean, dueS: number): number {
  const task = { type: "SET", pin, value, time: 0 };
  const fromS = getTime();
  task.time = Math.max((dueS - fromS) * 1000 - running.latencyMs, DELAY_MS_MIN);
  const beforeS = getTime();
  const id = timer.add(task);
  const afterS = getTime();
  running.latencyMs = Math.min(running.latencyMs, (beforeS - fromS + (afterS - fromS)) * 500);
  running.lastDueS = afterS + task.time / 1000;
  return id;
}
