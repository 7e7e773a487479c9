import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { describe, expect, test, vi } from "vitest";
import { makeHistory } from "../../../benchmarks/events/history.js";
import { toCsv } from "../../../gateway/history/exports.js";
import { HistoryWorker } from "../../../gateway/history/worker.js";
import { EXPORT_FORMATS } from "../../../gateway/services/events/export.js";
import { FairRoom } from "../../../gateway/services/events/fair-room.js";
import { coneOf, relationsTo } from "../../../gateway/services/events/graph.js";
import { OwnedFile } from "../../../gateway/sqlite/owned-file.js";
import { Random } from "../../../sim/physics/random.js";
import { at, stamp } from "../../web/fixtures.js";
import { eventually, scratchFolder, startRig } from "../rig.js";
import { withoutThreads } from "../stand-ins.js";
import { ARRIVAL_MS, openEvents } from "./stored-events.js";

const LOCAL = 0;
const SEND = 1;
const own = (node: string, count: number, rest = {}) => stamp(node, count, { [node]: count }, rest);

describe("stored events", () => {
  test("are found by label, board and time, whether saved or still waiting", () => {
    const { report, restart, labels } = openEvents();
    report(own("pump", 1, at(5000)), "Pumpe GESTÖRT", LOCAL, 0);
    report(own("lamp1", 1, at(9000)), "100%", LOCAL, 0);
    restart();
    report(own("lamp2", 1, at(1000)), 21.5, LOCAL, 0);
    report(own("pump", 2), "late", LOCAL, 0);
    expect(labels({ label: "gestört" })).toEqual(["Pumpe GESTÖRT"]);
    expect(labels({ label: "%" })).toEqual(["100%"]);
    expect(labels({ label: "21.5" })).toEqual(["21.5"]);
    expect(labels({ boards: ["LAMP"] })).toEqual(["100%", "21.5"]);
    expect(labels({ nodes: ["lamp"] })).toEqual([]);
    expect(labels({ nodes: ["pump"], take: "newest", limit: 1 })).toEqual(["late"]);
    expect(labels({ sinceMs: 1000, untilMs: 5000, sort: "time" })).toEqual([
      "21.5",
      "Pumpe GESTÖRT",
    ]);
    expect(labels({ untilMs: ARRIVAL_MS })).toEqual(["late"]);
    expect(report(own("pump", 1, at(5000)), "Pumpe GESTÖRT", LOCAL, 0)).toBe("duplicate");
  });

  test("of a login that floods make way, and those of the others stay", () => {
    const { store, report, restart, all } = openEvents({ bytesMax: 20_000 });
    for (let count = 1; count <= 10; count++) report(own("quiet", count), "x", LOCAL, 0);
    for (let count = 1; count <= 600; count++) {
      // A new life each time gains it nothing.
      report(own("loud", count, count % 2 ? { life: count.toString(36) } : {}), "x", LOCAL, 0);
      if (count % 200 === 0) restart();
    }
    expect(all({ nodes: ["quiet"] })).toHaveLength(10);
    const loud = all({ nodes: ["loud"] });
    expect(loud.length).toBeGreaterThan(50);
    expect(loud.length).toBeLessThan(90);
    expect(store.stamped.evicted).toBe(600 - loud.length);
  });

  test("are all there after a write that the disk refused", () => {
    const { store, report, restart, labels } = openEvents();
    const odd = "\ud800\0";
    report(own("a", 1), odd, LOCAL, 0);
    const { transact } = OwnedFile.prototype;
    vi.spyOn(OwnedFile.prototype, "transact").mockImplementationOnce(function (write) {
      transact.call(this, () => {
        write();
        throw new Error("full");
      });
    });
    expect(() => store.write(0)).toThrow("full");
    report(own("a", 2), "next", LOCAL, 0);
    expect(labels()).toEqual([odd, "next"]);
    restart();
    expect(labels()).toEqual([odd, "next"]);
  });

  test("never take the position of one that a crash has lost", () => {
    const { store, report, restart, labels } = openEvents();
    report(own("a", 1), "saved", LOCAL, 0);
    expect(store.wantsWrite).toBe(true);
    store.write(0);
    report(own("a", 2), "lost", LOCAL, 0);
    expect(store.wantsWrite).toBe(false);
    const from = store.stamped.end;
    restart(true);
    report(own("a", 3), "later", LOCAL, 0);
    expect(labels({ from })).toEqual(["later"]);
    store.write(0);
    const { end } = store.stamped;
    restart();
    expect(store.stamped.end).toBe(end);
  });

  test.each(["before", "after"])(
    "keep their positions if taken %s the check, and never written",
    (when) => {
      const [path, crashed] = ["run", "crashed"].map((name) => join(scratchFolder(), name));
      const [worker, next] = [new HistoryWorker(), new HistoryWorker()];
      worker.open(path);
      if (when === "after") worker.check();
      const taken = worker.takeReports(
        [["a", JSON.stringify([1, own("a", 1), "lost", LOCAL, 0])]],
        0,
      );
      if (when === "before") worker.check();
      copyFileSync(path, crashed);
      next.open(crashed);
      expect(taken.outcomes).toEqual(["stored"]);
      expect(next.takeReports([], 0).end).toBeGreaterThanOrEqual(taken.end);
      for (const each of [worker, next]) each.close();
    },
  );

  test("have room in a queue that another login has filled", () => {
    const room = new FairRoom(1000);
    while (room.claim("loud", 10));
    expect([room.used, room.claim("quiet", 10), room.claim("loud", 10)]).toEqual([
      500,
      true,
      false,
    ]);
  });

  test("mark reboots and missing events, and a late one closes its gap", () => {
    const { report, all } = openEvents();
    for (const [count, boot] of [
      [1, 0],
      [5, 0],
      [1002, 1001],
      [3005, 3002],
    ]) {
      report(own("a", count), "x", LOCAL, boot);
    }
    const breaks = () =>
      all().map((event) => event.break && [event.break.reboot, event.break.missing]);
    expect(breaks()).toEqual([undefined, ["no", 3], ["yes", 0], ["yes", 2]]);
    for (const count of [2, 3, 4]) report(own("a", count), "late", LOCAL, 0);
    expect(breaks()[1]).toBeUndefined();
    expect(all({ from: 1, limit: 1 })[0].break).toBeUndefined();
  });

  test.each([
    ["yes", stamp("a", 1003, { a: 1003 })],
    ["perhaps", stamp("a", 1004, { a: 1003, b: 1 })],
    ["no", stamp("a", 9, { a: 4, b: 1 })],
  ])("of an older board say %s to a reboot", (reboot, later) => {
    const { report, all } = openEvents();
    report(stamp("a", 2, { a: 1, b: 1 }), null, LOCAL);
    report(later, null, LOCAL);
    expect(all()[1].break.reboot).toBe(reboot);
  });

  test.each([
    ["says so", { life: "new" }, { lives: " switch:new," }, ["new"], [0]],
    ["is of the first release", {}, {}, [], []],
    ["says so, to a peer of the first release", { life: "new" }, {}, [], []],
  ])("of a blank board that %s are kept, in no false order", (_, life, lives, linkLife, boot) => {
    const { report, restart, labels, order, all } = openEvents();
    for (const count of [1, 2, 3]) report(own("switch", count, at(count)), `old ${count}`, SEND);
    restart();
    const first = [own("switch", 1, { ...at(9000), ...life }), "new 1", SEND, ...boot];
    expect([report(...first), report(...first)]).toEqual(["stored", "duplicate"]);
    report(own("switch", 2, { ...at(9100), ...life }), "new 2", SEND, ...boot);
    report(
      stamp("lamp", 2, { switch: 1, lamp: 1 }, lives),
      "new 1",
      ["switch", 1, ...linkLife],
      ...boot,
    );
    // This count may be from the old board.
    report(stamp("lamp", 5, { switch: 3, lamp: 2 }), "lit", LOCAL, ...boot);
    expect(labels({ nodes: ["switch"] })).toHaveLength(5);
    expect(["new 1", "new 2", "old 1"].map((label) => order(label, "lit"))).toEqual([
      "before",
      "concurrent",
      "concurrent",
    ]);
    expect(order("old 1", "new 2")).toBe("concurrent");
    expect([...EXPORT_FORMATS.shiviz.pieces(all())].join("")).toContain('switch#2 {"switch#2":2}');
  });

  test.each([1, 2])("join a file of format %i, which stays whole", (format) => {
    const fixture = (name: string) => readFileSync(new URL(name, import.meta.url));
    const open = (each: number) =>
      openEvents({ file: gunzipSync(fixture(`format-${each}.sqlite.gz`)) });
    const { store, rows, report, restart, labels } = open(format);
    report(own("lamp", 1), "kept", LOCAL, 0);
    restart();
    expect(labels()).toEqual(["kept"]);
    expect(rows).toMatchObject([{ id: "lamp", driftPpm: 11.5 }]);
    const whole = { id: "lamp", fromMs: 0, toMs: 1e13 };
    const exported = String(fixture("format-1.csv")).trim().split("\n").slice(1);
    expect(toCsv("lamp", store.records(whole, 0)).trim().split("\n").slice(1)).toEqual(
      exported.map((line) => `${line},1,4,4,4,`),
    );
    expect(store.history(whole, 1).timeline).toHaveLength(3);
  });
});

