/** How an oscillator's rate varies: a series of spans, each with a constant rate. */
import { endsOf, type Random, type Range } from "./random.js";
import type { Trace } from "./trace.js";

/** A sine wave, whose phase is drawn from the seed. */
export interface TemperatureProfile {
  meanC: Range;
  /** Either side of the mean. */
  swingC: number;
  periodMs: number;
}

/** The rate error as a polynomial in the temperature's distance from `referenceC`. */
export interface TemperatureCurve {
  referenceC: number;
  ppmPerC: number;
  ppmPerC2: number;
  ppmPerC3: number;
}

/** The terms add up. Positive is fast. */
export interface RateModel {
  kind: "model";
  offsetPpm: Range;
  temperature: TemperatureProfile;
  curve: TemperatureCurve;
  agingPpmPerYear: Range;
  /** The standard deviation of each second's white frequency noise. */
  whiteNoisePpm: number;
  /** The standard deviation of each second's step of a random walk. */
  randomWalkPpm: number;
  /** The walk is reflected here, either side of zero. */
  randomWalkPpmMax: number;
}

/** It holds all the state that the next span depends on, so a copy can run ahead. */
export class Span {
  index = -1;
  startMs = 0;
  endMs = 0;
  /** Raw time minus true time, at `startMs`. */
  gainMs = 0;
  ratePpm = 0;
  walkPpm = 0;

  gainMsAt(trueMs: number): number {
    return this.gainMs + (trueMs - this.startMs) * this.ratePpm * 1e-6;
  }

  copy(other: Span): this {
    this.index = other.index;
    this.startMs = other.startMs;
    this.endMs = other.endMs;
    this.gainMs = other.gainMs;
    this.ratePpm = other.ratePpm;
    this.walkPpm = other.walkPpm;
    return this;
  }
}

/** Sets the rate and the end of a span that has just begun. */
export type FillSpan = (span: Span) => void;

const SPAN_MS = 1000;
const YEAR_MS = 365.25 * 86_400_000;
/** Noise is uniform, not Gaussian, so that a rating can cover it. This width gives variance 1. */
const NOISE_WIDTH = Math.sqrt(12);

function curvePpm(curve: TemperatureCurve, temperatureC: number): number {
  const awayC = temperatureC - curve.referenceC;
  return awayC * (curve.ppmPerC + awayC * (curve.ppmPerC2 + awayC * curve.ppmPerC3));
}

function reflect(value: number, limit: number): number {
  if (Math.abs(value) <= limit) return value;
  return Math.sign(value) * Math.max(2 * limit - Math.abs(value), -limit);
}

export function modelledRate(model: RateModel, random: Random): FillSpan {
  const { curve, temperature, randomWalkPpmMax } = model;
  const constants = random.fork("constants");
  const offsetPpm = constants.draw(model.offsetPpm);
  const agingPpmPerMs = constants.draw(model.agingPpmPerYear) / YEAR_MS;
  const meanC = constants.draw(temperature.meanC);
  const phaseRadians = constants.between(0, 2 * Math.PI);
  const radiansPerMs = (2 * Math.PI) / temperature.periodMs;
  const white = random.fork("white noise");
  const walk = random.fork("random walk");
  const whiteWidthPpm = model.whiteNoisePpm * NOISE_WIDTH;
  const walkWidthPpm = model.randomWalkPpm * NOISE_WIDTH;

  return (span) => {
    const stepPpm = (walk.at(span.index) - 0.5) * walkWidthPpm;
    const swingC = temperature.swingC * Math.sin(phaseRadians + span.startMs * radiansPerMs);
    span.endMs = span.startMs + SPAN_MS;
    span.walkPpm = reflect(span.walkPpm + stepPpm, randomWalkPpmMax);
    span.ratePpm =
      offsetPpm +
      curvePpm(curve, meanC + swingC) +
      agingPpmPerMs * span.startMs +
      span.walkPpm +
      (white.at(span.index) - 0.5) * whiteWidthPpm;
  };
}

export function tracedRate({ timeMs, ratePpm }: Trace): FillSpan {
  return (span) => {
    span.endMs = span.index + 1 < timeMs.length ? timeMs[span.index + 1] : Infinity;
    span.ratePpm = ratePpm[span.index];
  };
}

/** A rating that the model meets on every seed, for a run of this length. It errs on the wide side. */
export function worstCase(
  model: RateModel,
  durationMs: number,
): { tolerancePpm: number; stabilityPpm: number } {
  const largest = (range: Range, from = 0): number =>
    Math.max(...endsOf(range).map((end) => Math.abs(end - from)));
  const { curve, temperature } = model;
  const awayC = largest(temperature.meanC, curve.referenceC) + temperature.swingC;
  const [linear, square, cube] = [curve.ppmPerC, curve.ppmPerC2, curve.ppmPerC3].map(Math.abs);
  const heatPpm = awayC * (linear + awayC * (square + awayC * cube));
  const slopePpmPerC = linear + awayC * (2 * square + awayC * 3 * cube);
  const agingPpm = (largest(model.agingPpmPerYear) * durationMs) / YEAR_MS;
  const walkPpm = model.randomWalkPpm > 0 ? model.randomWalkPpmMax : 0;
  const noisePpm = walkPpm + (model.whiteNoisePpm * NOISE_WIDTH) / 2;
  return {
    tolerancePpm: largest(model.offsetPpm) + heatPpm + agingPpm + noisePpm,
    stabilityPpm: 2 * temperature.swingC * slopePpmPerC + agingPpm + 2 * noisePpm,
  };
}
