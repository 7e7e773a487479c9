import fc from "fast-check";
import { generate } from "mqtt-packet";
import { expect, test } from "vitest";
import { PacketSizeGuard } from "../../../gateway/broker/packet-size-guard.js";
import { parseLeave, parseRequest, type Reading } from "../../../gateway/services/messages.js";
import { request } from "../wire-samples.js";

const SEEDED = { seed: 1, numRuns: 500 };
const count = fc.maxSafeNat();
const positive = fc.integer({ min: 1, max: Number.MAX_SAFE_INTEGER });
const anyReading = fc.option(
  fc.record({ era: positive, nowUs: count, beforeUs: count, afterUs: count }),
  { nil: undefined },
);
const anyRequest = fc.record({
  boot: fc.integer({ min: 1, max: 2 ** 31 }),
  sequence: positive,
  status: fc.constantFrom("unsynced", "synced", "holdover", "fault"),
  driftPpb: fc.maxSafeInteger(),
  droppedReplies: count,
  atSend: anyReading,
  answeredSequence: count,
  roundTripUs: count,
  atReceipt: anyReading,
});

/** The generators list their keys in the wire's order. */
function fieldsOf(record: object): unknown[] {
  const flatten = (value: number | string | Reading | undefined) =>
    value === undefined ? [0, 0, 0, 0] : typeof value === "object" ? Object.values(value) : value;
  return [1, ...Object.values(record).flatMap(flatten)];
}

test("every well-formed request is read exactly", () => {
  fc.assert(
    fc.property(anyRequest, (sent) => {
      const read = (reading: typeof sent.atSend) =>
        reading && {
          era: reading.era,
          nowUs: reading.nowUs,
          earliestUs: reading.nowUs - reading.beforeUs,
          latestUs: reading.nowUs + reading.afterUs,
        };
      expect(parseRequest(fieldsOf(sent).join())).toEqual({
        ...sent,
        atSend: read(sent.atSend),
        atReceipt: read(sent.atReceipt),
      });
    }),
    SEEDED,
  );
});

test("one bad, missing or extra field spoils a request", () => {
  const bad = ["", " 1", "1\n", "01", "-0", "+1", "1.5", "1e3", "0x1", "NaN", "9007199254740992"];
  const replacement = fc.constantFrom([], [1, 1], ...bad.map((text) => [text]));
  fc.assert(
    fc.property(anyRequest, fc.nat(15), replacement, (sent, index, fields) => {
      expect(
        parseRequest(
          fieldsOf(sent)
            .toSpliced(index, 1, ...fields)
            .join(),
        ),
      ).toBeUndefined();
    }),
    SEEDED,
  );
});

test.each([
  request({ boot: 0 }),
  request({ boot: 2 ** 31 + 1 }),
  request({ sequence: 0 }),
  request({ roundTripUs: -1 }),
  request().replace("1", "2"),
])("%s is not a request", (payload) => {
  expect(parseRequest(payload)).toBeUndefined();
});

test("a leave that is accepted has exactly one spelling", () => {
  expect(parseLeave("1,5")).toEqual({ boot: 5, sleepMs: undefined });
  expect(parseLeave("1,5,0")).toEqual({ boot: 5, sleepMs: 0 });
  const tail = fc.string({ unit: fc.constantFrom(..."0119,-. e\n"), maxLength: 24 });
  fc.assert(
    fc.property(tail, (text) => {
      const leave = parseLeave(`1,${text}`);
      if (leave === undefined) return;
      expect([leave.boot, leave.sleepMs ?? []].flat().join()).toBe(text);
      expect(leave.boot).toBeGreaterThan(0);
    }),
    SEEDED,
  );
});

test("the size guard finds the long packet, however the stream is split", () => {
  const bodyBytes = fc.oneof(fc.integer({ min: 3, max: 300 }), fc.constantFrom(20_000, 20_001));
  const chunkBytes = fc.integer({ min: 1, max: 400 });
  fc.assert(
    fc.property(fc.array(bodyBytes, { maxLength: 6 }), chunkBytes, (sizes, step) => {
      const flags = { qos: 0, dup: false, retain: false } as const;
      const stream = Buffer.concat(
        sizes.map((size) =>
          generate({ cmd: "publish", topic: "t", payload: Buffer.alloc(size - 3, 0xff), ...flags }),
        ),
      );
      const guard = new PacketSizeGuard(200, 20_000);
      let admitted = true;
      for (let at = 0; admitted && at < stream.length; at += step) {
        admitted = guard.admit(stream.subarray(at, at + step)) !== undefined;
      }
      expect(admitted).toBe(sizes.every((size, index) => size <= (index === 0 ? 200 : 20_000)));
    }),
    SEEDED,
  );
});

test("the size guard refuses a length that never ends", () => {
  expect(
    new PacketSizeGuard(9, 9).admit(Buffer.from([0x10, 0x80, 0x80, 0x80, 0x80])),
  ).toBeUndefined();
});
