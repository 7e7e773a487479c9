/**
 * The core on a scripted port, in the Lua-safe subset, so that every runtime plays one script.
 * A step is a verb and its numbers.
 */
import type { Clock } from "../../../firmware/core/api.js";
import {
  type ClockLink,
  type ClockState,
  clockMethods,
  createClock,
  reportBrokenClock,
  reportConnected,
  reportDisconnected,
  reportLostTime,
  startClock,
} from "../../../firmware/core/clock.js";
import type { Port, Timer } from "../../../firmware/core/port.js";
import { takeReply } from "../../../firmware/core/prober.js";

/** Verbs. */
export const WAIT = 1; // raw ms
export const AWAIT_REQUEST = 2;
export const ANSWER = 3; // era, raw up ms, raw down ms
export const GATEWAY = 4; // added ms, rate
export const READ = 5;
export const SET_ALARMS = 6; // ms ahead
export const RECONNECT = 7; // raw ms away
export const BREAK_CLOCK = 8;
export const LOSE_TIME = 9; // ms
export const GARBAGE = 10;
export const PUBLISH = 11;
export const CLOSE = 12;

/** The platform's codec and output, in an array because the minifier renames fields. */
export type Platform = [
  (this: void, fields: (number | string)[]) => string,
  (this: void, text: string) => number[],
  (this: void, line: string) => void,
];

let platform: Platform;
let boardRawMs = 0;
let gatewayMs = 1798690776000;
let gatewayRate = 1;
/** Gateway time is counted from its last change, so that timers add no rounding to it. */
let changedMs = gatewayMs;
let changedRawMs = 0;
let asked: number | undefined;
const pending: { slot: Timer; dueRawMs: number; call?: (this: void) => void }[] = [];

function say(fields: (number | string)[]): void {
  platform[2](platform[0](fields));
}

function us(ms: number | undefined): number | string {
  return ms === undefined ? "none" : Math.floor(ms * 1000);
}

function setTimer(slot: Timer, call?: (this: void) => void, delayMs?: number): void {
  if (slot.handle === undefined) {
    slot.handle = pending.length;
    pending.push({ slot, dueRawMs: 0 });
  }
  const entry = pending[slot.handle as number];
  entry.call = call;
  // Whole microseconds keep a last-digit difference from reordering events.
  entry.dueRawMs = boardRawMs + Math.ceil((delayMs ?? 0) * 1000 + 1 / 2) / 1000;
}

function moveTo(rawMs: number): void {
  gatewayMs = changedMs + (rawMs - changedRawMs) * gatewayRate;
  boardRawMs = rawMs;
}

function changeGateway(addedMs: number, rate: number): void {
  gatewayMs += addedMs;
  gatewayRate = rate;
  changedMs = gatewayMs;
  changedRawMs = boardRawMs;
}

function fireNext(limitRawMs: number): boolean {
  let next: (typeof pending)[0] | undefined;
  for (const entry of pending) {
    if (entry.call && entry.dueRawMs <= (next ? next.dueRawMs : limitRawMs)) next = entry;
  }
  if (!next) return false;
  const call = next.call as (this: void) => void;
  next.call = undefined;
  moveTo(next.dueRawMs);
  call();
  return true;
}

function wait(rawMs: number): void {
  const endRawMs = boardRawMs + rawMs;
  while (fireNext(endRawMs));
  moveTo(endRawMs);
}

const port: Port = {
  bootId: 804289383,
  rawMs: (stamp) => stamp ?? boardRawMs,
  setTimer,
  callApp: (fn, a, b) => fn(a as never, b as never),
  publish: (topic, text) => {
    say(["publish", topic, text as string]);
    if (topic === "site/sync/lamp") asked = platform[1](text as string)[2];
    return boardRawMs;
  },
  subscribe: (filter) => {
    say(["subscribe", filter]);
    return undefined;
  },
  close: (fn) => fn && fn(),
  load: () => "1,-7000",
  save: (name, text) => say(["save", name, text]),
  encode: (fields) => platform[0](fields),
  decode: (text) => platform[1](text),
};

function answer(state: ClockState, step: number[]): void {
  const sequence = asked ?? 0;
  asked = undefined;
  wait(step[2]);
  const stampUs = Math.floor(gatewayMs * 1000);
  wait(step[3]);
  takeReply(
    state,
    platform[0]([1, step[1], stampUs + 1, stampUs, 804289383, sequence]),
    boardRawMs,
  );
}

function read(clock: Clock, stamp?: number): void {
  const bounds = clock.bounds(stamp);
  const truthMs = gatewayMs + ((stamp ?? boardRawMs) - boardRawMs) * gatewayRate;
  const proven = [us(bounds && bounds.earliest), us(bounds && bounds.latest)];
  say(["read", clock.status(), us(truthMs), us(clock.now(stamp)), proven[0], proven[1]]);
}

export function play(given: Platform, steps: number[][]): void {
  platform = given;
  const state = createClock(port);
  startClock(state, {
    id: "lamp",
    broker: "",
    prefix: "site",
    rating: { tolerancePpm: 100, stabilityPpm: 20 },
    intervalMs: 16_000,
    packetBytesMax: 0,
    config: {},
  });
  const clock = clockMethods(state) as ClockLink;
  clock.on("sync", () => say(["sync"]));
  clock.on("fault", () => say(["fault"]));
  clock.on("step", (byMs) => say(["step", us(byMs)]));
  clock.on("disconnect", (cause) => say(["disconnect", cause]));
  clock.every(60_000, (tickMs) => say(["tick", tickMs, us(clock.now())]));
  reportConnected(state);
  for (const step of steps) {
    const verb = step[0];
    if (verb === WAIT) wait(step[1]);
    if (verb === AWAIT_REQUEST) while (asked === undefined && fireNext(Infinity));
    if (verb === ANSWER) answer(state, step);
    if (verb === GATEWAY) changeGateway(step[1], step[2]);
    if (verb === READ) {
      read(clock);
      read(clock, boardRawMs - 500);
    }
    if (verb === SET_ALARMS) {
      const dueMs = Math.floor(gatewayMs) + step[1];
      clock.at(dueMs, () => say(["at", us(dueMs), us(clock.now())]));
      clock.whenPast(dueMs, () => say(["past", us(dueMs), us(gatewayMs)]));
    }
    if (verb === RECONNECT) {
      reportDisconnected(state, "cut");
      wait(step[1]);
      reportConnected(state);
    }
    if (verb === BREAK_CLOCK) reportBrokenClock(state);
    if (verb === LOSE_TIME) {
      changeGateway(step[1] * gatewayRate, gatewayRate);
      reportLostTime(state, step[1]);
    }
    if (verb === GARBAGE) takeReply(state, "1,1,x,,804289383", boardRawMs);
    if (verb === PUBLISH) clock.publish("app", "text");
    if (verb === CLOSE) clock.close({ sleepMs: 5000 }, () => say(["closed"]));
  }
}
