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
import { ASK_REPORT } from "../core/desk-wire.js";
import { takeReply } from "../core/prober.js";
import { REPLY_TOPIC } from "../core/wire.js";
import { joinNetwork, loginFields } from "./joining.js";
import { deskTopic, measureEntryMs, startConnection, usePart } from "./mqtt-client.js";
import { BOTH_GRANTED, field, OWN_FILTERS_GRANTED, writeInPieces } from "./mqtt-packets.js";
import { DESK_PART, type Requested } from "./parts.js";
import { port } from "./port.js";
import { rawMs, setTimeSafely } from "./raw-clock.js";
import { running } from "./running.js";
import { readSettings } from "./settings.js";

// Made at the top level, because a function made inside another keeps that one's scope alive.
const state = createClock(port);
const clock = clockMethods(state) as ClockLink;

/**
 * A broker that refuses the desk may hang up on a report, and a report would hold up the first
 * reply. So it waits for both, which come in either order. These are bits.
 */
const DESK_ASKED = 0;
const DESK_GRANTED = 1;
const REPLY_TAKEN = 2;
const DESK_DUE = 3;
const DESK_OPEN = 7;
let desk: number;

/** A SUBACK's code is the QoS that it grants, or a refusal. */
const QOS_MAX = 2;

/**
 * One function hears desk messages, uncaught errors and error flags, since each would cost seven
 * variables. The part tells them apart by `this`.
 * @build unmoved
 */
function takeDesk(this: unknown, value?: unknown): void {
  usePart(DESK_PART).serve(value, this, clock, desk === DESK_OPEN, state.port.bootId, takeDesk);
}

function ownSubscription(state: ClockState): Requested {
  desk = DESK_ASKED;
  return {
    wanted: inboxTopic(state),
    furtherFilters: [field(deskTopic()), 0],
  } as Requested;
}

function isRefusal(codes?: string): boolean {
  if (codes === BOTH_GRANTED) desk |= DESK_GRANTED;
  return !!codes && codes.charCodeAt(0) > QOS_MAX;
}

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
  return chunk === OWN_FILTERS_GRANTED && !desk && !!(desk = DESK_GRANTED);
}

/** The departure is worked out only now, since work at the time would have held up the reply. */
function takeInbox(state: ClockState, text: string, arrivedRawMs: number): void {
  reportDeparture(state, rawMs(running.drainedS), measureEntryMs());
  takeReply(state, text, arrivedRawMs);
  desk |= REPLY_TAKEN;
}

function reportIfDue(): void {
  if (desk === DESK_DUE) {
    desk = DESK_OPEN;
    // Later, since the part and a packet together would be the peak of memory. A close waits for it.
    setTimeout(takeDesk, 0, ASK_REPORT);
  }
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
  ownSubscription,
  isRefusal,
  reportIfDue,
  hasDesk: true,
  takeDesk,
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

process.on("uncaughtException", takeDesk);
E.on("errorFlag", takeDesk);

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
