import { beforeEach, describe, expect, test } from "vitest";
import { makeHistory } from "../../../../benchmarks/events/history.js";
import { EXPORT_FORMATS } from "../../../../gateway/services/events/export.js";
import { parseEvent } from "../../../../gateway/services/events/parse.js";
import { Random } from "../../../../sim/physics/random.js";
import { openEvents } from "../../history/stored-events.js";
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

  test("keeps lives and its boot, and its text as it is", () => {
    const stamp = { node: "a", life: "x1", lamport: 3, vector: { a: 2, b: 2 }, lives: " b:y2," };
    expect(parseEvent("a", JSON.stringify([1, stamp, "Ã¼", ["b", 2, "y2"], 1]))).toEqual({
      ...{ kind: "receive", label: "Ã¼", stamp, boot: 1 },
      send: { node: "b", lamport: 2, life: "y2" },
    });
  });

  test.each([
    ["T\xc3\xbcr 5%", "Tür 5%"],
    ["Tür", "Tür"],
    [21.5, "21.5"],
    [0, "0"],
    [{ on: true }, '{"on":true}'],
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
      "a life that no board draws": altered({ life: "a_1" }),
      "garbled lives": altered({ lives: " a:1:2," }),
      "a boot that began after it": JSON.stringify([1, stampOf(3), null, 0, 3]),
      "an unknown link": report(stampOf(1), null, 2),
      "a send that is not earlier": report(stampOf(3), null, ["a", 3]),
      "a sender that it has not heard of": report(stampOf(3), null, ["constructor", 1]),
      "over 8 KiB": report(stampOf(1), "x".repeat(8192)),
    }),
  )("with %s is refused", (_, payload) => {
    expect(parseEvent("a", payload)).toBeUndefined();
  });
});

const shiVizOf = (events) => [...EXPORT_FORMATS.shiviz.pieces(events)].join("");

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
      const arrivals = history
        .map((each, index) => ({ ...each, at: index + 10 * random.next() }))
        .filter(() => random.next() >= lossChance)
        .sort((a, b) => a.at - b.at);
      const held = arrivals
        .slice(lossChance > 0 ? -40 : 0)
        .map(({ stamp, payload }) => parseEvent(stamp.node, payload));

      const events = readShiViz(shiVizOf(held));
      expect(events).toHaveLength(held.length);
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
    const { take, all } = openEvents();
    const vector = { toString: 1, valueOf: 1 };
    for (const node of Object.keys(vector)) {
      take(node, report({ node, lamport: 1, vector }, 'x\nb {"b":1}\u2028<i>'));
    }
    const events = readShiViz(shiVizOf(all()));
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
    const second = {
      kind: "local",
      label: "door",
      stamp: stampOf(2),
      position: 1,
      atMs: expect.any(Number),
    };
    expect(await window("from=1&limit=1")).toEqual({
      oldest: 0,
      end: 3,
      handovers: [],
      from: 1,
      next: 2,
      hasMore: true,
      savedEnd: 0,
      storeId: expect.any(String),
      events: [second],
    });
    expect(await window("limit=1")).toMatchObject({ from: 2 });
    expect(await window("from=99")).toMatchObject({ from: 3, events: [] });
    for (const query of [
      "from=-1",
      "limit=x",
      "limit=5001",
      "lable=door",
      "since=yesterday",
      "since=2030-01-31T19:00",
      "since=2&until=1",
    ]) {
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
