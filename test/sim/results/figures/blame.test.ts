import { describe, expect, test } from "vitest";
import { distinctFailuresOf, failuresOf, worstFirst } from "../../../../sim/results/failure.js";
import { CONNECT, run, START_MS, sabotaged, steady } from "../../run.js";

async function missed(expected: object, nodes: object[], rest = {}, options = {}) {
  const result = await run(
    { duration: "1min", nodes: [...nodes], expect: expected, ...rest },
    options,
  );
  expect(result.expectations[0].ok).toBe(false);
  return result.expectations[0];
}

const about = (seconds: number) => expect.closeTo(seconds, 2);

/** A pulse at each whole second, but `at20` lists those of the twentieth, in ms from it. */
const lamp = (at20 = [0]) => ({
  oscillator: steady(),
  code: `function pulse(ms) { setTimeout(function () { digitalPulse(D4, 1, 10); }, ms); }
    for (var s = 1; s < 30; s++) if (s !== 20) pulse(s * 1000);
    ${JSON.stringify(at20)}.forEach(function (ms) { pulse(20000 + ms); });`,
});
const PIN_SKEW = { pinSkew: { pin: "D4", max: "100ms" } };

describe.each([2, 3, 5])("pinSkew among %i boards", (count) => {
  test.each([
    ["a late edge", [300], 20.1],
    ["a very late edge", [700], 20.1],
    ["an early edge", [-300], 19.7],
    ["a missing edge", [], 20.1],
    ["an extra edge", [0, 400], 20.4],
  ])("blames the board with %s", async (_, at20, atS) => {
    for (const odd of [0, count - 1]) {
      const nodes = Array.from({ length: count }, (_, index) => lamp(index === odd ? at20 : [0]));
      const result = await missed(PIN_SKEW, nodes);
      expect(result.nodes[0]).toBe("abcde"[odd]);
      expect(result.nodes).toHaveLength(count === 2 ? 2 : 1);
      expect(Math.abs(result.atS - atS)).toBeLessThan(at20[0] < 0 ? 0.32 : 0.02);
    }
  });
});

test("pinSkew dates a stalled board within its stall, even in another board's expectation", async () => {
  const faults = [{ at: "20s", kind: "stall", node: "c", for: "300ms" }];
  const nodes = [{ ...lamp(), expect: PIN_SKEW }, lamp(), lamp()];
  const result = await run({ duration: "30s", nodes, faults });
  expect(result.expectations).toMatchObject([{ node: "a", nodes: ["c"], during: faults }]);
  expect(failuresOf(result)[0].text).toMatch(
    /^expect.pinSkew on c at 20.1\d\ds: .* \(during the stall at 20s for 300ms\)$/,
  );
});

test("pinExclusive blames the board that raised the pin, unless its holder was held up", async () => {
  const holds = (fromMs: number) => ({
    code: `setTimeout(digitalWrite, ${fromMs}, D4, 1); setTimeout(digitalWrite, ${fromMs + 900}, D4, 0);`,
  });
  const expected = { pinExclusive: "D4" };
  expect(await missed(expected, [holds(1000), holds(5000), holds(5500)])).toMatchObject({
    nodes: ["c", "b"],
    atS: about(5.5),
  });
  const faults = [{ at: "5800ms", kind: "stall", node: "a", for: "1s" }];
  expect(await missed(expected, [holds(5000), holds(6000)], { faults })).toMatchObject({
    nodes: ["a", "b"],
    atS: about(6),
    during: faults,
  });
});

test("published blames the sender that fell silent, and not a board that never sends", async () => {
  const code = `${CONNECT} setInterval(function () { clock.publish("t", "x"); }, 2000);`;
  const faults = [{ at: "31s", kind: "crash", node: "b2" }];
  const expected = { published: { topic: "t", min: 55 } };
  const result = await missed(expected, [{}, { code, count: 2 }], { faults });
  expect(result).toMatchObject({ nodes: ["b2"], during: faults });
  expect(result.atS).toSatisfy((atS) => atS >= 32 && atS < 34);
});

test("syncedFraction is dated by the longest spell out of sync", async () => {
  const faults = [
    { at: "20s", kind: "outage", node: "a2", for: "5s" },
    { at: "1min", kind: "outage", node: "a2", for: "50s" },
  ];
  const result = await missed({ syncedFraction: 0.9 }, [{ count: 2 }], {
    faults,
    duration: "2min",
  });
  expect(result).toMatchObject({ nodes: ["a2"], atS: expect.closeTo(61, -1), during: [faults[1]] });
});

