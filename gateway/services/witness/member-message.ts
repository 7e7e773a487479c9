/** Reads what a member sends. docs/group-protocol.md specifies it. */
import {
  COMMAND,
  COMMAND_BYTES_MAX,
  LEASE_MS_MAX,
  LEASE_MS_MIN,
  LEAVE,
  MEMBER_FIELD_COUNT,
  NO_OPERATION,
  NOTE,
  type Operation,
  RELEASE,
  REPLAY,
  REQUEST,
  SNAPSHOT,
  STATE_BYTES_MAX,
} from "../../../firmware/core/group/wire.js";
import { NAME_PATTERN } from "../../../firmware/core/limits.js";
import { FORMAT_FIELD, WIRE_FORMAT } from "../../../firmware/core/wire.js";
import { parseJson } from "../json.js";

const NAME = new RegExp(NAME_PATTERN);

export interface MemberReport {
  group: string;
  boot: number;
  beatMs: number;
  leaseMs: number;
  stream: number;
  cursor: number;
  stamp: number;
  operation: Operation | undefined;
}

/** A snapshot in which every character has to be escaped, and the rest of its message. */
const MESSAGE_BYTES_MAX = 2 * STATE_BYTES_MAX + 1000;

/** Undefined for a payload of another format or shape. */
export function parseMemberMessage(payload: string): MemberReport | undefined {
  const fields = payload.length <= MESSAGE_BYTES_MAX ? parseList(payload) : undefined;
  if (fields?.length !== MEMBER_FIELD_COUNT || fields[FORMAT_FIELD] !== WIRE_FORMAT)
    return undefined;
  const [, group, boot, beatMs, leaseMs, stream, cursor, stamp, operation] = fields;
  if (!isName(group) || !isCount(boot) || !isCount(beatMs) || !isCount(stamp)) return undefined;
  if (!isCount(stream) || !isCount(cursor) || typeof leaseMs !== "number") return undefined;
  if (leaseMs < LEASE_MS_MIN || leaseMs > LEASE_MS_MAX) return undefined;
  const report = { group, boot, beatMs, leaseMs, stream, cursor, stamp };
  if (operation === NO_OPERATION) return { ...report, operation: undefined };
  const checked = checkOperation(operation);
  return checked && { ...report, operation: checked };
}

/**
 * An operation's text is the app's, and a member would resend one that is dropped for ever. So bad
 * text becomes empty text: such a command fails on every replica, and the rest are not logged.
 */
function checkOperation(value: unknown): Operation | undefined {
  if (!Array.isArray(value) || value.length !== 4) return undefined;
  const [sequence, kind, name, payload] = value;
  if (!isCount(sequence) || !isName(name)) return undefined;
  switch (kind) {
    case REQUEST:
      return [sequence, kind, name, sequence];
    case RELEASE:
    case REPLAY:
    case LEAVE:
      return isCount(payload) ? [sequence, kind, name, payload] : undefined;
    case COMMAND:
    case NOTE: {
      const isSound = isValueText(payload) && JSON.stringify(payload).length <= COMMAND_BYTES_MAX;
      return [sequence, kind, name, isSound ? payload : ""];
    }
    case SNAPSHOT: {
      const [upTo, text] = Array.isArray(payload) ? payload : [];
      const isSound = isCount(upTo) && isValueText(text) && text.length <= STATE_BYTES_MAX;
      return [sequence, kind, name, isSound ? [upTo, text] : ""];
    }
    default:
      return undefined;
  }
}

function isValueText(value: unknown): value is string {
  return typeof value === "string" && /^[ -\x7f]*$/.test(value) && parseList(value) !== undefined;
}

function parseList(text: string): unknown[] | undefined {
  const value = parseJson(text);
  return Array.isArray(value) ? value : undefined;
}

function isName(value: unknown): value is string {
  return typeof value === "string" && NAME.test(value);
}

function isCount(value: unknown): value is number {
  return Number.isSafeInteger(value) && (value as number) >= 0;
}
