/** `driftlock-outbox` for Node and browsers. A segment is one entry of the clock's store. */
import type { Clock } from "../core/api.js";
import type { ClockLink } from "../core/clock.js";
import {
  DELIVERED,
  MESSAGE_BYTES_MAX,
  OUTBOX_FORMAT,
  PACKET_HEAD_BYTES,
  SEGMENT_BYTES,
  SEGMENT_PREFIX,
  TOPIC_END,
} from "../core/outbox/format.js";
import {
  createOutbox,
  followClock,
  giveUp,
  type OutboxState,
  resume,
  startOutbox,
  takeAnswer,
  takeRefusal,
} from "../core/outbox/outbox.js";
import type { OutboxPort } from "../core/outbox/port.js";
import type { Outbox } from "../core/outbox-api.js";
import { portOf } from "./clock.js";
import { toBytes } from "./payload.js";
import type { ClientPort } from "./port.js";
import { isTopic } from "./topics.js";
import { warn } from "./warn.js";

/** A browser gives a site about five million characters of localStorage. */
const CAPACITY_BYTES = 2 * 1024 * 1024;
const UNWRITTEN = " ";

const toByteString = (bytes: Uint8Array): string =>
  Array.from(bytes, (byte) => String.fromCharCode(byte)).join("");
const fromByteString = (text: string): Uint8Array =>
  Uint8Array.from(text, (each) => each.charCodeAt(0));

type Files = Pick<
  OutboxPort,
  "list" | "hasRoom" | "read" | "write" | "mark" | "isMarked" | "erase"
>;

/** A store cannot list, so an index has each segment's size. Entries are JSON, which has no zero byte. */
function filesIn(port: ClientPort): Files {
  const index = JSON.parse(port.load(SEGMENT_PREFIX) ?? "null") ?? {
    format: OUTBOX_FORMAT,
    sizes: {},
  };
  if (index.format !== OUTBOX_FORMAT) {
    throw new Error(
      `driftlock: the outbox has format ${index.format}, and this version reads ${OUTBOX_FORMAT}`,
    );
  }
  let sizes: Record<number, number> = index.sizes;
  const saveIndex = (next: typeof sizes): void => {
    port.save(SEGMENT_PREFIX, JSON.stringify({ format: OUTBOX_FORMAT, sizes: next }));
    sizes = next;
  };
  const nameOf = (segment: number): string => `${SEGMENT_PREFIX}${OUTBOX_FORMAT}.${segment}`;
  const load = (segment: number): string => JSON.parse(port.load(nameOf(segment)) || '""');
  const write: Files["write"] = (segment, at, bytes, sizeBytes = SEGMENT_BYTES) => {
    try {
      if (at === 0) saveIndex({ ...sizes, [segment]: sizeBytes });
      const old = at === 0 ? "" : load(segment).padEnd(at, UNWRITTEN);
      port.save(
        nameOf(segment),
        JSON.stringify(old.slice(0, at) + bytes + old.slice(at + bytes.length)),
      );
      return true;
    } catch {
      return false;
    }
  };
  return {
    list: () => Object.keys(sizes).map(Number),
    hasRoom: (_, sizeBytes) =>
      Object.values(sizes).reduce((sum, each) => sum + each, sizeBytes) <= CAPACITY_BYTES,
    read: (segment, at, length) => load(segment).slice(at, at + length),
    write,
    mark: (segment, at) => void write(segment, at, DELIVERED),
    isMarked: (segment, at) => load(segment)[at] === DELIVERED,
    erase: (segment) => {
      port.remove(nameOf(segment));
      saveIndex(Object.fromEntries(Object.entries(sizes).filter(([key]) => +key !== segment)));
    },
  };
}

const outboxes = new WeakMap<Clock, Outbox>();

/** The clock's one `outbox`, which starts to deliver what earlier runs have left. */
export function openOutbox(clock: Clock): Outbox {
  const port = portOf(clock);
  const opened = outboxes.get(clock);
  if (opened) return opened;
  const bytesMax = Math.min(port.packetBytesMax - PACKET_HEAD_BYTES, MESSAGE_BYTES_MAX);
  const state: OutboxState = createOutbox({
    ...filesIn(port),
    tidy: () => {},
    pack: (topic, data) => {
      port.assertOwner();
      if (typeof topic !== "string" || !isTopic(topic)) {
        throw new TypeError(`driftlock: bad topic ${topic}`);
      }
      const message = toByteString(toBytes(topic + TOPIC_END)) + toByteString(toBytes(data));
      if (message.length > bytesMax) {
        throw new RangeError(`driftlock: a message of ${message.length} bytes is too large`);
      }
      return message;
    },
    publish: (message) => {
      const [bytes, end] = [fromByteString(message), message.indexOf(TOPIC_END)];
      const topic = new TextDecoder().decode(bytes.subarray(0, end));
      return clock.publish(topic, bytes.subarray(end + 1), { qos: 1 }, (error) => {
        if (!error) takeAnswer(state);
        else if (String(error).includes("broker refused")) takeRefusal(state);
        else if (String(error).includes("too large")) giveUp(state, String(error));
        // After any other error, the message is tried again, in this run or the next.
        else return;
        resume(state);
      });
    },
    hash: (bytes) =>
      fromByteString(bytes).reduce((hash, byte) => (hash * 257 + byte) % 16_777_213, bytes.length),
    toNumber: (digits) => Number.parseInt(digits, 10) || 0,
    later: (fn, delayMs) => port.setTimer({}, fn, delayMs),
    warn: (text) => warn(clock.id, text),
  });
  state.clock = clock as ClockLink;
  followClock(state);
  startOutbox(state);
  outboxes.set(clock, state.api);
  return state.api;
}
