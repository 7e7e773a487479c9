/** Replies that are damaged, late, repeated or absurd, on the built module. */
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { LEG_MS, type ScriptedBoard, Site, settled } from "./scripted-site.js";

const YEAR_US = 365 * 86_400e6;
const [ERA, RECEIVED, SENT] = [1, 2, 3];

function edit(reply: string, indexes: number[], change: (field: string) => unknown): string {
  return reply
    .split(",")
    .map((field, index) => (indexes.includes(index) ? change(field) : field))
    .join();
}

/** Plays one story twice. The second time the board also hears `noise`, which must only be counted. */
function expectIgnored(
  story: () => { site: Site; board: ScriptedBoard; reply: string; noise: string[] },
) {
  const [quiet, noisy] = [false, true].map((hearsNoise) => {
    const { site, board, reply, noise } = story();
    if (hearsNoise) for (const text of noise) site.publish("driftlock/time/a", text);
    site.run(LEG_MS);
    const during = board.reading();
    board.hear(reply);
    const after = board.reading();
    site.run(40_000);
    expect(board.keepsTime()).toBe(true);
    const seen = { during, after, later: board.reading(), events: board.events };
    return { seen, noise, dropped: site.fleet.row("a")!.droppedReplies };
  });
  expect(noisy.seen).toEqual(quiet.seen);
  expect(noisy.noise.length).toBeGreaterThan(0);
  expect(noisy.dropped - quiet.dropped).toBe(noisy.noise.length);
}

describe.each([
  ["before the first sync", 0],
  ["once synced", 120_000],
])("a damaged reply is dropped and counted %s", (_name, uptimeMs) => {
  const expectDropped = (damage: (reply: string) => string[]) =>
    expectIgnored(() => {
      const { site, board } = settled(uptimeMs);
      const reply = site.holdNextReply();
      return { site, board, reply, noise: damage(reply) };
    });

  test("every prefix and every suffix", () => {
    expectDropped((reply) => [...reply].map((_, length) => reply.slice(0, length)));
    expectDropped((reply) => [...reply].map((_, start) => reply.slice(start + 1)));
  });

  test.each([
    ...[
      "",
      " ",
      "0",
      "-0",
      "-1",
      "NaN",
      "null",
      "undefined",
      "true",
      "x",
      "12x",
      "1.5",
      "\0",
      "\xff",
    ],
    ...["Infinity", "-Infinity", "1e999", "9007199254740993", "9".repeat(400)],
  ])("any set of fields that holds %j", (value) => {
    const fields = [0, 1, 2, 3, 4, 5];
    const sets = Array.from({ length: 63 }, (_, n) => fields.filter((i) => ((n + 1) >> i) & 1));
    expectDropped((reply) => sets.map((set) => edit(reply, set, () => value)));
  });

  test("a field too few or too many, or another format", () => {
    expectDropped((reply) => [
      ...reply.split(",").map((_, index, fields) => fields.toSpliced(index, 1).join()),
      ...[`${reply},`, `${reply},1`, `${reply},${reply}`, edit(reply, [0], () => 2)],
    ]);
  });

  test("any bytes", () => {
    const bytes = fc.uint8Array({ maxLength: 300, size: "max" });
    const texts = fc.sample(bytes, { seed: 1, numRuns: 300 });
    expectDropped(() => texts.map((text) => String.fromCharCode(...text)));
  });
});

test("a reply that comes after its time-out is never taken for a newer request's", () => {
  const overtaken = (uptimeS: number, lateCount: number) =>
    expectIgnored(() => {
      const { site, board } = settled(uptimeS * 1000);
      const noise = Array.from({ length: lateCount }, () => site.holdNextReply());
      return { site, board, noise, reply: site.holdNextReply() };
    });
  fc.assert(fc.property(fc.nat(200), fc.integer({ min: 1, max: 5 }), overtaken), {
    seed: 1,
    numRuns: 15,
  });
});

test.each<[string, (site: Site, board: ScriptedBoard) => void]>([
  ["in the same connection", () => {}],
  ["while the gateway is silent", (site) => [1, 2, 3].forEach(() => site.holdNextReply())],
  ["after a reconnect", (site) => site.broker.kill()],
  ["after a reboot, when the sequence numbers repeat", (_site, { board }) => board.boot()],
  [
    "after the gateway restarts in a new era",
    (site) => {
      site.era++;
      site.broker.kill();
      site.run(30_000);
    },
  ],
])("every earlier reply is ignored when it comes again %s", (_name, interrupt) => {
  expectIgnored(() => {
    const { site, board } = settled();
    const noise = site.exchanges.map(({ reply }) => reply);
    interrupt(site, board);
    return { site, board, noise, reply: site.holdNextReply() };
  });
});

