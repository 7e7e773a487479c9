/** The `OutboxPort`, on Storage, whose files can be filled in after they are made. */
import {
  CAPACITY_SHARE,
  DELIVERED,
  OUTBOX_FORMAT,
  PACKET_HEAD_BYTES,
  RESERVED_SHARE,
  SEGMENT_BYTES,
  SEGMENT_PREFIX,
  TOPIC_END,
} from "../core/outbox/format.js";
import type { OutboxPort } from "../core/outbox/port.js";
import { field, OUTBOX_ID, PUBLISH, QOS_1 } from "./mqtt-packets.js";
import type { Send } from "./parts.js";

/** The build makes variables of its fields. */
export const running = {} as { send: Send; packetBytesMax: number; hangUps?: number };

const ERASED_BYTE = 255;
/** With a full outbox on top of this much trash, an ESP8266 still has no need to compact. */
const TRASH_SHARE_MAX = 1 / 6;

/** @build copied */
function nameOf(segment: number): string {
  return `${SEGMENT_PREFIX}${OUTBOX_FORMAT}.${segment}`;
}

/** @build copied */
function list(): number[] {
  // A header that a power cut has torn may leave a name that is listed, but cannot be opened.
  return require("Storage")
    .list(/^driftlock\.out\d+\.\d+$/)
    .filter((name) => require("Storage").read(name, 0, 1))
    .map((name) => {
      const segment = +name.split(".")[2];
      if (name !== nameOf(segment)) throw `driftlock: ${name} has a newer format`;
      return segment;
    });
}

function hasRoom(count: number, sizeBytes: number): boolean {
  const stats = require("Storage").getStats();
  return (
    count * SEGMENT_BYTES + sizeBytes <= stats.totalBytes * CAPACITY_SHARE &&
    stats.fileBytes + sizeBytes <= stats.totalBytes * (1 - RESERVED_SHARE)
  );
}

/** @build copied */
function read(segment: number, at: number, length: number): string {
  return require("Storage").read(nameOf(segment), at, length) || "";
}

/** @build copied */
function write(segment: number, at: number, bytes: string, sizeBytes?: number): boolean {
  try {
    return require("Storage").write(nameOf(segment), bytes, at, sizeBytes);
  } catch {
    return false;
  }
}

function mark(segment: number, at: number): void {
  write(segment, at, DELIVERED);
}

/** Even a mark that is half written was begun after the acknowledgement. */
function isMarked(segment: number, at: number): boolean {
  return read(segment, at, 1).charCodeAt(0) < ERASED_BYTE;
}

function erase(segment: number): void {
  require("Storage").erase(nameOf(segment));
}

/** A power cut during a compaction can lose any file, so it is best done before a write forces it. */
function tidy(): void {
  const stats = require("Storage").getStats();
  if (stats.trashBytes > stats.totalBytes * TRASH_SHARE_MAX) require("Storage").compact();
}

function pack(topic: unknown, data: unknown): string {
  if (typeof topic !== "string" || !topic || /[#+]/.test(topic) || topic.indexOf("\0") >= 0) {
    throw `driftlock: bad topic ${topic}`;
  }
  if (typeof data === "boolean" || (typeof data === "number" && isFinite(data))) data = `${data}`;
  else if (typeof data !== "string") {
    const view = data as ArrayBufferView;
    if (!(view && view.byteLength >= 0)) throw "driftlock: bad data";
    // A buffer stands for itself. To a view, a length of 0 means all.
    data = view.byteLength
      ? new Uint8Array(view.buffer || view, view.byteOffset, view.byteLength)
      : "";
  }
  const message = E.toString(topic, TOPIC_END, data as Bytes);
  if (message.length + PACKET_HEAD_BYTES > running.packetBytesMax) {
    throw `driftlock: a message of ${message.length} bytes is too large`;
  }
  return message;
}

/** Offline it goes nowhere, and is read again for the next connection. So it waits in flash alone. */
function publish(message: string): boolean {
  const end = message.indexOf(TOPIC_END);
  running.send(PUBLISH + QOS_1, [
    field(message.substr(0, end)),
    OUTBOX_ID,
    message.substr(end + 1),
  ]);
  return true;
}

/** @build copied */
function hash(bytes: string): number {
  return E.CRC32(bytes);
}

/** @build copied */
function toNumber(digits: string): number {
  return parseInt(digits, 10) || 0;
}

function later(fn: () => void, delayMs: number): unknown {
  return setTimeout(fn, delayMs);
}

/** @build copied */
function warn(text: string): void {
  return console.log(`driftlock: ${text}`);
}

export const port: OutboxPort = {
  list,
  hasRoom,
  read,
  write,
  mark,
  isMarked,
  erase,
  tidy,
  pack,
  publish,
  hash,
  toNumber,
  later,
  warn,
};