describe("the stored graph", () => {
  test.each([
    { name: "is exact across reboots", rebootChance: 0.1 },
    { name: "is exact when ids are evicted", idsMax: 2, rebootChance: 0.02 },
    { name: "claims no false order after losses", rebootChance: 0.1, idsMax: 3, lossChance: 0.3 },
  ])("$name", ({ rebootChance, idsMax, lossChance = 0 }) => {
    let beyondVectors = 0;
    for (let seed = 1; seed <= 3; seed++) {
      const random = Random.fromSeed(seed).fork("arrival");
      const history = [
        ...makeHistory({ nodes: [..."abcde"], count: 60, seed, rebootChance, idsMax }),
      ];
      const pasts: Set<number>[] = [];
      for (const { causes } of history)
        pasts.push(new Set(causes.flatMap((cause) => [cause, ...pasts[cause]])));
      const { store, take, all } = openEvents();
      history
        .map((each, index) => ({ ...each, at: index + 20 * random.next() }))
        .filter(() => random.next() >= lossChance)
        .sort((a, b) => a.at - b.at)
        .forEach(({ stamp, payload }, index) => {
          take(stamp.node, payload);
          if (index === 25) store.write(0);
        });

      const events = all();
      const precedes = (a, b) => pasts[b.label.slice(1)].has(Number(a.label.slice(1)));
      for (const a of events) {
        const [byGraph, byVectors] = [
          relationsTo(a, coneOf(store.stamped.graph, a)),
          relationsTo(a),
        ];
        const wrong = events.filter((b) => {
          const truth = precedes(b, a) ? "before" : precedes(a, b) ? "after" : "concurrent";
          if (byGraph(b) !== byVectors(b)) beyondVectors++;
          return (
            b !== a && byGraph(b) !== truth && !(lossChance > 0 && byGraph(b) === "concurrent")
          );
        });
        expect(wrong, `seed ${seed}, ${a.label}`).toEqual([]);
      }
    }
    expect(beyondVectors).toBeGreaterThan(100);
  });
});

