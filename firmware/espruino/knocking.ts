/**
 * An ESP32 runs nothing while `net.connect` waits for a silent host, or for a silent name server.
 * So once the host is known to answer, it is asked first, by address and without waiting.
 *
 * A gateway answers a UDP knock. Any other host may answer a ping, but only ESP-IDF 3 can send one:
 * on 4, Espruino gives the address in the wrong form. `getHostByName` is broken on both.
 * A connection that no answer led to is blind, and may block.
 */
import type { Timer } from "../core/port.js";
import { KNOCK } from "../core/wire.js";
import { warn } from "./library.js";
import { setTimer } from "./scheduling.js";
import { load, save } from "./storage.js";

/** Together they last as long as the connection waits. */
const KNOCK_GAP_MS = 2000;
const KNOCKS = 10;
/** A host that fell silent may be back behind a firewall, and a name may have a new address. */
const TRUST_ADDRESS_MS = 3_600_000;
const TRUST_NAME_MS = 900_000;
/** A host that is there accepts or refuses sooner than this. */
const BLOCKED_MS = 2000;
/** The app gets this many times as long as a connection took, before another may block. */
const REST_RATIO = 4;
/** Half a minute of waiting and this leave time to sync within the minute that `progress` promises. */
const REST_MS_MAX = (KNOCKS - 1) * KNOCK_GAP_MS;
const PINGING_IDF = 3;
/** The broker that has answered, and its address, for a boot during its silence. */
const TRUST_FILE = "driftlock.knock";
const TRUST_FORMAT = 1;

const timer: Timer = {};
let rawMs: () => number;
let done: Reached;
let host: string;
let brokerPort: number;
let address: string | undefined;
let socket: DatagramSocket | undefined;
let knocksLeft: number;
let isWaiting: boolean;
let isGateway: boolean;
let isTrusted: boolean | undefined;
let restUntilMs = 0;
/** Undefined after an answer, since the silence counts from the next attempt. */
let blindFromMs: number | undefined = 0;

export function hasAddress(): boolean {
  return require("Wifi").getIP().ip !== "0.0.0.0";
}

function trustEndMs(): number {
  return rawMs() + (address === host ? TRUST_ADDRESS_MS : TRUST_NAME_MS);
}

function trustHeading(): string {
  return `${TRUST_FORMAT},${host}:${brokerPort},`;
}

function recallTrust(): void {
  const saved = load(TRUST_FILE) || "";
  isTrusted = saved.startsWith(trustHeading());
  if (isTrusted) address = saved.substr(trustHeading().length);
}

export function stopKnocking(): void {
  setTimer(timer);
  if (socket) socket.close();
  socket = undefined;
  isWaiting = false;
}

function knock(): void {
  if (isWaiting && rawMs() >= (blindFromMs as number)) {
    stopKnocking();
    return connect(host);
  }
  // Just after a connection, the name server is there too.
  const target = isWaiting ? address : host;
  // A ping's reports come from another thread, so a gateway gets its turn first.
  const mayPing = !isGateway && address === host && (isWaiting || knocksLeft < KNOCKS);
  if (!knocksLeft && !isTrusted) require("Storage").erase(TRUST_FILE);
  // A datagram with no route leaves Espruino's queue out of step.
  if (!knocksLeft-- || !hasAddress()) return stopKnocking();
  setTimer(timer, knock, KNOCK_GAP_MS);
  if (!target) return;
  if (!socket) {
    socket = require("dgram").createSocket("udp4");
    socket.on("message", takeKnockAnswer);
  }
  socket.send(KNOCK, brokerPort, target);
  if (mayPing && parseInt(ESP32.getState().sdkVersion.replace("v", "")) === PINGING_IDF) {
    require("Wifi").ping(target, takePingReport);
  }
}

/** It runs as soon as the board is free again. */
function takeConnectEnd(startedMs: number, isOpen: boolean | undefined): void {
  const tookMs = rawMs() - startedMs;
  const hasBlocked = tookMs > BLOCKED_MS;
  restUntilMs = rawMs() + Math.min(REST_RATIO * tookMs, REST_MS_MAX);
  if (hasBlocked && !isTrusted) {
    warn(`the app stood still for ${Math.round(tookMs / 1000)} s, connecting to ${host}`);
  }
  if (blindFromMs === undefined) return;
  // A host that is there, and did not answer, has to earn its trust again.
  isTrusted = isTrusted && hasBlocked;
  isGateway = isGateway && hasBlocked;
  blindFromMs = isTrusted ? trustEndMs() : restUntilMs;
  if (isOpen && !hasBlocked) knock();
}

function connect(target: string): void {
  const startedMs = rawMs();
  const isOpen = done(undefined, `mqtt://${target}:${brokerPort}`);
  setTimer(timer, () => takeConnectEnd(startedMs, isOpen), 0);
}

function takeAnswer(): void {
  const wasWaiting = isWaiting;
  stopKnocking();
  isTrusted = true;
  blindFromMs = undefined;
  try {
    // Espruino does not write a file again with the same text.
    save(TRUST_FILE, trustHeading() + address);
  } catch {
    // With Storage full, the trust lasts for this boot.
  }
  if (wasWaiting) connect(address as string);
}

function takeKnockAnswer(_text: string, sender: { address: string; port: number }): void {
  if (sender.port !== brokerPort || !socket) return;
  if (address !== host) address = sender.address;
  isGateway = true;
  takeAnswer();
}

/** A host may answer pings and drop connections, so a ping does not cut a rest short. */
function takePingReport(report: PingReport): void {
  if (socket && report.totalCount > report.timeoutCount && rawMs() >= restUntilMs) takeAnswer();
}

export function approach(broker: string, readRawMs: () => number, fn: Reached): void {
  const parts = (broker.split("//").pop() as string).split(":");
  rawMs = readRawMs;
  done = fn;
  host = parts[0];
  brokerPort = parseInt(parts[1]);
  if (!/[^\d.]/.test(host)) address = host;
  if (isTrusted === undefined) recallTrust();
  if (blindFromMs === undefined) blindFromMs = trustEndMs();
  knocksLeft = KNOCKS;
  isWaiting = true;
  knock();
}
