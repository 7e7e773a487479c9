import fc from "fast-check";
import { expect, test } from "vitest";
import { VERIFY_LIMITS } from "../../../firmware/core/verify-wire.js";
import type { Bench } from "../../../toolchain/bench/types.js";
import { matchPulse, RoundJoiner, type EdgeReading } from "../../../toolchain/verify/matching.js";
import { buildReport } from "../../../toolchain/verify/reporter.js";
import { Tally } from "../../../toolchain/verify/tally.js";
import { judgeEvidence, judgePairs } from "../../../toolchain/verify/verdict.js";
import { planWiring } from "../../../toolchain/verify/wiring.js";
import { SENDERS_MAX, VerifyReports } from "../../../gateway/site/verify-reports.js";

const stamp = (nowUs: number, era = 1, widthUs = 20_000): EdgeReading => ({
  nowUs,
  widthUs,
  bounds: { earliestUs: nowUs - 500, latestUs: nowUs + 500, era },
});
const limits = { maxSkewMs: 1, durationMs: 60_000 };
const evidence = { sawEdges: [true, true], hasBounds: true };

function tallyOf(...sightings: EdgeReading[][][]) {
  const tally = new Tally(["a", "b"]);
  for (const [index, sighting] of sightings.entries()) tally.add(sighting, index);
  return tally;
}

test("an outside source's stamps are only ever matched with those of the same pulse", () => {
  // Each of three boards misses a pulse, or shows it in its own round or the next.
  const pulse = fc.record({
    gap: fc.integer({ min: 2, max: 5 }),
    lags: fc.array(fc.option(fc.nat(1)), { minLength: 3, maxLength: 3 }),
  });
  const property = fc.property(fc.array(pulse), (pulses) => {
    const rounds: EdgeReading[][][] = Array.from({ length: 5 * pulses.length + 3 }, () => [
      [],
      [],
      [],
    ]);
    let at = 0;
    for (const [number, { gap, lags }] of pulses.entries()) {
      at += gap + 1;
      for (const [board, lag] of lags.entries())
        if (lag !== null) (rounds[at + lag] ??= [[], [], []])[board].push(stamp(number));
    }
    const joiner = new RoundJoiner();
    const matched = [...rounds, undefined]
      .map((round) => joiner.add(round ?? [[], [], []]))
      .flatMap((sighting) => {
        const stamps = Array.isArray(sighting) && matchPulse(sighting);
        return stamps ? [stamps.map(({ nowUs }) => nowUs)] : [];
      });
    expect(matched).toEqual(
      pulses.flatMap(({ lags }, number) => (lags.includes(null) ? [] : [[number, number, number]])),
    );
  });
  fc.assert(property, { seed: 1 });
});

test("a source too fast for the rounds gives no match, even in its tail", () => {
  const joiner = new RoundJoiner();
  const both = [[stamp(1)], [stamp(2)]];
  expect([both, both, both, both, [[], []]].map((round) => joiner.add(round))).toEqual([
    undefined,
    undefined,
    "crowded",
    undefined,
    undefined,
  ]);
});

test("a glitch in place of a missed pulse is not matched, and an RC oscillator's width is", () => {
  expect(matchPulse([[stamp(0)], [stamp(0, 1, 30)]])).toBeUndefined();
  expect(matchPulse([[stamp(0, 1, 18_000)], [stamp(0, 1, 22_000)]])).toHaveLength(2);
});

test("the limit and touching bounds pass, a microsecond more fails, and eras are not compared", () => {
  const kinds = (other: EdgeReading) =>
    judgePairs(tallyOf([[stamp(0)], [other]]), 1).map(({ kind }) => kind);
  expect(kinds(stamp(1000))).toEqual([]);
  expect(kinds(stamp(1001))).toEqual(["disjoint", "skew"]);
  expect(kinds(stamp(-1001))).toEqual(["disjoint", "skew"]);
  expect(kinds(stamp(1001, 2))).toEqual(["skew"]);
});

test("thin evidence fails", () => {
  const [good, missed, split] = [[stamp(0)], [], [stamp(0, 2)]].map((stamps) => [
    [stamp(0)],
    stamps,
  ]);
  const judge = (sightings: EdgeReading[][][], more = {}) =>
    judgeEvidence(tallyOf(...sightings), { ...evidence, ...more })[0]?.message;
  expect(judge([good, good, good, good, missed])).toBeUndefined();
  expect(judge([])).toMatch(/Only 0 of 0/);
  expect(judge([good, good])).toMatch(/3 are needed/);
  expect(judge([good, good, good, missed])).toMatch(/b missed 1/);
  expect(judge([good, good, good], { silenceMs: 15_000 })).toMatch(/For 15s no pulse/);
  expect(judge([split, split, split])).toMatch(/never in one era/);
});

test("the largest report keeps the worst pulse, and the gateway takes it", () => {
  const ids = Array.from({ length: 12 }, (_, index) => String(index).padEnd(32, "x"));
  const tally = new Tally(ids);
  for (let pulse = 0; pulse < 4 * VERIFY_LIMITS.points; pulse++) {
    tally.add(
      ids.map((_, board) => [stamp(board * 123_456_789_012_345 + (pulse === 77 ? board : 0))]),
      pulse * 600_000,
    );
  }
  const failures = Array(70).fill({ message: "\u0001".repeat(999) });
  const reports = new VerifyReports(() => 5);
  reports.take("a", JSON.stringify(buildReport(limits, tally, failures)));
  const [{ atMs, pairs }] = reports.all();
  expect(atMs).toHaveLength(VERIFY_LIMITS.points);
  expect(pairs).toHaveLength(VERIFY_LIMITS.pairs);
  for (const { skewMs, worstMs } of pairs) expect(skewMs[atMs.indexOf(77 * 600_000)]).toBe(worstMs);
});

test("the gateway drops a bad report, and keeps only the latest senders", () => {
  const reports = new VerifyReports(() => 5);
  const report = buildReport(limits, tallyOf([[stamp(0)], [stamp(1)]]));
  for (const bad of [
    { format: 2 },
    { atMs: [] },
    { failures: [{}] },
    { more: "x".repeat(VERIFY_LIMITS.bytes) },
  ]) {
    reports.take("a", JSON.stringify({ ...report, ...bad }));
  }
  reports.take("a", "{");
  expect(reports.all()).toEqual([]);
  for (const sender of "abcdebe") reports.take(sender, JSON.stringify(report));
  expect(reports.all().map(({ sender }) => sender)).toEqual([..."abcde"].slice(-SENDERS_MAX));
});

test.for([
  [{ pin: ["D4);reset("] }, /--pin is a name such as D4/],
  [{ pin: ["D4", "D5"] }, /twice/],
  [{ pin: ["a=D4"] }, /b has no pin/],
  [{ pin: ["D4", "c=D5"] }, /--pin: .*"c"/],
  [{ only: ["a"] }, /two or more/],
  [{ driver: "c" }, /--driver: .*"c"/],
] as const)("the wiring %j is refused", ([choices, cause]) => {
  const bench = { nodes: [{ id: "a" }, { id: "b" }] } as Bench;
  expect(() => planWiring(bench, { pin: ["D4"], ...choices } as never)).toThrow(cause);
});