test("syncWithin is dated by the deadline of the slowest boot, even one that never syncs", async () => {
  const late = [
    { at: "20s", kind: "outage", node: "a2", for: "20s" },
    { at: "25s", kind: "reboot", node: "a2" },
  ];
  const never = [{ at: "0s", kind: "outage", node: "a2", for: "1h" }];
  const judged = (faults: object[]) => missed({ syncWithin: "5s" }, [{ count: 2 }], { faults });
  expect(await judged(late)).toMatchObject({ nodes: ["a2"], atS: about(30), during: [late[0]] });
  expect(await judged(never)).toMatchObject({ nodes: ["a2"], atS: about(5), actual: null });
});

test("errorMax is dated by its peak, and errorP99 by its longest spell", async () => {
  const wrong = sabotaged(`clock.now = function () {
    var s = (real.now() - ${START_MS}) / 1000 + 0.5;
    var byMs = s > 30 && s < 31 ? 400 : s > 100 && s < 120 ? 50 : 0;
    return real.now() && real.now() + (clock.id === "a2" ? byMs : 0);
  };`);
  const judged = (expected: object) =>
    missed(expected, [{ count: 3 }], { duration: "3min" }, wrong);
  expect(await judged({ errorMax: "20ms" })).toMatchObject({ nodes: ["a2"], atS: 30 });
  expect(await judged({ errorP99: "20ms" })).toMatchObject({ nodes: ["a2"], atS: 100 });
});

test("boundMax lists every board over the limit, worst first", async () => {
  const faults = [
    { at: "1min", kind: "outage", node: "a1", for: "4min" },
    { at: "1min", kind: "outage", node: "a3", for: "1h" },
  ];
  const result = await missed({ boundMax: "20ms" }, [{ count: 3 }], { faults, duration: "8min" });
  expect(result).toMatchObject({ nodes: ["a3", "a1"], atS: 480, during: [faults[1]] });
});

test.each([2, 4])("skewMax among %i peers blames the one that strayed", async (count) => {
  const faults = [
    { at: "30s", kind: "outage", node: "a2", for: "1h" },
    { at: "30s", kind: "drift", node: "a2", byPpm: -2000 },
  ];
  const rest = { sync: "peer", interval: "4s", warmup: "20s", faults };
  const result = await missed({ skewMax: "30ms" }, [{ count }], rest);
  expect(result).toMatchObject({ nodes: ["a2", expect.any(String)], atS: expect.closeTo(60, -1) });
});

test("with no samples, the boards that gave none are blamed at the end", async () => {
  expect(await missed(PIN_SKEW, [lamp(), { code: "0" }])).toMatchObject({ nodes: ["b"], atS: 60 });
  for (const expected of [{ errorMax: "1s" }, { published: { topic: "t", min: 1 } }]) {
    expect(await missed(expected, [{ code: "0" }])).toMatchObject({ nodes: ["a"], atS: 60 });
  }
});

test("a violation names its own board's faults, in force or just over", async () => {
  const faults = [
    { at: "1s", kind: "outage", node: "a1", for: "1min" },
    { at: "2s", kind: "clock-step", node: "a2", by: "1s" },
  ];
  const code = 'setTimeout(function () { throw "jammed"; }, 5000);';
  const result = await run({ nodes: [{ code, count: 3 }], faults });
  const texts = failuresOf(result).map(({ node, circumstances }) => `${node} ${circumstances}`);
  expect(texts.sort()).toEqual([
    "a1 during the outage at 1s for 1min",
    "a2 after the clock-step at 2s",
    "a3 ",
  ]);
  expect(distinctFailuresOf(result).map(({ nodes }) => nodes.sort())).toEqual([["a1", "a2", "a3"]]);
});

test("the board that failed the run ranks first, though its error is the least", async () => {
  const result = await run({
    duration: "1min",
    nodes: [
      { count: 3, link: "weak-signal" },
      { link: "ideal", oscillator: "tcxo" },
    ],
    faults: [{ at: "20s", kind: "outage", node: "b", for: "1min" }],
    expect: { syncedFraction: 0.8 },
  });
  expect(worstFirst(result)[0]).toBe(3);
  expect(worstFirst({ ...result, expectations: [] }).at(-1)).toBe(3);
});
