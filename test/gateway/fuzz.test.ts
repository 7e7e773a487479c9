/** Garbled input for each parser that we wrote. A throw or a hang fails the test by itself. */
import fc from "fast-check";
import { generate } from "mqtt-packet";
import { beforeEach, expect, test } from "vitest";
import { PacketSizeGuard } from "../../gateway/broker/packet-size-guard.js";
import { openEvents } from "./history/stored-events.js";
import { EXPORT_FORMATS } from "../../gateway/services/events/export.js";
import { Fleet } from "../../gateway/services/fleet/fleet.js";
import { GROUPS_PER_FOUNDER_MAX } from "../../gateway/services/witness/witness.js";
import { TimeService } from "../../gateway/services/time-service.js";
import { Rig } from "../firmware/core/group/rig.js";
import { garblers } from "../support/garble.js";
import { eventually, startRig } from "./rig.js";
import { withoutThreads } from "./stand-ins.js";
import { reading, request } from "./wire-samples.js";

beforeEach(withoutThreads);

const GARBLERS = garblers(5000);

test("the size guard judges any bytes alike, however they are split", () => {
  const byte = fc.oneof(fc.nat(4), fc.nat(4), fc.nat(4), fc.nat(255), fc.constant(128));
  function follow(bytes: Uint8Array, step: number, packetsMax: number) {
    const guard = new PacketSizeGuard(20, 200);
    for (let at = 0; at < bytes.length; ) {
      const countBefore = guard.packetCount;
      const length = guard.admit(bytes.subarray(at, at + step), packetsMax);
      if (length === undefined) return `refused after ${guard.packetCount}`;
      expect(length > 0 && guard.packetCount - countBefore <= packetsMax).toBe(true);
      at += length;
    }
    return `admitted ${guard.packetCount}`;
  }
  const verdicts = new Set<string>();
  const stream = fc
    .array(byte, { maxLength: 100, size: "max" })
    .map((list) => Uint8Array.from(list));
  fc.assert(
    fc.property(stream, fc.nat(30), fc.nat(3), (bytes, step, packets) => {
      const whole = follow(bytes, Infinity, Infinity);
      verdicts.add(whole.split(" ")[0]);
      expect(follow(bytes, step + 1, packets + 1)).toBe(whole);
    }),
    { seed: 1, numRuns: 500 },
  );
  expect(verdicts.size).toBe(2);
});

test("garbled requests and leaves leave one row, whose figures are finite", () => {
  const [time, fleet] = [new TimeService(), new Fleet()];
  for (const [at, garble] of GARBLERS.entries()) {
    const stamp = { era: 1, timeMs: 1e12 + at * 100, monotonicMs: at * 100 };
    const now = reading(1, stamp.timeMs, 500);
    const sound = request({ sequence: at + 2, answered: at + 1, atSend: now, atReceipt: now });
    const exchange = time.answer(garble(sound), stamp, () => stamp);
    if (exchange) fleet.recordExchange("a", exchange);
    fleet.recordLeave("a", garble("1,77,1000"), stamp);
    fleet.sweep(stamp.monotonicMs);
    const figures = fleet
      .rows()
      .flatMap(Object.values)
      .filter((value) => typeof value === "number");
    expect(figures.every(Number.isFinite)).toBe(true);
  }
  expect(fleet.rows().length).toBe(1);
  const { answered, malformed } = time.counts;
  expect(Math.min(answered, malformed, fleet.counts.malformedLeaves)).toBeGreaterThan(200);
});

test("garbled events are counted, and those that pass can be exported", () => {
  const { take, all } = openEvents();
  const counts = { stored: 0, duplicate: 0, malformed: 0 };
  for (const [at, garble] of GARBLERS.entries()) {
    const time = { hybrid: [1, 5, 0], earliest: 4.5, latest: 6, era: 1 };
    const stamp = { node: "a", lamport: at + 9, vector: { a: at + 1, b: 8 }, ...time };
    counts[take("a", garble(JSON.stringify([1, stamp, "door", ["b", 8]])))] += 1;
  }
  const { stored, duplicate, malformed } = counts;
  expect(stored + duplicate + malformed).toBe(GARBLERS.length);
  expect(Math.min(stored, malformed)).toBeGreaterThan(50);
  const lines = [...EXPORT_FORMATS.jsonl.pieces(all())].join("").trim().split("\n");
  expect(lines.map((line) => JSON.parse(line).stamp.node)).toEqual(Array(stored).fill("a"));
  expect([...EXPORT_FORMATS.shiviz.pieces(all())].join("")).toContain("door");
});

test("garbled group messages take no more than a login's share, and the log still loads", () => {
  const rig = new Rig();
  for (const [at, garble] of GARBLERS.entries()) {
    const name = `g${at % 300}`;
    const stream = rig.witness.groups.get(name)?.seats.get("x")?.row.stream ?? 0;
    const operation = [at + 1, 1 + (at % 7), "n", [1, "1"], 0];
    const sound = [2, name, 7, 0, at, 1000, stream, at + 1, at + 1, [at], 0, operation];
    rig.witness.receive("x", garble(JSON.stringify(sound)), rig.nowMs);
    if (at % 500 === 0) rig.wait(300);
  }
  rig.settle();
  expect(rig.witness.counts.malformed).toBeGreaterThan(1000);
  rig.restartGateway();
  expect(rig.witness.groups.size).toBe(GROUPS_PER_FOUNDER_MAX);
  rig.join("a").lock();
  // A garbled mark passes for a restore, and so grants wait for the first lease of a run.
  rig.wait(10_250);
  expect(rig.heard()).toEqual(["a holds pump"]);
});

test("damaged MQTT streams leave no connection behind, and a board is still served", async () => {
  const { login, openSocket, metrics } = await startRig({ limits: { loginMsMax: 600_000 } });
  const pump = await login("pump");
  const flags = { dup: false, retain: true, messageId: 1 };
  const sound = Buffer.concat([
    generate({ cmd: "subscribe", messageId: 1, subscriptions: [{ topic: "a/+", qos: 1 }] }),
    generate({ cmd: "publish", topic: "driftlock/sync/x", payload: request(), qos: 0, ...flags }),
    generate({ cmd: "publish", topic: "a/b", payload: "c", qos: 2, ...flags }),
    generate({ cmd: "unsubscribe", messageId: 2, unsubscriptions: ["a/+"] }),
    generate({ cmd: "pingreq" }),
  ]);
  const edit = fc.noBias(fc.tuple(fc.nat(sound.length - 1), fc.nat(255)));
  const cases = fc.sample(fc.array(edit, { minLength: 1, maxLength: 4 }), {
    seed: 1,
    numRuns: 150,
  });
  for (const [index, edits] of cases.entries()) {
    const bytes = Buffer.from(sound);
    for (const [at, byte] of edits) bytes[at] = byte;
    const { socket, closed } = await openSocket(index % 5 === 0 ? undefined : "x");
    socket.end(bytes);
    await closed;
  }
  expect(await pump.ask(request())).toMatchObject({ sequence: 1 });
  await eventually(async () => expect(await metrics()).toContain("driftlock_connections 1\n"));
});