test("a gateway keeps events through its restart, and searches, orders and exports them", async () => {
  withoutThreads();
  const dataDir = scratchFolder();
  const dayMs = Date.UTC(2030, 0, 31, 19);
  const first = await startRig({ dataDir });
  const reports = [
    [stamp("door", 1, { door: 1 }, at(dayMs)), "open", SEND, 0],
    [stamp("relay", 2, { door: 1, relay: 1 }, at(dayMs + 9)), "open", ["door", 1, ""], 0],
    [stamp("relay", 1003, { relay: 1003 }, at(dayMs + 864e5)), "flow", SEND, 1002],
    [
      stamp("valve", 1004, { relay: 1003, valve: 1 }, at(dayMs + 865e5)),
      "flow",
      ["relay", 1003, ""],
      0,
    ],
  ];
  for (const fields of reports) {
    const { client } = await first.login(fields[0].node);
    await client.publishAsync(`driftlock/event/${fields[0].node}`, JSON.stringify([1, ...fields]), {
      qos: 1,
    });
  }
  await first.gateway.close();

  const { json, get, login } = await startRig({ dataDir });
  expect(await json("/api/status")).toMatchObject({ eventCount: 4 });
  const found = async (query: string) =>
    (await json(`/api/events?${query}`)).events.map(({ position }) => position);
  expect(await found("since=2030-01-31&until=2030-01-31")).toEqual([0, 1]);
  expect(await found("since=2030-02-01T20:01%2B01:00&label=FLOW")).toEqual([3]);
  expect(await json("/api/events/order?a=0&b=3")).toEqual({ order: "before" });
  expect(await json("/api/events/order?a=3&b=0")).toEqual({ order: "after" });
  expect((await get("/api/events/order?a=9")).status).toBe(404);
  const exported = await (await get("/api/events.jsonl?node=relay&label=flow")).text();
  expect(JSON.parse(exported)).toMatchObject({ format: 1, position: 2 });

  const { client } = await login("many");
  for (let life = 0; life < 600; life++) {
    client.publish(
      "driftlock/event/many",
      JSON.stringify([1, own("many", 1, { life: `${life}` }), null, 0, 0]),
    );
  }
  await eventually(async () => expect((await json("/api/status")).eventCount).toBe(604));
  expect((await (await get("/api/events.jsonl")).text()).match(/\n/g)).toHaveLength(604);
  const refused = await get("/api/events.shiviz");
  expect([refused.status, await refused.text()]).toEqual([
    400,
    expect.stringContaining("at most 128 boards"),
  ]);
  expect(await (await get("/api/events.shiviz?until=2030-02-02&since=2030-01-01")).text()).toMatch(
    /^valve .*"door":1/m,
  );
});
