/**
 * On an ESP32, a task that takes the head of a running queue restarts the alarm but not the counter,
 * so every task comes early by what the counter held. A task that is due at once clears the counter,
 * and so a `flush` goes on both sides of any that may take the head: ours, or a `digitalPulse`.
 */
import type { Schedule } from "../core/pins/schedule.js";
import { addTask, DELAY_MS_MIN, LAST_ID, running, timer } from "./timer-tasks.js";

/** A flush, a task and a flush take fewer latencies than this. */
const NEAR_LATENCIES = 24;
/** What an interrupt may add to a delay. */
const JITTER_MS = 0.01;

/** Its functions are inside it, so that other boards do not keep them. */
export function guardEsp32Timer(state: Schedule): void {
  const nativePulse = global.digitalPulse;

  /** It writes the level that the pin has, so none of its edges may be near. */
  const flushOf = (pin?: Pin): TimerTask | undefined =>
    pin === undefined || timer.get(LAST_ID)
      ? undefined
      : { type: "SET", pin, value: pin.read(), time: DELAY_MS_MIN };

  const flush = (pin?: Pin): void => {
    const task = flushOf(pin);
    if (task) timer.add(task);
  };

  /** Waits for edges that are near. With none left, the timer may still run for a removed one. */
  const pinToFlush = (): Pin | undefined => {
    const rawMs = state.clock.readRawMs();
    for (const edge of state.edges) {
      const dueRawMs = edge.dueRawMs;
      if (dueRawMs === undefined || dueRawMs < rawMs) continue;
      const leftMs = dueRawMs - state.clock.readRawMs();
      if (leftMs > NEAR_LATENCIES * running.latencyMs) return edge.job.pin as Pin;
      while (state.clock.readRawMs() < dueRawMs);
    }
    return running.removedPin;
  };

  const addFirst = (pin: Pin, level: number, dueS: number): number | undefined => {
    if ((dueS - getTime()) * 1000 <= NEAR_LATENCIES * running.latencyMs) {
      while (getTime() < dueS);
      pin.write(level);
      running.lastDueS = dueS;
      return undefined;
    }
    flush(pin);
    const id = addTask(pin, level, dueS);
    flush(pin);
    return id;
  };

  running.addGuarded = (pin, level, dueS, rawMs, dueRawMs) => {
    const next = state.edges.find((edge) => (edge.dueRawMs as number) > rawMs);
    const follows = next && (next.dueRawMs as number) + running.latencyMs + JITTER_MS < dueRawMs;
    return (follows ? addTask : addFirst)(pin, level, dueS);
  };

  global.digitalPulse = (pin, level, widthsMs) => {
    // A pulse that ends before the second flush still moves the edges, by the gap after the first.
    const task = flushOf(pinToFlush());
    if (task) timer.add(task);
    nativePulse(pin, level, widthsMs);
    running.removedPin = undefined;
    flush(pinToFlush());
  };
}
