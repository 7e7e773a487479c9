/** The figures that filter.ts gives for its constants, against the normal distribution. */
import { expect, test } from "vitest";
import {
  EDGE_CURVATURE,
  EDGE_SLOPE,
  EDGE_WIDTH,
  TAIL_SPREADS_MIN,
} from "../../../firmware/core/filter.js";

const STEP = 0.001;
const density = (z: number) => Math.exp((-z * z) / 2) / Math.sqrt(2 * Math.PI);
const fitAt = (z: number, width: number) => 1 / (1 + Math.exp(-4 * Math.asinh(z / width)));

function worstMiss(width: number) {
  let [normal, worst] = [0, 0];
  for (let z = -8; z < 8; z += STEP) {
    normal += density(z - STEP / 2) * STEP;
    worst = Math.max(worst, Math.abs(fitAt(z, width) - normal));
  }
  return worst;
}

test("the edge is within 0.07 of the normal distribution, and a width of 2.3 within 0.02", () => {
  expect(worstMiss(EDGE_WIDTH)).toBeLessThan(0.07);
  expect(worstMiss(2.3)).toBeLessThan(0.02);
});

test("at the edge, the slope is near the exact one, and the curvature between its two derivations", () => {
  const exactSlope = density(0) / 0.5;
  expect(Math.abs(EDGE_SLOPE * 0.5 - exactSlope)).toBeLessThan(0.05);
  const ownDerivative = (EDGE_SLOPE * (fitAt(STEP, EDGE_WIDTH) - 0.5)) / STEP;
  expect(EDGE_CURVATURE / 4).toBeGreaterThan(exactSlope ** 2);
  expect(EDGE_CURVATURE / 4).toBeLessThan(Math.min(ownDerivative, 1));
});

test("a blurred wait is about as dense as the normal's peak at most", () => {
  expect(1 / TAIL_SPREADS_MIN).toBeCloseTo(density(0), 2);
});
