/** The gateway's handovers and the board's use of them, against histories whose truth is known. */
import fc from "fast-check";
import { expect, test } from "vitest";
import { ORDER_TOOLS } from "../../../../firmware/client/order.js";
import { compareAcrossEras, followEras } from "../../../../firmware/core/order/eras.js";
import type { PastEra } from "../../../../gateway/services/clock-memory.js";
import { formatEras, handoversOf } from "../../../../gateway/services/handovers.js";
import { around, NOON_MS, stampFrom } from "./rig.js";

const HOUR_MS = 3_600_000;
const at = (era: number, timeMs: number) => stampFrom("a", 1, around(timeMs, 2, era));
const past = (era: number, startMs: number, lastServedMs: number, nextOffsetMs?: number) =>
  ({ era, startMs, lastServedMs, nextOffsetMs, ratePpm: 0 }) satisfies PastEra;

/** Era 3 ends at noon. Era 9 is next, and begins an hour before noon. */
const setBack = (nextOffsetMs?: number) => [
  past(3, 0, NOON_MS, nextOffsetMs),
  past(9, NOON_MS - HOUR_MS, NOON_MS),
];

test.each([
  ["before the end, and after the start", -10, 10, "before", "before"],
  ["in holdover, long before the other", 5000, 60_000, "before", "before"],
  ["in holdover, a little before the other", 50_000, 50_010, "before", "unknown"],
  ["in holdover, at about the same time", 50_000, 50_003, "unknown", "unknown"],
  ["in holdover, after the other", 50_010, 50_000, "after", "unknown"],
  ["after an edge that the new era dates before its start", -10, -5000, "after", "unknown"],
])("%s", (_, sinceEndMs, sinceStartMs, withOneRawClock, afterReboot) => {
  const [a, b] = [at(3, NOON_MS + sinceEndMs), at(9, NOON_MS - HOUR_MS + sinceStartMs)];
  const verdicts = [-HOUR_MS, undefined].map((offsetMs) =>
    compareAcrossEras(a, b, handoversOf(setBack(offsetMs))),
  );
  expect(verdicts).toEqual([withOneRawClock, afterReboot]);
});

test("an era that is not listed, and a stamp with no time, stay unknown", () => {
  const handovers = handoversOf(setBack(-HOUR_MS));
  for (const other of [at(2, 0), at(5, NOON_MS), at(10, NOON_MS), stampFrom("a", 1)]) {
    expect(compareAcrossEras(at(3, 1000), other, handovers)).toBe("unknown");
    expect(compareAcrossEras(other, at(9, NOON_MS), handovers)).toBe("unknown");
  }
});

test.each(["", "12", "[2,[]]", "{}", "[1,[]]"])("the message %j proves nothing", (text) => {
  let hear!: (text: string, topic: string) => void;
  const clock = { prefix: "site", subscribe: (_: string, fn: typeof hear) => (hear = fn) };
  const compareTime = followEras(clock as never, ORDER_TOOLS.fromJson);
  const verdicts = () => [at(3, 2000), at(9, NOON_MS)].map((b) => compareTime(at(3, 1000), b));
  hear(formatEras(setBack()), "site/eras");
  expect(verdicts()).toEqual(["before", "before"]);
  hear(text, "site/eras");
  expect(verdicts()).toEqual(["before", "unknown"]);
});

test("no verdict is wrong, and an event within its era precedes those of every later one", () => {
  const between = (min: number, max: number) => fc.integer({ min, max });
  const era = fc.record({
    skipped: between(0, 2),
    lastsMs: between(100, 100_000),
    downMs: fc.oneof(fc.constant(0), between(0, 100_000)),
    stepMs: fc.oneof(between(-50, 50), between(-HOUR_MS, HOUR_MS)),
    ratePpm: fc.oneof(between(-50, 50), between(-40_000, 40_000)),
    steeringPpm: between(-5, 5),
    // A pause is time that the raw clock misses, unknown to the host, and the wall clock does not.
    ending: fc.constantFrom("one raw clock", "reboot", "pause"),
  });
  const event = fc.record({ index: between(0, 3), share: between(-100, 300) });
  const seen = { before: 0, after: 0, unknown: 0 };
  const property = fc.property(
    fc.array(era, { minLength: 4, maxLength: 4 }),
    event,
    between(0, 3),
    fc.oneof(between(-20, 20), between(-200_000, 200_000)),
    (drawn, { index, share }, otherIndex, laterMs) => {
      let [number, fromMs, startMs] = [0, 0, NOON_MS + 0.37];
      const eras = drawn.map(
        ({ skipped, lastsMs, downMs, stepMs, ratePpm, steeringPpm, ending }) => {
          const own = { era: (number += 1 + skipped), fromMs, untilMs: fromMs + lastsMs, startMs };
          const rate = 1 + (ratePpm + steeringPpm) / 1e6;
          const timeAt = (trueMs: number) => own.startMs + (trueMs - own.fromMs) * rate;
          fromMs += lastsMs + downMs;
          startMs = timeAt(fromMs) + (ending === "pause" ? Math.abs(stepMs) : stepMs);
          const ranOnMs = timeAt(ending === "pause" ? own.untilMs : fromMs);
          const nextOffsetMs = ending === "reboot" ? undefined : startMs - ranOnMs;
          return { ...own, timeAt, ratePpm, lastServedMs: timeAt(own.untilMs), nextOffsetMs };
        },
      );
      const [one, other] = [eras[index], eras[otherIndex]];
      const trueMs = one.fromMs + ((one.untilMs - one.fromMs) * share) / 100;
      const exact = ({ era, timeAt }: typeof one, ms: number) =>
        stampFrom("a", 1, around(timeAt(ms), 0.001, era));
      const [a, b] = [exact(one, trueMs), exact(other, trueMs + laterMs)];
      const verdict = compareAcrossEras(a, b, handoversOf(eras));
      if (index !== otherIndex) seen[verdict]++;
      if (verdict !== "unknown") expect(Math.sign(laterMs)).toBe(verdict === "before" ? 1 : -1);
      if (index < otherIndex && trueMs < one.untilMs && trueMs + laterMs > other.fromMs + 20) {
        expect([verdict, compareAcrossEras(b, a, handoversOf(eras))]).toEqual(["before", "after"]);
      }
    },
  );
  fc.assert(property, { seed: 1, numRuns: 5000 });
  expect(Math.min(seen.before, seen.after, seen.unknown)).toBeGreaterThan(200);
});
