/** Reads what a member sends. docs/internals/group-protocol.md specifies it. */
import {
  COMMAND,
  GROUP_FORMAT,
  LEASE_MS_MAX,
  LEASE_MS_MIN,
  LEAVE,
  NO_OPERATION,
  NOTE,
  type Operation,
  REQUEST,
  SEAT_CHANNEL,
} from "../../../firmware/core/group/wire.js";
import { NAME_PATTERN } from "../../../firmware/core/limits.js";
import { parseJson } from "../json.js";

const NAME = new RegExp(NAME_PATTERN);
const KINDS: unknown[] = [REQUEST, COMMAND, NOTE, LEAVE];
const MESSAGE_BYTES_MAX = 33_000;
const SEAT_FIELD_COUNT = 8;
const OPERATION_FIELD_COUNT = 5;

interface Sender {
  group: string;
  boot: number;
}

export interface MemberReport extends Sender {
  kind: "seat";
  beatMs: number;
  leaseMs: number;
  mark: number;
  stamp: number;
  lastSequence: number;
  wanted: number[];
  operation: Operation | undefined;
  echoMs: number;
}

/** Of another channel, whose own reader checks the fields. */
export interface ChannelReport extends Sender {
  kind: "channel";
  channel: number;
  fields: unknown[];
}

/** Of format 1. */
export interface OutdatedReport extends Sender {
  kind: "outdated";
  beatMs: number;
  leaseMs: number;
}

/** Undefined for a payload of another format or shape. */
export function parseMemberMessage(
  payload: string,
): MemberReport | ChannelReport | OutdatedReport | undefined {
  const list = payload.length <= MESSAGE_BYTES_MAX ? parseJson(payload) : undefined;
  if (!Array.isArray(list)) return undefined;
  const [format, group, boot, channel, ...fields] = list as unknown[];
  if (!isName(group) || !isCount(boot) || !isCount(channel)) return undefined;
  if (format === 1) {
    const leaseMs = Math.min(isCount(fields[0]) ? fields[0] : Infinity, LEASE_MS_MAX);
    return { kind: "outdated", group, boot, beatMs: channel, leaseMs };
  }
  if (format !== GROUP_FORMAT) return undefined;
  if (channel !== SEAT_CHANNEL) return { kind: "channel", group, boot, channel, fields };

  const [beatMs, leaseMs, mark, stamp, lastSequence, listed, echoMs, given] = fields;
  // Lua cannot tell an empty list from an empty record.
  const wanted = isEmptyRecord(listed) ? [] : listed;
  if (fields.length !== SEAT_FIELD_COUNT || typeof leaseMs !== "number") return undefined;
  if (leaseMs < LEASE_MS_MIN || leaseMs > LEASE_MS_MAX) return undefined;
  if (!isCount(beatMs) || !isCount(mark) || !isCount(stamp) || !isCount(echoMs)) return undefined;
  if (!isCount(lastSequence) || !Array.isArray(wanted) || !wanted.every(isCount)) return undefined;
  const operation = isOperation(given) ? given : undefined;
  if (!operation && given !== NO_OPERATION) return undefined;
  return {
    kind: "seat",
    group,
    boot,
    beatMs,
    leaseMs,
    mark,
    stamp,
    lastSequence,
    wanted,
    operation,
    echoMs,
  };
}

/** The payload is the app's, and a member would resend one that is dropped for ever. It is refused later. */
function isOperation(value: unknown): value is Operation {
  if (!Array.isArray(value) || value.length !== OPERATION_FIELD_COUNT) return false;
  const [sequence, kind, name, , timesSentBefore] = value as unknown[];
  return isCount(sequence) && KINDS.includes(kind) && isName(name) && isCount(timesSentBefore);
}

export function isName(value: unknown): value is string {
  return typeof value === "string" && NAME.test(value);
}

export function isCount(value: unknown): value is number {
  return Number.isSafeInteger(value) && (value as number) >= 0;
}

function isEmptyRecord(value: unknown): boolean {
  return typeof value === "object" && value !== null && Object.keys(value).length === 0;
}
