/** `require("timer")`, as in Espruino 2v29. */
import type { Boot } from "./boot.js";
import { notEmulated } from "./not-emulated.js";
import { checkOptions } from "./native-options.js";
import { newTask, type Task } from "./utility-timer.js";

const PIN_KEYS = ["pin", "pin2", "pin3", "pin4"] as const;
const KEYS = ["type", "time", "interval", "value", "fn", "ptr", "userdata", ...PIN_KEYS] as const;

/** An estimate: any faster, and the interrupts would leave the script no time. */
const INTERVAL_MS_MIN = 0.01;

type TaskOptions = Partial<Record<(typeof KEYS)[number], unknown>>;

/** The timer counts whole microseconds. */
const toTimerMs = (ms: unknown): number => Math.trunc((Number(ms) || 0) * 1000) / 1000;

export function timerModule(boot: Boot): object {
  const { pins, realm, time } = boot;
  const { timer } = pins;
  const get = (id: number): object | undefined => {
    // Tasks that are due by now run first.
    time.rawMs();
    const task = timer.tasks[id];
    if (!task) return undefined;
    const { fn, value, dueRawMs, periodMs } = task;
    const handles = realm.array(task.pins.map((pin) => pins.handleOf(pin)));
    return realm.object({
      id,
      ...(fn ? { fn, type: "EXEC" } : { value, pins: handles, type: "SET" }),
      time: Math.round((dueRawMs - timer.setRawMs) * 1000) / 1000,
      ...(periodMs > 0 && { interval: periodMs }),
    });
  };
  return realm.object({
    add: (options: TaskOptions) => {
      const task = taskOf(boot, checkOptions(options, KEYS));
      const { periodMs } = task;
      if (periodMs !== 0 && periodMs < INTERVAL_MS_MIN) {
        throw new Error(`A board cannot keep a timer's interval below ${INTERVAL_MS_MIN} ms`);
      }
      const delayMs = Math.max(toTimerMs(options.time), 0);
      task.dueRawMs = time.rawMs() + delayMs;
      const id = timer.add(task);
      if (delayMs < INTERVAL_MS_MIN && periodMs === 0 && !task.fn) timer.runNow(id);
      return id;
    },
    get,
    list: () => {
      const list = realm.array<object | undefined>([]);
      for (const [id, task] of timer.tasks.entries()) if (task) list[id] = get(id);
      return list;
    },
    remove: (id: number) => timer.remove(id),
  });
}

/** It is not yet due. */
function taskOf({ pins }: Boot, options: TaskOptions): Task {
  const task = newTask([], 0, Infinity);
  task.periodMs = toTimerMs(options.interval);
  const type = options.type === "SET" ? "SET" : String(options.type).toUpperCase();
  if (type === "EXEC") {
    if (typeof options.fn === "function") return Object.assign(task, { fn: options.fn });
    throw options.ptr
      ? notEmulated("a timer's ptr")
      : new Error("`ptr` or `fn` required for EXEC timer");
  }
  if (type !== "SET") throw new Error(`Unsupported timer type ${JSON.stringify(options.type)}`);
  if (options.pin === undefined) throw new Error("`pin` required for SET timer");
  for (const key of PIN_KEYS) {
    if (options[key] === undefined) break;
    const name = pins.nameOf(options[key], "write");
    task.pins.push(name);
    if (pins.isOutput(name)) continue;
    task.undriven ??= new Error(
      `A timer sets only a pin that is an output. Call digitalWrite(${name}, 0) first`,
    );
  }
  task.value = Number(options.value) & 255;
  return task;
}
