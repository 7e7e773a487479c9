/** The gateway's side of wire format 1. docs/internals/protocol.md specifies it. */
import type { Status } from "../../firmware/core/api.js";
import { BOARD_ID_PATTERN } from "../../firmware/core/limits.js";
import {
  NO_ERA,
  READING_AFTER_US,
  READING_BEFORE_US,
  READING_ERA,
  READING_NOW_US,
  REQUEST_ANSWERED,
  REQUEST_BOOT,
  REQUEST_DRIFT_PPB,
  REQUEST_DROPPED,
  REQUEST_READING_AT_RECEIPT,
  REQUEST_READING_AT_SEND,
  REQUEST_ROUND_TRIP_US,
  REQUEST_SEQUENCE,
  WIRE_FORMAT,
} from "../../firmware/core/wire.js";
import { digitsOf } from "./digits.js";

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

const BOARD_ID = new RegExp(BOARD_ID_PATTERN);
const BOOT_MAX = 2 ** 31;

const POSITIVE = "[1-9]\\d{0,15}";
const COUNT = `(?:0|${POSITIVE})`;
const SIGNED = `(?:0|-?${POSITIVE})`;
const STATUS = "(unsynced|synced|holdover|fault)";
const READING = `${COUNT},${COUNT},${COUNT},${COUNT}`;
const REQUEST = new RegExp(
  `^${WIRE_FORMAT},${POSITIVE},${POSITIVE},${STATUS},${SIGNED},${COUNT},${READING},${COUNT},${COUNT},${READING}$`,
);
const LEAVE = new RegExp(`^${WIRE_FORMAT},(${POSITIVE})(?:,(${COUNT}))?$`);
const [COMMA, MINUS, ZERO, NINE] = Array.from(",-09", (character) => character.charCodeAt(0));

export function isBoardId(text: string): boolean {
  return BOARD_ID.test(text);
}

/** Undefined for a payload of another format or shape. */
export function parseRequest(payload: string): SyncRequest | undefined {
  const status = REQUEST.exec(payload)?.[1] as Status | undefined;
  if (status === undefined) return undefined;
  const numbers = integersIn(payload);
  if (numbers[REQUEST_BOOT] > BOOT_MAX || !numbers.every(Number.isSafeInteger)) return undefined;
  return {
    boot: numbers[REQUEST_BOOT],
    sequence: numbers[REQUEST_SEQUENCE],
    status,
    driftPpb: numbers[REQUEST_DRIFT_PPB],
    droppedReplies: numbers[REQUEST_DROPPED],
    atSend: readingAt(numbers, REQUEST_READING_AT_SEND),
    answeredSequence: numbers[REQUEST_ANSWERED],
    roundTripUs: numbers[REQUEST_ROUND_TRIP_US],
    atReceipt: readingAt(numbers, REQUEST_READING_AT_RECEIPT),
  };
}

/** The fields of a well-formed list, with 0 for a word. `split` and `Number` take twice as long. */
function integersIn(list: string): number[] {
  const integers: number[] = [];
  let size = 0;
  let sign = 1;
  for (let index = 0; index <= list.length; index++) {
    const code = index < list.length ? list.charCodeAt(index) : COMMA;
    if (code >= ZERO && code <= NINE) size = size * 10 + (code - ZERO);
    else if (code === MINUS) sign = -1;
    else if (code === COMMA) {
      integers.push(sign * size);
      size = 0;
      sign = 1;
    }
  }
  return integers;
}

function readingAt(numbers: number[], start: number): Reading | undefined {
  const era = numbers[start + READING_ERA];
  if (era === NO_ERA) return undefined;
  const nowUs = numbers[start + READING_NOW_US];
  return {
    era,
    nowUs,
    earliestUs: nowUs - numbers[start + READING_BEFORE_US],
    latestUs: nowUs + numbers[start + READING_AFTER_US],
  };
}

/** Undefined for a payload of another format or shape. */
export function parseLeave(payload: string): Leave | undefined {
  const fields = LEAVE.exec(payload);
  if (fields === null) return undefined;
  const [, bootText, sleepText] = fields;
  const boot = Number(bootText);
  const sleepMs = sleepText === undefined ? undefined : Number(sleepText);
  if (boot > BOOT_MAX || (sleepMs ?? 0) > Number.MAX_SAFE_INTEGER) return undefined;
  return { boot, sleepMs };
}

export function formatReply(
  request: SyncRequest,
  era: number,
  receivedUs: number,
  sentUs: number,
): string {
  return `${WIRE_FORMAT},${era},${digitsOf(receivedUs)},${digitsOf(sentUs)},${request.boot},${request.sequence}`;
}
