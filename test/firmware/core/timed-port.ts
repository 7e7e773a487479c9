/** A clock of either kind on a port whose time the test moves. */
import {
  clockMethods,
  createClock,
  reportConnected,
  startClock,
} from "../../../firmware/core/clock.js";
import { peerAt, peerEvery } from "../../../firmware/core/peer/alarms.js";
import { createPeer, peerMethods, startPeer } from "../../../firmware/core/peer/clock.js";
import { follow, startTime } from "../../../firmware/core/peer/follower.js";
import { takeReply } from "../../../firmware/core/prober.js";

export const EPOCH_MS = 1_798_690_776_000;
export const DAY_MS = 86_400_000;

const SETTINGS = {
  id: "a",
  broker: "",
  prefix: "p",
  rating: { tolerancePpm: 10_000, stabilityPpm: 200 },
  intervalMs: 16_000,
  packetBytesMax: 0,
  config: {},
};

function timedPort() {
  const timers = new Map<object, { fn: () => void; dueMs: number }>();
  const port = {
    /** Real time, and the raw time at that point. */
    trueMs: 0,
    nowRawMs: 0,
    speed: 1,
    requests: 0,
    bootId: 7,
    rawMs: (stamp?: number) => stamp ?? port.nowRawMs,
    setTimer(timer: object, fn?: () => void, delayMs = 0) {
      timers.delete(timer);
      if (fn) timers.set(timer, { fn, dueMs: port.nowRawMs + delayMs });
    },
    callApp: (fn, a, b) => fn(a, b),
    publish: () => (port.requests++, port.nowRawMs),
    subscribe() {},
    close() {},
    load: () => undefined,
    save() {},
    encode: (fields: unknown[]) => fields.join(),
    decode: (text: string) => text.split(",").map(Number),
    /** No timer runs meanwhile. */
    stall(rawMs: number) {
      port.nowRawMs += rawMs;
      port.trueMs += rawMs / port.speed;
    },
    wait(rawMs: number) {
      const endMs = port.nowRawMs + rawMs;
      for (;;) {
        const [next] = [...timers].sort(([, a], [, b]) => a.dueMs - b.dueMs);
        if (!next || next[1].dueMs > endMs) return port.stall(Math.max(endMs - port.nowRawMs, 0));
        port.stall(Math.max(next[1].dueMs - port.nowRawMs, 0));
        timers.delete(next[0]);
        next[1].fn();
      }
    },
  };
  return port;
}

/** It hears from its gateway only at `exchange` and `move`. */
export function gatewayClock(speed = 1, settings = {}) {
  const port = Object.assign(timedPort(), { speed });
  const state = createClock(port);
  startClock(state, { ...SETTINGS, ...settings });
  let [era, originMs] = [1, EPOCH_MS];
  function exchange(tripMs = 0) {
    // Alarms may not put off a request that the test has asked for.
    state.postponements = Infinity;
    reportConnected(state);
    const timeUs = Math.round((originMs + port.trueMs) * 1000);
    port.stall(tripMs);
    takeReply(state, [1, era, timeUs, timeUs, port.bootId, state.sequence].join(), port.nowRawMs);
  }
  /** The clock then steps, or under a second slews. */
  function move(byMs: number) {
    era++;
    originMs += byMs;
    exchange();
    // Its later requests would only slow the test.
    port.setTimer(state.timer);
  }
  const truthAt = (trueMs: number) => originMs + trueMs;
  return { port, state, clock: clockMethods(state), exchange, move, truthAt };
}

/** It only steps, and only forward. */
export function peerClock() {
  const port = timedPort();
  const state = createPeer(port as never);
  startPeer(state, { ...SETTINGS, jumpMaxMs: Infinity });
  const clock = {
    ...peerMethods(state),
    at: peerAt.bind(undefined, state),
    every: peerEvery.bind(undefined, state),
  };
  function move(byMs: number) {
    if (state.hasTime) follow(state, clock.now()! + Math.abs(byMs));
    else startTime(state, 2000);
  }
  return { port, clock, move };
}
