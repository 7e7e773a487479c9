/** One peer on a scripted port, in the Lua subset, so that every runtime can play the same steps. */
import { peerAt, peerEvery } from "../../../../firmware/core/peer/alarms.js";
import {
  createPeer,
  peerMethods,
  reportPeerConnected,
  reportPeerDisconnected,
  startPeer,
} from "../../../../firmware/core/peer/clock.js";
import { takeMessage } from "../../../../firmware/core/peer/messages.js";
import type { PeerPort } from "../../../../firmware/core/peer/port.js";
import type { PeerClock, PeerSettings } from "../../../../firmware/core/peer-api.js";
import type { Timer } from "../../../../firmware/core/port.js";

type Fields = (number | string)[];
/** What the runtime does for the player. It is a list, since the build would shorten names. */
export type TextTools = [
  encode: (fields: Fields) => string,
  decode: (text: string) => number[],
  senderOf: (text: string) => string | undefined,
  print: (line: string) => void,
];
const ENCODE = 0;
const DECODE = 1;
const SENDER_OF = 2;
const PRINT = 3;

/** A number waits that many ms. Text is a word below, or else a message. */
export type Step = number | string;

let tools: TextTools;
let clockMs = 0;
let pending: { timer: Timer; fn: () => void; dueMs: number }[] = [];

function report(fields: Fields) {
  tools[PRINT](tools[ENCODE](fields));
}

function setTimer(timer: Timer, fn?: () => void, delayMs?: number) {
  const old = pending;
  pending = [];
  for (const each of old) if (each.timer !== timer) pending.push(each);
  if (fn !== undefined) pending.push({ timer, fn, dueMs: clockMs + (delayMs ?? 0) });
}

function wait(untilMs: number) {
  for (;;) {
    let next: (typeof pending)[number] | undefined;
    for (const each of pending) if (each.dueMs < (next ? next.dueMs : Infinity)) next = each;
    if (next === undefined || next.dueMs > untilMs) break;
    const fn = next.fn;
    clockMs = next.dueMs;
    setTimer(next.timer);
    fn();
  }
  clockMs = untilMs;
}

const port: PeerPort = {
  bootId: 7,
  rawMs: () => clockMs,
  setTimer,
  callApp: (fn, a, b) => fn(a as never, b as never),
  publish: (topic, text) => {
    report(["send", topic, text as string]);
    return clockMs;
  },
  subscribe: (filter) => {
    report(["subscribe", filter]);
    return undefined;
  },
  close: () => report(["closed"]),
  load: () => undefined,
  save: (name) => report(["save", name]),
  encode: (fields) => tools[ENCODE](fields),
  decode: (text) => tools[DECODE](text),
  senderOf: (text) => tools[SENDER_OF](text),
  warn: (text) => report(["warn", text]),
};

export function play(given: TextTools, steps: Step[], neighbours?: string[]) {
  tools = given;
  clockMs = 0;
  pending = [];
  const state = createPeer(port);
  const clock = peerMethods(state) as unknown as PeerClock;
  const rating = { tolerancePpm: 100, stabilityPpm: 20 };
  const settings = {
    id: "me",
    prefix: "p",
    intervalMs: 16000,
    resolutionMs: 0,
    rating,
    neighbours,
  };
  startPeer(state, settings as PeerSettings);
  clock.on("sync", () => report(["sync"]));
  clock.on("step", (byMs) => report(["step", Math.floor(byMs)]));
  clock.on("refused", (refusal) => report(["refused", refusal.id, Math.floor(refusal.aheadMs)]));
  for (const step of steps) {
    if (typeof step === "number") wait(clockMs + step);
    else if (step === "connect") reportPeerConnected(state);
    else if (step === "drop") reportPeerDisconnected(state, "closed");
    else if (step === "close") clock.close();
    else if (step === "every") peerEvery(state, 10000, (tickMs) => report(["tick", tickMs]));
    else if (step === "at") peerAt(state, 60000, () => report(["at"]));
    else if (step === "read") report(["read", clock.status(), Math.floor(clock.now() ?? -1)]);
    else takeMessage(state, step);
  }
}
