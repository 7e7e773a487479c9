import fc from "fast-check";
import { expect, test } from "vitest";
import { admit, provenAt, startEvidence } from "../../../firmware/core/bound.js";
import { refine, startEstimate } from "../../../firmware/core/estimate.js";

const EPOCH_MS = 1_798_690_776_000;
const unit = fc.oneof(fc.constantFrom(0, 1), fc.double({ min: 0, max: 1, noNaN: true }));
const spanMs = fc.oneof(
  fc.constant(0),
  unit.map((share) => 10 ** (share * 9 - 3)),
);
const rating = fc.constantFrom(
  { tolerance: 100e-6, stability: 20e-6 },
  { tolerance: 100e-6, stability: 0 },
  { tolerance: 0.01, stability: 200e-6 },
  { tolerance: 0.15, stability: 0.3 },
);
// Each leg runs at its own speed, often at the very edge of what the rating allows.
const leg = fc.record({ spanMs, speedShare: unit });
const rounds = fc.array(fc.record({ idle: leg, up: leg, down: leg }), {
  minLength: 1,
  maxLength: 60,
});

function* walk(oscillator, bandShare: number, rawStartMs: number, steps) {
  const width = Math.min(oscillator.stability, 2 * oscillator.tolerance);
  const slowest = 1 - oscillator.tolerance + bandShare * (2 * oscillator.tolerance - width);
  let [trueMs, rawMs] = [0, 0];
  const pass = ({ spanMs, speedShare }) => {
    trueMs += spanMs;
    rawMs += spanMs * (slowest + speedShare * width);
    return { trueMs: EPOCH_MS + trueMs, rawMs: rawStartMs + rawMs };
  };
  for (const { idle, up, down } of steps) {
    const [sent, served, arrived] = [pass(idle), pass(up), pass(down)];
    const exchange = {
      arrivedRawMs: arrived.rawMs,
      tripRawMs: arrived.rawMs - sent.rawMs,
      askedMs: served.trueMs + 0.003,
      repliedMs: served.trueMs - 0.003,
      repliedEra: 1,
    };
    yield { sent, arrived, exchange };
  }
}

const histories = [rating, unit, fc.constantFrom(0, EPOCH_MS), rounds] as const;

test("any oscillator within its rating stays inside the interval, forward and backward", () => {
  const property = fc.property(...histories, (oscillator, band, rawStartMs, steps) => {
    const evidence = startEvidence(oscillator, rawStartMs);
    const expectInside = ({ trueMs, rawMs }) => {
      const { fromMs, untilMs } = provenAt(oscillator, evidence, rawMs);
      expect(fromMs).toBeLessThanOrEqual(trueMs);
      expect(untilMs).toBeGreaterThanOrEqual(trueMs);
    };
    const past = [];
    for (const { sent, arrived, exchange } of walk(oscillator, band, rawStartMs, steps)) {
      if (past.length > 0) expectInside(sent);
      expect(admit(oscillator, evidence, exchange)).toBe(true);
      past.push(sent);
      for (const moment of [arrived, sent, past[0]]) expectInside(moment);
      // An interval of all time would pass the lines above.
      const tripMs = exchange.tripRawMs / (1 - oscillator.tolerance);
      expect(evidence.highMs - evidence.lowMs).toBeLessThan(tripMs + 0.01);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 400 });
});

test("the estimate stays finite and within the tolerance on any such history", () => {
  const property = fc.property(...histories, (oscillator, band, rawStartMs, steps) => {
    const state = {
      ...oscillator,
      filters: [],
      guessRawMs: rawStartMs,
      guessMs: 0,
      guessRate: 1,
      entryMs: 0,
      departureMs: 0,
    };
    const evidence = startEvidence(oscillator, rawStartMs);
    startEstimate(state, oscillator.tolerance);
    for (const { exchange } of walk(oscillator, band, rawStartMs, steps)) {
      const isFresh = evidence.lowMs === 0;
      admit(oscillator, evidence, exchange);
      refine(state, exchange, evidence, isFresh);
      expect(Number.isFinite(state.guessMs)).toBe(true);
      expect(1 / state.guessRate).toBeGreaterThan(1 - oscillator.tolerance - 1e-9);
      expect(1 / state.guessRate).toBeLessThan(1 + oscillator.tolerance + 1e-9);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 400 });
});

test("a learned rate holds a resonator that is 0.9% off to little more than its stability", () => {
  const oscillator = { tolerance: 0.01, stability: 200e-6 };
  const evidence = startEvidence(oscillator, 0);
  const [idle, quick] = [16_000, 2].map((spanMs) => ({ spanMs, speedShare: 0.5 }));
  const steps = Array(60).fill({ idle, up: quick, down: quick });
  for (const { exchange } of walk(oscillator, 0.05, 0, steps))
    admit(oscillator, evidence, exchange);
  const { fromMs, untilMs } = provenAt(oscillator, evidence, evidence.atRawMs + 100_000);
  expect((untilMs - fromMs) / 2).toBeGreaterThan(20);
  expect((untilMs - fromMs) / 2).toBeLessThan(24);
});

test("an oscillator outside its rating contradicts the evidence", () => {
  const claimed = { tolerance: 100e-6, stability: 20e-6 };
  const evidence = startEvidence(claimed, 0);
  const [idle, quick] = [16_000, 2].map((spanMs) => ({ spanMs, speedShare: 0 }));
  const steps = Array(2).fill({ idle, up: quick, down: quick });
  const verdicts = [...walk({ tolerance: 900e-6, stability: 0 }, 0, 0, steps)].map(({ exchange }) =>
    admit(claimed, evidence, exchange),
  );
  expect(verdicts).toEqual([true, false]);
});
