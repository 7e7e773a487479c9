/** Adds records at the queue's tail and takes them from its head. format.ts has the layout. */
import {
  CHECK_BASE,
  CHECK_DIGITS,
  CHECK_RANGE,
  FRAME_BYTES,
  LENGTH_BASE,
  LENGTH_DIGITS,
  SEGMENT_BYTES,
} from "./format.js";
import type { OutboxPort } from "./port.js";

export interface Segments {
  port: OutboxPort;
  segmentCount: number;
  /** The oldest segment, and where its first undelivered record begins. */
  head: number;
  headAt: number;
  /** The newest segment, and where the next record goes. 0 asks for a new segment. */
  tail: number;
  tailAt: number;
  /** All messages ever stored, which is the next segment's number. */
  storedCount: number;
  /** Where the record that was last read ends. */
  endAt: number;
}

/** @build copied */
function checkOf(state: Segments, message: string): string {
  return `${CHECK_BASE + (state.port.hash(message) % CHECK_RANGE)}`;
}

/**
 * The record's message, "" if it is torn, and nothing at the segment's end.
 * @build copied
 */
function readRecord(state: Segments, segment: number, at: number): string | undefined {
  const length = state.port.toNumber(state.port.read(segment, at, LENGTH_DIGITS)) - LENGTH_BASE;
  if (length <= 0) return undefined;
  state.endAt = at + length + FRAME_BYTES;
  const message = state.port.read(segment, at + LENGTH_DIGITS, length);
  const check = state.port.read(segment, at + LENGTH_DIGITS + length, CHECK_DIGITS);
  return check === checkOf(state, message) ? message : "";
}

/** Finds both ends of what earlier boots have left, and returns how many messages lie between. */
export function recover(state: Segments): number {
  for (const segment of state.port.list()) {
    state.head = state.segmentCount === 0 ? segment : Math.min(state.head, segment);
    state.tail = Math.max(state.tail, segment);
    state.segmentCount++;
  }
  let deliveredCount = state.head;
  for (const segment of state.head === state.tail ? [state.tail] : [state.head, state.tail]) {
    state.storedCount = segment;
    state.endAt = 0;
    for (;;) {
      const message = readRecord(state, segment, state.endAt);
      if (message === undefined) break;
      if (message !== "") {
        const index = state.storedCount - segment;
        state.storedCount++;
        if (segment === state.head && state.port.isMarked(segment, state.endAt - 1, index)) {
          deliveredCount = state.storedCount;
          state.headAt = state.endAt;
        }
      }
    }
  }
  state.tailAt = state.endAt;
  return state.storedCount - deliveredCount;
}

/** False when there is no room. */
export function append(state: Segments, message: string): boolean {
  const record = `${LENGTH_BASE + message.length}${message}${checkOf(state, message)}`;
  // The tail also takes no more if a power cut has left less than a length in it.
  if (
    !(
      state.tailAt > 0 &&
      state.tailAt + record.length < SEGMENT_BYTES &&
      state.port.write(state.tail, state.tailAt, record)
    )
  ) {
    state.tailAt = 0;
    const sizeBytes = Math.max(record.length + 1, SEGMENT_BYTES);
    if (
      !(
        state.port.hasRoom(state.segmentCount, sizeBytes) &&
        state.port.write(state.storedCount, 0, record, sizeBytes)
      )
    ) {
      return false;
    }
    // A tail with no whole record has the same number, and has just been replaced.
    if (state.tail < state.storedCount || state.segmentCount === 0) state.segmentCount++;
    else if (state.head === state.tail) state.headAt = 0;
    state.tail = state.storedCount;
  }
  state.tailAt += record.length + 1;
  state.storedCount++;
  return true;
}

/** The oldest undelivered message, whose record ends at `endAt`. It erases the segments before it. */
export function peek(state: Segments): string | undefined {
  for (;;) {
    const message = readRecord(state, state.head, state.headAt);
    if (message === "") state.headAt = state.endAt;
    else if (message !== undefined || state.head === state.tail) return message;
    else {
      const old = state.head;
      state.port.erase(old);
      state.head = state.tail;
      state.headAt = 0;
      state.segmentCount = 0;
      for (const segment of state.port.list()) {
        if (segment > old) state.head = Math.min(state.head, segment);
        state.segmentCount++;
      }
    }
  }
}
