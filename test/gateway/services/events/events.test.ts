import { beforeEach, describe, expect, test } from "vitest";
import { makeHistory } from "../../../../benchmarks/events/history.js";
import { EventInbox } from "../../../../gateway/site/event-inbox.js";
import { EXPORT_FORMATS } from "../../../../gateway/services/events/export.js";
import { parseEvent } from "../../../../gateway/services/events/parse.js";
import { EventStore, ROSTERS_BYTES_MAX } from "../../../../gateway/services/events/store.js";
import { Random } from "../../../../sim/physics/random.js";
import { eventually, startRig } from "../../rig.js";
import { withoutThreads } from "../../stand-ins.js";

beforeEach(withoutThreads);

const TIME = { hybrid: [1, 5, 0], earliest: 5.25, latest: 7, era: 1 };
const stampOf = (lamport: number, node = "a") => ({ node, lamport, vector: { [node]: lamport } });
const report = (stamp: object, label: unknown = null, link: unknown = 0) =>
  JSON.stringify([1, stamp, label, link]);
const altered = (fields: object) => report({ ...stampOf(3), ...TIME, ...fields });
const vectorOf = (size: number) =>
  Object.fromEntries(Array.from({ length: size }, (_, at) => [at ? `n${at}` : "a", 1]));
const lamportsOf = (list) => Array.from(list, (_, at) => list.at(at).stamp.lamport);

describe("a report", () => {
  test("gives its stamp, label and link, and nothing unchecked", () => {
    const stamp = { node: "a", lamport: 3, vector: { a: 1, b: 2 }, ...TIME };
    expect(parseEvent("a", report({ ...stamp, extra: "x" }, "t", ["b", 2]))).toEqual({
      kind: "receive",
      label: "t",
      stamp,
      send: { node: "b", lamport: 2 },
    });
    expect(parseEvent("a", report(stampOf(1), "t", 1)).kind).toBe("send");
    expect(parseEvent("a", altered({ hybrid: undefined, vector: vectorOf(64) })).kind).toBe(
      "local",
    );
  });

  test.each([
    ["T\xc3\xbcr 5%", "Tür 5%"],
    ["Tür", "Tür"],
    ["x".repeat(101), `${"x".repeat(99)}…`],
  ])("with the label %s shows %s", (label, shown) => {
    expect(parseEvent("a", report(stampOf(1), label)).label).toBe(shown);
  });

  test.each(
    Object.entries({
      "broken JSON": "[1,",
      "another format": altered({}).replace("[1", "[2"),
      "another node's stamp": report(stampOf(1, "b")),
      "no stamp": report(null),
      "a fractional Lamport time": altered({ lamport: 3.5 }),
      "no entry of its own": altered({ vector: { b: 1 } }),
      "a count above its Lamport time": altered({ vector: { a: 4 } }),
      "a name that is no id": altered({ vector: { a: 1, "b c": 1 } }),
      "65 nodes": altered({ vector: vectorOf(65) }),
      "crossed bounds": altered({ latest: 1 }),
      "half of its bounds": altered({ earliest: undefined }),
      "a time past every date": altered({ latest: 1e300 }),
      "a short hybrid": altered({ hybrid: [1] }),
      "a label that is no text": report(stampOf(1), {}),
      "an unknown link": report(stampOf(1), null, 2),
      "a send that is not earlier": report(stampOf(3), null, ["a", 3]),
      "a sender that it has not heard of": report(stampOf(3), null, ["constructor", 1]),
      "over 8 KiB": report(stampOf(1), "x".repeat(8192)),
    }),
  )("with %s is refused", (_, payload) => {
    expect(parseEvent("a", payload)).toBeUndefined();
  });
});

describe("the store", () => {
  test("ignores repeats, evicts the oldest, and leaves a list as it was", () => {
    const store = new EventStore(3);
    for (const lamport of [1, 2, 2, 3, 4]) store.record("a", report(stampOf(lamport)));
    const list = store.list();
    store.record("a", report(stampOf(5)));
    expect(store.counts).toEqual({ stored: 5, duplicate: 1, malformed: 0 });
    expect(lamportsOf(list)).toEqual([2, 3, 4]);
    expect(lamportsOf(store.list(0, 4))).toEqual([3, 4]);
    expect(lamportsOf(store.list(9))).toEqual([]);
  });

  test("holds fewer events when every vector names different nodes", () => {
    const store = new EventStore();
    const entry = (name: string) => `"${name.padStart(32, "x")}":1`;
    const common = Array.from({ length: 62 }, (_, at) => entry(`-${at}`)).join();
    for (let lamport = 1; lamport <= 9000; lamport++) {
      const vector = `{"a":1,${common},${entry(`${lamport}`)}}`;
      store.record("a", `[1,{"node":"a","lamport":${lamport},"vector":${vector}},null,0]`);
    }
    expect(store.end).toBe(9000);
    expect(store.list().length).toBeLessThan(ROSTERS_BYTES_MAX / 2000);
    expect(store.list().length).toBeGreaterThan(7000);
  });

  test("is fed after the current turn, and loses nothing in a flood", async () => {
    const store = new EventStore();
    const inbox = new EventInbox(store);
    inbox.take("a", report(stampOf(1)));
    expect(store.end).toBe(0);
    for (let lamport = 2; lamport <= 5000; lamport++) inbox.take("a", report(stampOf(lamport)));
    await eventually(() => expect(store.end).toBe(5000));
  });
});

