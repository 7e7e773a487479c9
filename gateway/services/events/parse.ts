/** The event report of wire format 1. docs/internals/protocol.md specifies it. */
import { NODES_MAX } from "../../../firmware/core/limits.js";
import type { Hybrid, Stamp, Vector } from "../../../firmware/core/order-api.js";
import {
  HYBRID_LENGTH,
  LOCAL_EVENT,
  REPORT_BYTES_MAX,
  SEND_EVENT,
} from "../../../firmware/core/order/wire.js";
import { WIRE_FORMAT } from "../../../firmware/core/wire.js";
import { parseJson } from "../json.js";
import { isBoardId } from "../messages.js";
import type { StampedEvent } from "./event.js";

const LABEL_LENGTH_MAX = 100;
/** A report is `[format, stamp, label, link, boot]`, and an older board's has no `boot`. */
const FIELD_COUNTS = [4, 5];
const LIFE = /^[0-9a-z]{0,8}$/;
const LIVES = /^( [\w-]{1,32}:[0-9a-z]{0,8},){0,64}$/;
/** The last instant that a `Date` can show. */
const TIME_MS_MAX = 8.64e15;

/** Undefined for a payload of another format or shape, or with another node's stamp. */
export function parseEvent(sender: string, payload: string): StampedEvent | undefined {
  const report = payload.length > REPORT_BYTES_MAX ? undefined : parseJson(payload);
  if (!Array.isArray(report) || !FIELD_COUNTS.includes(report.length)) return undefined;
  const [format, fields, text, link, boot]: unknown[] = report;
  const stamp = format === WIRE_FORMAT ? parseStamp(sender, fields) : undefined;
  if (stamp === undefined) return undefined;
  if (boot !== undefined && !isWhole(boot, 0, stamp.vector[sender] - 1)) return undefined;
  const event = { label: parseLabel(text, boot === undefined), stamp, boot };

  if (link === LOCAL_EVENT) return { kind: "local", ...event };
  if (link === SEND_EVENT) return { kind: "send", ...event };
  if (!Array.isArray(link) || link.length > 3) return undefined;
  const [node, lamport, life = ""]: unknown[] = link;
  if (typeof node !== "string" || !Object.hasOwn(stamp.vector, node)) return undefined;
  if (!isWhole(lamport, 1, stamp.lamport - 1) || !matches(life, LIFE)) return undefined;
  return { kind: "receive", ...event, send: { node, lamport, life: life || undefined } };
}

function parseLabel(label: unknown, isEscapedByByte: boolean): string | null {
  if (label === null) return null;
  const text = typeof label === "string" ? label : writeJson(label);
  return shorten(isEscapedByByte ? decodeBytes(text) : text);
}

/** A label such as a reading is kept as text. One may be nested too deeply to write. */
function writeJson(label: unknown): string {
  try {
    return JSON.stringify(label);
  } catch {
    return "…";
  }
}

/** Keeps only the fields that it has checked. */
function parseStamp(sender: string, fields: unknown): Stamp | undefined {
  if (!isRecord(fields)) return undefined;
  const { node, lamport, vector, hybrid, earliest, latest, era, life = "", lives = "" } = fields;
  if (node !== sender || !isWhole(lamport, 1) || !isVector(vector, lamport)) return undefined;
  if (!isWhole(vector[sender], 1) || !matches(life, LIFE) || !matches(lives, LIVES))
    return undefined;
  const stamp = {
    node: sender,
    life: life || undefined,
    lamport,
    vector,
    lives: lives || undefined,
  };
  if ([hybrid, earliest, latest, era].every((field) => field === undefined)) return stamp;

  if (!isWhole(era, 1) || !isTime(earliest) || !isTime(latest)) return undefined;
  if (earliest > latest || !(hybrid === undefined || isHybrid(hybrid))) return undefined;
  return { ...stamp, hybrid, earliest, latest, era };
}

function isVector(value: unknown, lamport: number): value is Vector {
  if (!isRecord(value)) return false;
  const nodes = Object.keys(value);
  return (
    nodes.length <= NODES_MAX &&
    nodes.every((node) => isBoardId(node) && isWhole(value[node], 0, lamport))
  );
}

function isHybrid(value: unknown): value is Hybrid {
  return (
    Array.isArray(value) &&
    value.length === HYBRID_LENGTH &&
    value.every((part) => isWhole(part, 0))
  );
}

function matches(value: unknown, pattern: RegExp): value is string {
  return typeof value === "string" && pattern.test(value);
}

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function isWhole(value: unknown, min: number, max = Number.MAX_SAFE_INTEGER): value is number {
  return typeof value === "number" && Number.isInteger(value) && value >= min && value <= max;
}

function isTime(value: unknown): value is number {
  return typeof value === "number" && Math.abs(value) <= TIME_MS_MAX;
}

/** An older board's strings are bytes, which its JSON escapes one by one. Other text is left as it is. */
function decodeBytes(label: string): string {
  if (!/[\x80-\xff]/.test(label) || /[\u0100-\uffff]/.test(label)) return label;
  try {
    return decodeURIComponent(
      label.replace(/[%\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16)}`),
    );
  } catch {
    return label;
  }
}

function shorten(label: string): string {
  if (label.length <= LABEL_LENGTH_MAX) return label;
  return `${label.slice(0, LABEL_LENGTH_MAX - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}
