import { expect, test } from "vitest";
import { admit, startEvidence } from "../../../firmware/core/bound.js";
import { refine, startEstimate } from "../../../firmware/core/estimate.js";
import { Random } from "../../../sim/physics/random.js";

const RATE = 1.04;

/** A slow board with an RC oscillator, whose gateway begins a new era now and then. */
function* exchangesOf(seed) {
  const random = Random.fromSeed(seed);
  const state = {
    tolerance: 0.15,
    stability: 0.3,
    filters: [],
    guessRawMs: 0,
    guessRate: 1,
    entryMs: 0,
    departureMs: 0,
  };
  startEstimate(state, state.tolerance);
  let evidence;
  let sentMs = 0;
  for (let count = 0; count < 60; count++) {
    const askedMs = sentMs + 5 + 200 * random.next() ** 3;
    const arrivedMs = askedMs + 5 + 400 * random.next() ** 2;
    const exchange = {
      arrivedRawMs: arrivedMs / RATE,
      tripRawMs: (arrivedMs - sentMs) / RATE,
      askedMs,
      repliedMs: askedMs,
    };
    const isFresh = count === 0 || random.next() < 0.1;
    if (isFresh) evidence = startEvidence(state, exchange.arrivedRawMs);
    admit(state, evidence, exchange);
    refine(state, exchange, evidence, isFresh);
    yield state;
    sentMs = arrivedMs + (random.next() < 0.5 ? 500 : 16_000);
  }
}

test("through new eras no variance turns negative, and a rate once learned is kept", () => {
  let varianceMin = Infinity;
  let missMax = 0;
  for (let seed = 1; seed <= 300; seed++) {
    for (const { filters, guessRate, guessRawMs } of exchangesOf(seed)) {
      for (const { timeTime, rateRate, floorFloor } of filters)
        varianceMin = Math.min(varianceMin, timeTime, rateRate, floorFloor);
      if (guessRawMs > 120_000) missMax = Math.max(missMax, Math.abs(guessRate - RATE));
    }
  }
  expect(varianceMin).toBeGreaterThanOrEqual(0);
  expect(missMax).toBeLessThan(0.01);
});
