/** The event report of wire format 1. docs/protocol.md specifies it. */
import { NODES_MAX } from "../../../firmware/core/limits.js";
import type { Hybrid, Stamp, Vector } from "../../../firmware/core/order-api.js";
import {
  HYBRID_LENGTH,
  LOCAL_EVENT,
  REPORT_FIELD_COUNT,
  SEND_EVENT,
} from "../../../firmware/core/order/wire.js";
import { WIRE_FORMAT } from "../../../firmware/core/wire.js";
import { parseJson } from "../json.js";
import { isBoardId } from "../messages.js";
import type { StampedEvent } from "./event.js";

export const REPORT_BYTES_MAX = 8 * 1024;
const LABEL_LENGTH_MAX = 100;
/** The last instant that a `Date` can show. */
const TIME_MS_MAX = 8.64e15;

/** Undefined for a payload of another format or shape, or with another node's stamp. */
export function parseEvent(sender: string, payload: string): StampedEvent | undefined {
  const report = payload.length > REPORT_BYTES_MAX ? undefined : parseJson(payload);
  if (!Array.isArray(report) || report.length !== REPORT_FIELD_COUNT) return undefined;
  const [format, fields, text, link]: unknown[] = report;
  if (format !== WIRE_FORMAT) return undefined;
  const stamp = parseStamp(sender, fields);
  if (stamp === undefined || (text !== null && typeof text !== "string")) return undefined;
  const label = text === null ? null : shorten(decodeBytes(text));

  if (link === LOCAL_EVENT) return { kind: "local", label, stamp };
  if (link === SEND_EVENT) return { kind: "send", label, stamp };
  if (!Array.isArray(link) || link.length !== 2) return undefined;
  const [node, lamport]: unknown[] = link;
  if (typeof node !== "string" || !Object.hasOwn(stamp.vector, node)) return undefined;
  if (!isWhole(lamport, 1, stamp.lamport - 1)) return undefined;
  return { kind: "receive", label, stamp, send: { node, lamport } };
}

/** Keeps only the fields that it has checked. */
function parseStamp(sender: string, fields: unknown): Stamp | undefined {
  if (!isRecord(fields)) return undefined;
  const { node, lamport, vector, hybrid, earliest, latest, era } = fields;
  if (node !== sender || !isWhole(lamport, 1) || !isVector(vector, lamport)) return undefined;
  if (!isWhole(vector[sender], 1)) return undefined;
  const stamp = { node: sender, lamport, vector };
  if ([hybrid, earliest, latest, era].every((field) => field === undefined)) return stamp;

  if (!isWhole(era, 1) || !isTime(earliest) || !isTime(latest)) return undefined;
  if (earliest > latest || !(hybrid === undefined || isHybrid(hybrid))) return undefined;
  return { node: sender, lamport, vector, hybrid, earliest, latest, era };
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

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function isWhole(value: unknown, min: number, max = Number.MAX_SAFE_INTEGER): value is number {
  return typeof value === "number" && Number.isInteger(value) && value >= min && value <= max;
}

function isTime(value: unknown): value is number {
  return typeof value === "number" && Math.abs(value) <= TIME_MS_MAX;
}

/** A board's strings are bytes, which its JSON escapes one by one. Other text is left as it is. */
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

/** Joined afresh, since a slice would keep the whole label in memory. */
function shorten(label: string): string {
  if (label.length <= LABEL_LENGTH_MAX) return label;
  return [label.slice(0, LABEL_LENGTH_MAX - 1).replace(/[\ud800-\udbff]$/, ""), "…"].join("");
}