test("a reply is taken only once", () => {
  const { site, board } = settled();
  site.forge = (reply) => {
    site.queue.after(500, () => site.publish("driftlock/time/a", reply));
    return reply;
  };
  const count = site.exchanges.length;
  site.run(120_000);
  expect(site.fleet.row("a")!.droppedReplies).toBe(site.exchanges.length - count - 1);
  expect(board.keepsTime()).toBe(true);
});

test("no retained reply syncs a board, whichever boot or connection it is from", () => {
  for (const index of [0, 1, 2, 5]) {
    const { site, board } = settled();
    site.forge = () => undefined;
    board.hear(site.exchanges[index].reply, true);
    site.broker.kill();
    site.run(30_000);
    expect([board.timesOf("connect").length, board.clock.status()]).toEqual([2, "holdover"]);
    board.board.boot();
    site.run(30_000);
    expect(board.reading()).toEqual({ status: "unsynced" });
    expect(site.fleet.row("a")!.droppedReplies).toBe(1);
  }
});

describe("one reply from decades ahead", () => {
  const stories = fc.record({
    years: fc.integer({ min: 10, max: 200 }),
    uptimeS: fc.integer({ min: 1, max: 900 }),
    rebootAfterS: fc.nat(120),
  });

  /** The board saves what it can, and the next boot must be as good as any. */
  function expectCleanReboot(site: Site, board: ScriptedBoard) {
    board.clock.close();
    site.run(100);
    const saved = board.board.storage.files.get("driftlock.rate");
    if (saved !== undefined) expect(Number(saved.split(",")[1]) / 1000).toBeCloseTo(20, -1);
    board.board.boot();
    expect(board.reading()).toEqual({ status: "unsynced" });
    site.run(1000);
    expect(board.keepsTime()).toBe(true);
    site.run(60_000);
    expect(Math.abs(board.clock.now()! - site.timeMs)).toBeLessThan(1);
  }

  test.each([
    ["both stamps", [RECEIVED, SENT]],
    ["one stamp", [SENT]],
  ])("in %s is refused, and poisons nothing", (_name, indexes) => {
    const property = fc.property(stories, ({ years, uptimeS, rebootAfterS }) => {
      const { site, board } = settled(uptimeS * 1000);
      board.hear(edit(site.holdNextReply(), indexes, (us) => Number(us) + years * YEAR_US));
      expect(board.reading()).toMatchObject({ status: "fault", bounds: undefined });
      site.run(rebootAfterS * 1000);
      expect(board.timesOf("step")).toEqual([]);
      expect(Math.abs(board.clock.now()! - site.timeMs)).toBeLessThan(5);
      expectCleanReboot(site, board);
    });
    fc.assert(property, { seed: 1, numRuns: 15 });
  });

  // Nothing tells these from a gateway whose date is really that, until its next reply.
  test.each([
    ["a boot's first", 1],
    ["a new era's first", 2],
  ])("as %s is undone within seconds, and poisons nothing", (_name, era) => {
    const property = fc.property(stories, ({ years, uptimeS, rebootAfterS }) => {
      const { site, board } = settled(era === 1 ? 0 : uptimeS * 1000);
      const reply = edit(site.holdNextReply(), [ERA], () => era);
      board.hear(edit(reply, [RECEIVED, SENT], (us) => Number(us) + years * YEAR_US));
      site.run(10_000 + rebootAfterS * 1000);
      expect(board.keepsTime()).toBe(true);
      expectCleanReboot(site, board);
    });
    fc.assert(property, { seed: 1, numRuns: 15 });
  });
});

test("replies that are all held for 30 to 600 ms leave only half the least wait as bias", () => {
  const site = new Site();
  const waitsMs = fc.sample(fc.noBias(fc.integer({ min: 30, max: 600 })), {
    seed: 1,
    numRuns: 400,
  });
  site.forge = (reply) => {
    site.queue.after(waitsMs.pop()!, () => site.publish("driftlock/time/a", reply));
    return undefined;
  };
  const board = site.add();
  site.run(600_000);
  for (let minute = 0; minute < 50; minute++) {
    site.run(60_000);
    const { now, bounds } = board.reading();
    expect(bounds!.earliest <= site.timeMs && site.timeMs <= bounds!.latest).toBe(true);
    // Midpoints would be 157 ms out on average.
    expect(Math.abs(now! - site.timeMs)).toBeLessThan(30);
  }
});
