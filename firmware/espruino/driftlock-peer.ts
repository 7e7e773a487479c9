/** The module `driftlock-peer`: Lamport's physical clock, on any broker and with no gateway. */
import type { Cancel, Clock } from "../core/api.js";
import type { ClockLink } from "../core/clock.js";
import {
  createPeer,
  type PeerState,
  peerMethods,
  reportPeerConnected,
  reportPeerDisconnected,
  startPeer,
} from "../core/peer/clock.js";
import { takeMessage } from "../core/peer/messages.js";
import type { PeerPort } from "../core/peer/port.js";
import type { PeerSettings } from "../core/peer-api.js";
import { HELLO_TOPIC, NO_BOOT } from "../core/wire.js";
import { warn } from "./library.js";
import { close, publish, startConnection, subscribe, usePart } from "./mqtt-client.js";
import { REFUSED, writeWhole } from "./mqtt-packets.js";
import { senderOf } from "./peer-sender.js";
import type { Requested } from "./parts.js";
import { decode, encode } from "./port.js";
import { rawMs, setTimeSafely } from "./raw-clock.js";
import { running } from "./running.js";
import { callApp, setTimer } from "./scheduling.js";
import { load, save } from "./storage.js";

const JOINING_PART = "joining";

const port: PeerPort = {
  bootId: NO_BOOT,
  senderOf,
  warn,
  encode,
  decode,
  rawMs,
  setTimer,
  callApp,
  publish,
  subscribe,
  close,
  load,
  save,
};
const state = createPeer(port);
const clock = peerMethods(state) as ClockLink;

function setAlarm(ms: number, fn: unknown, options?: object, repeats?: boolean): Cancel {
  return require("driftlock-alarms").setAlarm(clock, setTimer, callApp, ms, fn, options, repeats);
}

clock.at = setAlarm;
clock.every = (periodMs, fn, options?: object) => setAlarm(periodMs, fn, options, true);

function join(state: PeerState, done: Reached): void {
  usePart(JOINING_PART).joinNetwork(running.overrides, rawMs, done);
}

function logIn(state: PeerState): Bytes[] {
  return usePart(JOINING_PART).loginFields(
    running.overrides,
    state.id,
    state.prefix,
    state.port.bootId,
  );
}

function inboxTopic(state: PeerState): string {
  return state.prefix + HELLO_TOPIC + state.id;
}

function ownSubscription(state: PeerState): Requested {
  return { wanted: inboxTopic(state) } as Requested;
}

function isRefusal(codes?: string): boolean {
  return codes === REFUSED;
}

function hasConnected(state: PeerState): boolean {
  return state.hasTime;
}

function takeArrival(state: PeerState, arrivedRawMs: number): void {
  state.arrivedRawMs = arrivedRawMs;
}

function isSkipped(): boolean {
  return false;
}

function takeDesk(): void {}

/** Time that the raw clock missed leaves this board behind, and the next stamp mends that. */
// eslint-disable-next-line @typescript-eslint/no-unused-vars -- The build checks the name.
function ignore(state: PeerState): void {}

running.state = state;
running.port = {
  joinNetwork: join,
  loginFields: logIn,
  writePacket: writeWhole,
  inboxTopic,
  ownSubscription,
  isRefusal,
  reportIfDue: takeDesk,
  hasDesk: false,
  takeDesk,
  hasConnected,
  takeArrival,
  isSkipped,
  takeInbox: takeMessage,
  takeSent: ignore,
  takeConnected: reportPeerConnected,
  takeDisconnected: reportPeerDisconnected,
  takeLostTime: ignore,
  takeBrokenClock: ignore,
};

exports.connect = (overrides?: Partial<PeerSettings>): Clock => {
  if (!clock.id) {
    running.overrides = overrides;
    const settings = usePart(JOINING_PART).serve(overrides) as PeerSettings;
    startPeer(state, settings);
    clock.usePart = usePart;
    running.packetBytesMax = settings.packetBytesMax;
    clock.id = state.id;
    clock.prefix = state.prefix;
    clock.config = settings.config;
    global.setTime = setTimeSafely;
    if (global.driftlockDate) global.driftlockDate(clock);
    startConnection();
  }
  return clock;
};
