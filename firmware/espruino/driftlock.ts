/** The module `driftlock`: the core on Espruino's clock, timers, Storage and sockets. */
import type { Clock, Settings } from "../core/api.js";
import {
  type ClockLink,
  type ClockState,
  clockMethods,
  createClock,
  reportBrokenClock,
  reportConnected,
  reportDeparture,
  reportDisconnected,
  reportLostTime,
  startClock,
} from "../core/clock.js";
import { takeReply } from "../core/prober.js";
import { REPLY_TOPIC } from "../core/wire.js";
import { joinNetwork, loginFields } from "./joining.js";
import { measureEntryMs, startConnection, usePart } from "./mqtt-client.js";
import { INBOX_GRANTED, writeInPieces } from "./mqtt-packets.js";
import { port } from "./port.js";
import { rawMs, setTimeSafely } from "./raw-clock.js";
import { running } from "./running.js";
import { readSettings } from "./settings.js";

// Made at the top level, because a function made inside another keeps that one's scope alive.
const state = createClock(port);
const clock = clockMethods(state) as ClockLink;

function join(state: ClockState, done: Reached): void {
  joinNetwork(running.overrides, rawMs, done);
}

function logIn(state: ClockState): Bytes[] {
  return loginFields(running.overrides, state.id, state.prefix, state.port.bootId);
}

function inboxTopic(state: ClockState): string {
  return state.prefix + REPLY_TOPIC + state.id;
}

function hasConnected(state: ClockState): boolean {
  return state.sequence > 0;
}

/** The first reply is close behind it, and the time spent reading it would widen the first bounds. */
function isSkipped(chunk: string): boolean {
  return chunk === INBOX_GRANTED;
}

/** The departure is worked out only now, since work at the time would have held up the reply. */
function takeInbox(state: ClockState, text: string, arrivedRawMs: number): void {
  reportDeparture(state, rawMs(running.drainedS), measureEntryMs());
  takeReply(state, text, arrivedRawMs);
}

/** A reply's arrival comes with it. */
// eslint-disable-next-line @typescript-eslint/no-unused-vars -- The build checks the name.
function takeArrival(state: ClockState): void {}

function takeSent(state: ClockState): void {
  state.appSentRawMs = rawMs();
}

running.state = state;
running.port = {
  joinNetwork: join,
  loginFields: logIn,
  writePacket: writeInPieces,
  inboxTopic,
  hasConnected,
  isSkipped,
  takeArrival,
  takeInbox,
  takeSent,
  takeConnected: reportConnected,
  takeDisconnected: reportDisconnected,
  takeLostTime: reportLostTime,
  takeBrokenClock: reportBrokenClock,
};

exports.connect = (overrides?: Partial<Settings>): Clock => {
  if (!clock.id) {
    running.overrides = overrides;
    const settings = readSettings(overrides);
    if (!(settings.id && settings.broker && settings.rating)) {
      throw "driftlock: no id, broker or rating";
    }
    clock.id = settings.id;
    clock.prefix = settings.prefix;
    clock.config = settings.config;
    running.packetBytesMax = settings.packetBytesMax;
    startClock(state, settings);
    clock.usePart = usePart;
    clock.rateTolerance = state.tolerance;
    global.setTime = setTimeSafely;
    if (global.driftlockDate) global.driftlockDate(clock);
    startConnection();
  }
  return clock;
};
