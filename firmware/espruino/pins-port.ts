/**
 * Edges on Espruino's utility timer, which takes a delay and tells neither when it read the clock nor
 * how much of the delay is left.
 *
 * On an ESP32, a task that goes to the head of a running queue restarts the alarm but not the counter,
 * so every task comes early by what the counter held. A task that is due at once clears the counter,
 * and so a `flush` goes on both sides of any that may take the head.
 */
import type { ClockLink } from "../core/clock.js";
import type { Edge, PinsPort } from "../core/pins/port.js";
import type { Timer } from "../core/port.js";
import { filter, warn } from "./library.js";
import { setTimer } from "./scheduling.js";

/** Ids are given lowest first, so while this one is free the queue has room. A full one blocks. */
const LAST_ID = 13;
/** A flush, an edge and a flush take fewer latencies than this. */
const NEAR_LATENCIES = 24;
const FLUSH_MS = 0.001;
/** What an interrupt may add to a delay. */
const JITTER_MS = 0.01;

const timer = require("timer");
export const isEsp32 = global.ESP32 !== undefined;
/** From our reading of the clock to the timer's. It is the least seen, so that no edge is early. */
let latencyMs = Infinity;
/** By when the last task that was added will have run. */
let addedDueS = 0;
/** After a removal the timer runs on, though no edge may be left. This is a pin to flush it with. */
let idlePin: Pin | undefined;
const wakeTimer: Timer = {};

function add(pin: Pin, value: number | boolean, dueS: number): number {
  const task = { type: "SET", pin, value, time: 0 };
  const fromS = getTime();
  task.time = Math.max((dueS - fromS) * 1000 - latencyMs, FLUSH_MS);
  const beforeS = getTime();
  const id = timer.add(task);
  const afterS = getTime();
  latencyMs = Math.min(latencyMs, (beforeS - fromS + (afterS - fromS)) * 500);
  addedDueS = afterS + task.time / 1000;
  return id;
}

/** Writes the level that the pin has, so none of its edges may be near. */
function flush(pin: Pin): void {
  if (!timer.get(LAST_ID)) add(pin, pin.read(), 0);
}

function nextArmed(edges: Edge[], rawMs: number): Edge | undefined {
  return edges.find((edge) => (edge.dueRawMs as number) > rawMs);
}

/** On an ESP32, for an edge that may take the head. One too near for a flush is waited for. */
function addFirst(pin: Pin, level: number, dueS: number): number | undefined {
  if ((dueS - getTime()) * 1000 <= NEAR_LATENCIES * latencyMs) {
    while (getTime() < dueS);
    pin.write(level);
    addedDueS = dueS;
    return undefined;
  }
  flush(pin);
  const id = add(pin, level, dueS);
  const edgeDueS = addedDueS;
  flush(pin);
  addedDueS = edgeDueS;
  return id;
}

function arm(clock: ClockLink, edge: Edge, dueRawMs: number, edges: Edge[]): void {
  if (timer.get(LAST_ID)) return;
  const pin = edge.job.pin as Pin;
  // The first flush measures the latency.
  if (latencyMs === Infinity) flush(pin);
  const nowS = getTime();
  const rawMs = clock.readRawMs(nowS);
  const mayLead =
    isEsp32 && dueRawMs < (nextArmed(edges, rawMs)?.dueRawMs ?? Infinity) + latencyMs + JITTER_MS;
  edge.handle = (mayLead ? addFirst : add)(pin, edge.level, nowS + (dueRawMs - rawMs) / 1000);
  edge.dueRawMs = rawMs + (addedDueS - nowS) * 1000;
}

function disarm(clock: ClockLink, edge: Edge): boolean {
  // Once the edge has come, its id may be another's.
  const leftMs = (edge.dueRawMs as number) - clock.readRawMs();
  if (leftMs <= 0 || !timer.remove(edge.handle)) return false;
  // Espruino frees the id only at a second removal.
  timer.remove(edge.handle);
  idlePin = edge.job.pin as Pin;
  return true;
}

/** Clears the counter, by a flush or by waiting for an edge that is near. */
export function clearCounter(clock: ClockLink, edges: Edge[]): void {
  const rawMs = clock.readRawMs();
  const next = nextArmed(edges, rawMs);
  if (!next) {
    if (idlePin !== undefined) flush(idlePin);
    idlePin = undefined;
  } else if ((next.dueRawMs as number) - rawMs > NEAR_LATENCIES * latencyMs) {
    flush(next.job.pin as Pin);
  } else while (clock.readRawMs() < (next.dueRawMs as number));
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

function wake(fn?: () => void, delayMs?: number): void {
  setTimer(wakeTimer, fn, delayMs);
}

function insert(edges: Edge[], index: number, edge: Edge): void {
  edges.splice(index, 0, edge);
}

export const port: PinsPort = { claim, write, arm, disarm, wake, insert, filter, warn };
