/**
 * SNTP's packets, by RFC 4330.
 *
 * The reference is the gateway's own clock, with or without a time server behind it, and the reply
 * says so as NTP servers do: stratum 10 and the local clock's id. It never says "unsynchronised",
 * since Tasmota refuses that leap indicator and lwIP that stratum, and an offline bench has no other
 * source.
 */
import type { UtcOffset } from "../host/utc.js";

export interface Answer {
  receivedMs: number;
  sentMs: number;
  utc: UtcOffset | null;
  /** The second that today gains or loses at midnight, UTC. */
  leapSecond?: 1 | -1;
}

/** Exactly: lwIP refuses a longer reply, and no reply is longer than its request. */
const PACKET_BYTES = 48;
const AT = {
  flags: 0,
  stratum: 1,
  poll: 2,
  precision: 3,
  rootDispersion: 8,
  referenceId: 12,
  reference: 16,
  originate: 24,
  receive: 32,
  transmit: 40,
};
const MODE_MASK = 0b111;
const VERSION_MASK = 0b111_000;
const VERSION_SHIFT = 3;
const LEAP_SHIFT = 6;
const VERSION_MAX = 4;
const CLIENT_MODE = 3;
const SERVER_MODE = 4;
const LEAP_INDICATORS = { 0: 0, 1: 1, [-1]: 2 };
const LOCAL_STRATUM = 10;
const LOCAL_CLOCK_ID = [127, 127, 1, 1];
/** About a microsecond, as a power of two. */
const PRECISION = -20;
/** No bound on UTC, but wide enough that any real server wins, and within ntpd's limit of 1.5 s. */
const UNKNOWN_DISPERSION_MS = 1000;
const DISPERSION_MS_MAX = 16_000;
const SECONDS_FROM_1900_TO_1970 = 2_208_988_800;

export function isClientRequest(bytes: Buffer): boolean {
  if (bytes.length < PACKET_BYTES) return false;
  const version = (bytes[AT.flags] & VERSION_MASK) >> VERSION_SHIFT;
  return (bytes[AT.flags] & MODE_MASK) === CLIENT_MODE && version >= 1 && version <= VERSION_MAX;
}

export function replyTo(request: Buffer, { receivedMs, sentMs, utc, leapSecond }: Answer): Buffer {
  const reply = Buffer.alloc(PACKET_BYTES);
  const leap = LEAP_INDICATORS[leapSecond ?? 0] << LEAP_SHIFT;
  reply[AT.flags] = leap | (request[AT.flags] & VERSION_MASK) | SERVER_MODE;
  reply[AT.stratum] = LOCAL_STRATUM;
  reply[AT.poll] = request[AT.poll];
  reply.writeInt8(PRECISION, AT.precision);
  const dispersionMs = utc === null ? UNKNOWN_DISPERSION_MS : Math.abs(utc.offsetMs) + utc.errorMs;
  const dispersionSeconds = Math.min(dispersionMs, DISPERSION_MS_MAX) / 1000;
  reply.writeUInt32BE(Math.ceil(dispersionSeconds * 2 ** 16), AT.rootDispersion);
  reply.set(LOCAL_CLOCK_ID, AT.referenceId);
  writeTime(reply, AT.reference, receivedMs);
  request.copy(reply, AT.originate, AT.transmit, PACKET_BYTES);
  writeTime(reply, AT.receive, receivedMs);
  writeTime(reply, AT.transmit, sentMs);
  return reply;
}

/** The seconds wrap in 2036, as the format intends. */
function writeTime(packet: Buffer, at: number, timeMs: number): void {
  const seconds = Math.floor(timeMs / 1000);
  packet.writeUInt32BE((seconds + SECONDS_FROM_1900_TO_1970) >>> 0, at);
  packet.writeUInt32BE((((timeMs - seconds * 1000) / 1000) * 2 ** 32) >>> 0, at + 4);
}
