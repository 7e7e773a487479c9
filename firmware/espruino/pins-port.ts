/** The `PinsPort`, on Espruino's utility timer. */
import type { ClockLink } from "../core/clock.js";
import type { Edge, PinsPort } from "../core/pins/port.js";
import { filter, warn } from "./library.js";
import { addTask, LAST_ID, running, timer } from "./timer-tasks.js";

let wakeHandle: number | undefined;

/** It has no `return`, so that the build can splice it into its caller. */
function arm(clock: ClockLink, edge: Edge, dueRawMs: number): void {
  if (!timer.get(LAST_ID)) {
    const pin = edge.job.pin as Pin;
    // A task that changes nothing measures the latency.
    if (running.latencyMs === Infinity) addTask(pin, pin.read(), 0);
    const nowS = getTime();
    const rawMs = clock.readRawMs(nowS);
    const dueS = nowS + (dueRawMs - rawMs) / 1000;
    edge.handle = (running.addGuarded ?? addTask)(pin, edge.level, dueS, rawMs, dueRawMs);
    edge.dueRawMs = rawMs + (running.lastDueS - nowS) * 1000;
  }
}

function disarm(clock: ClockLink, edge: Edge): boolean {
  // Once the edge has come, its id may be another's.
  if ((edge.dueRawMs as number) <= clock.readRawMs() || !timer.remove(edge.handle)) return false;
  // Espruino frees the id only at a second removal.
  timer.remove(edge.handle);
  running.removedPin = edge.job.pin as Pin;
  return true;
}

function claim(given: unknown, keepsLevel: boolean): Pin {
  const pin = given === undefined ? undefined : Pin(given);
  if (pin === undefined) throw `driftlock: bad pin ${given}`;
  const mode = pin.getMode();
  if (!/^o/.test(mode)) pin.write(keepsLevel && pin.read());
  // Once its mode is set, reading a pin does not make it an input.
  pin.mode(/^open/.test(mode) ? mode : "output");
  return pin;
}

function write(pin: unknown, level: number): void {
  (pin as Pin).write(level);
}

/** @build copied */
function wake(fn?: () => void, delayMs?: number): void {
  // The call always sets the next, so the handle is never a spent one.
  if (wakeHandle) clearTimeout(wakeHandle);
  wakeHandle = fn && setTimeout(fn, delayMs);
}

function insert(edges: Edge[], index: number, edge: Edge): void {
  edges.splice(index, 0, edge);
}

export const port: PinsPort = { claim, write, arm, disarm, wake, insert, filter, warn };