const shiVizOf = (store: EventStore) => [...EXPORT_FORMATS.shiviz.pieces(store.list())].join("");

/** Reads a file as ShiViz does, and asserts its rules. */
function readShiViz(file: string) {
  const [pattern, blank, ...lines] = file.split("\n");
  expect(blank).toBe("");
  const matches = [...lines.join("\n").matchAll(new RegExp(`^${pattern}$`, "gm"))];
  expect(2 * matches.length + 1).toBe(lines.length);
  const counts = new Map<string, number>();
  return matches.map(({ groups: { host, clock: json, event } }) => {
    const clock: Record<string, number> = JSON.parse(json);
    counts.set(host, (counts.get(host) ?? 0) + 1);
    expect(clock[host]).toBe(counts.get(host));
    for (const name in clock) {
      expect(clock[name] >= 1 && clock[name] <= counts.get(name)).toBe(true);
    }
    return { host, clock, event };
  });
}

describe("a ShiViz file", () => {
  test.each([
    { name: "is exact after lost reports and eviction", rebootChance: 0, lossChance: 0.3 },
    { name: "is exact across reboots", rebootChance: 0.1, lossChance: 0 },
    { name: "claims no false order after all three", rebootChance: 0.1, lossChance: 0.3 },
  ])("$name", ({ rebootChance, lossChance }) => {
    for (let seed = 1; seed <= 20; seed++) {
      const random = Random.fromSeed(seed).fork("arrival");
      const history = [...makeHistory({ nodes: [..."abcd"], count: 80, seed, rebootChance })];
      const pasts: Set<number>[] = [];
      for (const { causes } of history) {
        pasts.push(new Set(causes.flatMap((cause) => [cause, ...pasts[cause]])));
      }
      const store = new EventStore(lossChance > 0 ? 40 : 80);
      const arrivals = history
        .map((each, index) => ({ ...each, at: index + 10 * random.next() }))
        .filter(() => random.next() >= lossChance)
        .sort((a, b) => a.at - b.at);
      for (const { stamp, payload } of arrivals) store.record(stamp.node, payload);

      const events = readShiViz(shiVizOf(store));
      expect(events).toHaveLength(store.list().length);
      const indexOf = ({ event }) => Number(/"e(\d+)"/.exec(event)[1]);
      const wrong = events.flatMap((a) =>
        events.filter((b) => {
          const claimed = a !== b && Object.keys(a.clock).every((h) => a.clock[h] <= b.clock[h]);
          const isTrue = pasts[indexOf(b)].has(indexOf(a));
          return claimed ? !isTrue : isTrue && (rebootChance === 0 || lossChance === 0);
        }),
      );
      expect(wrong, `seed ${seed}`).toEqual([]);
    }
  });

  test("stays valid with awkward ids, awkward labels, and stamps that contradict", () => {
    const store = new EventStore();
    const vector = { toString: 1, valueOf: 1 };
    for (const node of Object.keys(vector)) {
      store.record(node, report({ node, lamport: 1, vector }, 'x\nb {"b":1}\u2028<i>'));
    }
    const events = readShiViz(shiVizOf(store));
    expect(events.map(({ host }) => host)).toEqual(["toString.", "valueOf."]);
    expect(events[0].event).toBe(String.raw`local "x\nb {\"b\":1}\u2028\u003ci>" (Lamport 1)`);
  });
});

describe("over MQTT and HTTP", () => {
  test("a login's events come back as windows and exports, and only its own", async () => {
    const { login, get, metrics } = await startRig();
    const [a, b] = [await login("a"), await login("b")];
    await b.client.subscribeAsync("#");
    for (const stamp of [stampOf(1), stampOf(1), stampOf(1, "b"), stampOf(2), stampOf(7)]) {
      a.client.publish("driftlock/event/a", report(stamp, "door"));
    }
    const window = async (query: string) => (await get(`/api/events?${query}`)).json();
    await eventually(async () => expect((await window("")).end).toBe(3));
    const second = { kind: "local", label: "door", stamp: stampOf(2) };
    expect(await window("from=1&limit=1")).toEqual({
      oldest: 0,
      end: 3,
      handovers: [],
      from: 1,
      events: [second],
    });
    expect(await window("limit=1")).toMatchObject({ from: 2 });
    expect(await window("from=99")).toMatchObject({ from: 3, events: [] });
    for (const query of ["from=-1", "limit=x", "limit=5001"]) {
      expect((await get(`/api/events?${query}`)).status).toBe(400);
    }

    const lines = (await (await get("/api/events.jsonl")).text()).split("\n");
    expect(JSON.parse(lines[1])).toEqual({ format: 1, ...second });
    expect(await (await get("/api/events.jsonl?node=b")).text()).toBe("");
    expect(readShiViz(await (await get("/api/events.shiviz")).text())[2].clock).toEqual({ a: 3 });
    expect(await metrics()).toContain('driftlock_events_total{outcome="malformed"} 1');

    b.client.publish("driftlock/event/a", report(stampOf(8)));
    await b.closed;
    expect(b.inbox).toEqual([{ topic: "driftlock/eras", text: "[1,[]]" }]);
  });
});
