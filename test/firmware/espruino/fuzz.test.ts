/** Garbled input for the board's parsers. An emulated board that throws fails the test by itself. */
import fc from "fast-check";
import { expect, test } from "vitest";
import { formatReply, type SyncRequest } from "../../../gateway/services/messages.js";
import type { ConnectionListener } from "../../../sim/boards/backend.js";
import { encodePublish } from "../../../sim/engine/mqtt.js";
import { Rig } from "../core/group/rig.js";
import { garblers } from "../../support/garble.js";
import { Site, settled } from "./scripted-site.js";

/** A board, and a way to put bytes into its newest socket. */
function tapped() {
  const site = new Site();
  const board = site.add();
  let newest: ConnectionListener;
  const connect = board.connect.bind(board);
  board.connect = (host, port, listener) => connect(host, port, (newest = listener));
  site.run(10_000);
  const inject = (bytes: string) => newest.received(bytes);
  return { site, board, inject, hangUp: () => newest.closed() };
}

test("the MQTT reader survives any bytes, holds no long packet, and starts afresh", () => {
  const noise = fc.uint8Array({ maxLength: 12 }).map((bytes) => String.fromCharCode(...bytes));
  const sound = encodePublish({ topic: "app", payload: "x".repeat(200), retain: false }, false);
  const chunk = fc.oneof(
    noise,
    fc
      .tuple(fc.nat(8), noise)
      .map(([at, bytes]) => sound.slice(0, at) + bytes + sound.slice(at + 1)),
    fc.nat(sound.length).map((length) => sound.slice(0, length)),
    fc.constantFrom(
      sound,
      "\x30\x00",
      "\x20\x00",
      "\x20\x02\0\0",
      "\x30\x02\xff\xff",
      "\x30\xff\xff\xff\x7f",
    ),
    fc.constant(encodePublish({ topic: "app", payload: "x".repeat(70_000), retain: false }, false)),
  );
  const lengths: number[] = [];
  fc.assert(
    fc.property(fc.array(chunk, { minLength: 3, maxLength: 10 }), (chunks) => {
      const { site, board, inject, hangUp } = tapped();
      board.clock.subscribe("#", (text) => lengths.push(text.length));
      for (const bytes of chunks) {
        if (bytes !== "") inject(bytes);
        site.run(1);
      }
      site.run(30_000);
      hangUp();
      site.run(30_000);
      expect(board.keepsTime()).toBe(true);
    }),
    { seed: 1, numRuns: 100 },
  );
  expect(lengths).toContain(200);
  expect(Math.max(...lengths)).toBeLessThan(70_000);
});

test("a board whose MQTT stream is out of step reconnects by itself", () => {
  const { site, board, inject } = tapped();
  inject("\x30\xff\xff\xff\x7f");
  site.run(120_000);
  expect(board.keepsTime()).toBe(true);
});

test("garbled replies never spoil a reading's shape, and the clock recovers", () => {
  const { site, board } = settled();
  for (const garble of garblers(400)) {
    board.hear(garble(site.holdNextReply()));
    const { now, bounds } = board.reading();
    expect(Number.isFinite(now)).toBe(true);
    if (bounds) expect(bounds.earliest <= now! && now! <= bounds.latest).toBe(true);
  }
  site.run(60_000);
  expect(board.keepsTime()).toBe(true);
  expect(site.fleet.row("a")!.droppedReplies).toBeGreaterThan(200);
});

/** A lock and a command take far fewer. No time passes in the rig while messages go to and fro. */
const MESSAGES_MAX = 200;

/** A member hears a garbled copy before each message of a lock and a command. */
function hearGarbled(
  garble: (text: string) => string,
  onThrow: (error: unknown) => void,
  asksForLock = false,
) {
  const rig = new Rig();
  const [a, b] = rig.seat("a", "b");
  const { take } = a;
  a.counter();
  const counter = b.counter();
  rig.settle();
  a.take = (text) => {
    if (rig.everSent.length > MESSAGES_MAX) throw new Error(`No end to ${garble(text)}`);
    try {
      take(garble(text));
    } catch (error) {
      onThrow(error);
    }
    take(text);
  };
  if (asksForLock) a.lock("valve");
  b.lock();
  counter.add(1);
  rig.wait(100);
  return { member: a, rig };
}

test("garbled witness messages neither grow a member's queue nor stop the others", () => {
  for (const garble of garblers(500)) {
    const { member, rig } = hearGarbled(garble, () => {});
    expect(member.kept.tasks.length).toBeLessThan(5);
    member.crash();
    rig.wait(11_000);
    expect(rig.heard()).toEqual(expect.arrayContaining(["b holds pump", "b has 1"]));
  }
});

test("garbled witness messages make no member throw", () => {
  const errors: unknown[] = [];
  for (const garble of garblers(100)) hearGarbled(garble, (error) => errors.push(error));
  expect(errors).toEqual([]);
});

test("nor one that waits for a lock, and its request stays one", () => {
  const errors: unknown[] = [];
  for (const garble of garblers(300)) {
    // A list that lacks the request is what an eviction looks like, so each rightly has it ask again.
    let garbledCount = 0;
    const atFirst = (text: string) => (garbledCount++ < 10 ? garble(text) : text);
    const { member } = hearGarbled(atFirst, (error) => errors.push(error), true);
    expect(member.kept.tasks.length).toBeLessThan(2);
  }
  expect(errors).toEqual([]);
});

test("the gateway spells any stamp exactly, whatever zeros it holds", () => {
  const nearRound = fc.tuple(fc.nat(9e7), fc.integer({ min: -1, max: 1 }));
  const stampsUs = fc.oneof(
    fc.maxSafeNat(),
    nearRound.map(([high, by]) => high * 1e8 + by),
  );
  const property = fc.property(stampsUs, stampsUs, (receivedUs, sentUs) => {
    const reply = formatReply({ boot: 7, sequence: 8 } as SyncRequest, 2, receivedUs, sentUs);
    expect(reply).toBe([1, 2, receivedUs, sentUs, 7, 8].join());
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
