/** Puts the parts together as the app's `clock`, and takes the port's reports. */
import { type Alarms, TIMER_LAG_MS_UNMEASURED } from "../alarms.js";
import type { Cancel } from "../api.js";
import { CLOSING, type ClockLink } from "../clock.js";
import { emit, type Listener, listen } from "../events.js";
import { NODES_MAX, PEER_JUMP_MS_MAX_DEFAULT, RESOLUTION_MS_DEFAULT } from "../limits.js";
import { readOptionMs } from "../options.js";
import type { PeerSettings } from "../peer-api.js";
import { PROTOCOL, type Timer } from "../port.js";
import { NO_BOOT, PEER_TOPIC } from "../wire.js";
import { peerStatus, startTime, timeAt } from "./follower.js";
import { KEY_MARK, type Messenger, sendStamps, takeMessage } from "./messages.js";
import type { PeerPort } from "./port.js";

/** How long a new board gives its neighbours to answer, before it shows a time. */
const JOIN_MS = 2000;

export interface PeerState extends Messenger, Alarms {
  port: PeerPort;
  joinTimer: Timer;
}

/** A clock with no settings yet. `startPeer` must come before any other use. */
export function createPeer(port: PeerPort): PeerState {
  const state = {
    port,
    hasTime: false,
    steppedMs: 0,
    arrivedRawMs: Infinity,
    listeners: [] as Listener[],
    boots: {},
    reportedRefusals: {},
    lastStampsUs: {},
    stampTimer: {},
    joinTimer: {},
    timerLagMs: TIMER_LAG_MS_UNMEASURED,
  } as PeerState;
  return state;
}

/** The port also hands `takeMessage` whatever arrives on this board's hello topic. */
export function startPeer(state: PeerState, settings: PeerSettings): void {
  state.id = settings.id;
  state.prefix = settings.prefix;
  state.roomLeft = settings.neighbours ? -1 : NODES_MAX;
  state.periodMs = settings.intervalMs;
  state.jumpMaxMs = settings.jumpMaxMs ?? PEER_JUMP_MS_MAX_DEFAULT;
  state.tolerance = settings.rating.tolerancePpm / 1e6;
  // This clock may tick just after it is set, and must not pass the sender's by that.
  state.creditMs = (settings.minDelayMs ?? 0) - (settings.resolutionMs ?? RESOLUTION_MS_DEFAULT);
  for (const id of settings.neighbours ?? ["+"]) {
    state.boots[KEY_MARK + id] = NO_BOOT;
    state.port.subscribe(
      state.prefix + PEER_TOPIC + id,
      (text) => takeMessage(state, text),
      PROTOCOL,
    );
  }
}

function stopSending(state: PeerState): void {
  state.port.setTimer(state.stampTimer);
  state.port.setTimer(state.joinTimer);
}

function finishJoining(state: PeerState): void {
  startTime(state, JOIN_MS);
  sendStamps(state);
}

/** All of the app's `clock` but its plain values, and what alarms.ts has. */
export function peerMethods(
  state: PeerState,
): Omit<ClockLink, "id" | "prefix" | "config" | "rateTolerance" | "at" | "every"> {
  return {
    /** @build hot */
    now: (stamp) => timeAt(state, state.port.rawMs(stamp)),
    bounds: () => undefined,
    readRawMs: state.port.rawMs,
    timeAt: (rawMs) => timeAt(state, rawMs),
    status: () => peerStatus(state),
    whenPast: () => {
      throw "driftlock: whenPast needs bounds";
    },
    on: (event: string, fn: Listener["fn"]) => listen(state, event, fn),
    publish: (topic, data, options, fn) =>
      state.port.publish(topic, data, options, fn) !== undefined,
    subscribe: (filter, fn, mark) =>
      state.port.subscribe(filter, fn, mark, state.calledListener) as Cancel,
    close: (options, fn) => {
      if (options) readOptionMs(options, "sleepMs");
      emit(state, CLOSING);
      state.isClosed = true;
      stopSending(state);
      state.port.close(fn);
    },
  };
}

/** The broker has accepted the login, and the subscriptions are sent. */
export function reportPeerConnected(state: PeerState): void {
  sendStamps(state);
  if (!state.hasTime) state.port.setTimer(state.joinTimer, () => finishJoining(state), JOIN_MS);
  emit(state, "connect");
}

export function reportPeerDisconnected(state: PeerState, cause: string): void {
  stopSending(state);
  emit(state, "disconnect", cause);
}
