/** The gateway's side of wire format 1. docs/protocol.md specifies it. */
import type { Status } from "../../firmware/core/api.js";
import { WIRE_FORMAT } from "../../firmware/core/wire.js";

/** What a board's clock said at one instant. */
export interface Reading {
  era: number;
  nowUs: number;
  earliestUs: number;
  latestUs: number;
}

export interface SyncRequest {
  boot: number;
  sequence: number;
  status: Status;
  driftPpb: number;
  droppedReplies: number;
  /** Undefined when the board had no bounds. */
  atSend: Reading | undefined;
  /** The last request whose reply the board took, or 0. The next two fields are about it. */
  answeredSequence: number;
  roundTripUs: number;
  atReceipt: Reading | undefined;
}

export interface Leave {
  boot: number;
  /** Undefined in a will, and 0 when the board does not say when it will be back. */
  sleepMs: number | undefined;
}

export const BOARD_ID_RULE = "1 to 32 of A-Z a-z 0-9 _ -, but not constructor or __proto__";

/** Espruino hides those two keys of an object, and ids are the keys of a vector. */
const BOARD_ID = /^(?!(?:constructor|__proto__)$)[\w-]{1,32}$/;
const BOOT_MAX = 2 ** 31;

const POSITIVE = "([1-9]\\d{0,15})";
const COUNT = "(0|[1-9]\\d{0,15})";
const SIGNED = "(0|-?[1-9]\\d{0,15})";
const STATUS = "(unsynced|synced|holdover|fault)";
const READING = `${COUNT},${COUNT},${COUNT},${COUNT}`;
const REQUEST = new RegExp(
  `^${WIRE_FORMAT},${POSITIVE},${POSITIVE},${STATUS},${SIGNED},${COUNT},${READING},${COUNT},${COUNT},${READING}$`,
);
const LEAVE = new RegExp(`^${WIRE_FORMAT},${POSITIVE}(?:,${COUNT})?$`);

export function isBoardId(text: string): boolean {
  return BOARD_ID.test(text);
}

/** Undefined for a payload of another format or shape. */
export function parseRequest(payload: string): SyncRequest | undefined {
  const fields = REQUEST.exec(payload);
  if (fields === null) return undefined;
  const numbers = fields.slice(1).map(Number);
  // The status becomes NaN, which passes.
  if (numbers.some((value) => Math.abs(value) > Number.MAX_SAFE_INTEGER)) return undefined;
  if (numbers[0] > BOOT_MAX) return undefined;
  return {
    boot: numbers[0],
    sequence: numbers[1],
    status: fields[3] as Status,
    driftPpb: numbers[3],
    droppedReplies: numbers[4],
    atSend: readingAt(numbers, 5),
    answeredSequence: numbers[9],
    roundTripUs: numbers[10],
    atReceipt: readingAt(numbers, 11),
  };
}

function readingAt(numbers: number[], start: number): Reading | undefined {
  if (numbers[start] === 0) return undefined;
  return {
    era: numbers[start],
    nowUs: numbers[start + 1],
    earliestUs: numbers[start + 1] - numbers[start + 2],
    latestUs: numbers[start + 1] + numbers[start + 3],
  };
}

/** Undefined for a payload of another format or shape. */
export function parseLeave(payload: string): Leave | undefined {
  const fields = LEAVE.exec(payload);
  if (fields === null) return undefined;
  const boot = Number(fields[1]);
  const sleepMs = fields[2] === undefined ? undefined : Number(fields[2]);
  if (boot > BOOT_MAX || (sleepMs ?? 0) > Number.MAX_SAFE_INTEGER) return undefined;
  return { boot, sleepMs };
}

export function formatReply(
  request: SyncRequest,
  era: number,
  receivedUs: number,
  sentUs: number,
): string {
  return `${WIRE_FORMAT},${era},${receivedUs},${sentUs},${request.boot},${request.sequence}`;
}
