/** Kinds of oscillator, from datasheets and users' reports: docs/internals/scenario-models.md. */
import type { RateModel } from "./rate.js";

const HOUR_MS = 3_600_000;

const ideal: RateModel = {
  kind: "model",
  offsetPpm: 0,
  // A room with a thermostat.
  temperature: { meanC: 25, swingC: 1, periodMs: 6 * HOUR_MS },
  curve: { referenceC: 25, ppmPerC: 0, ppmPerC2: 0, ppmPerC3: 0 },
  agingPpmPerYear: 0,
  whiteNoisePpm: 0,
  randomWalkPpm: 0,
  randomWalkPpmMax: 2,
};

/** AT cut: a cubic that stays within 15 ppm from -40 to 85 °C. */
const crystal: RateModel = {
  ...ideal,
  offsetPpm: [-30, 30],
  curve: { ...ideal.curve, ppmPerC: -0.3, ppmPerC3: 1e-4 },
  agingPpmPerYear: [-3, 3],
  whiteNoisePpm: 0.001,
  randomWalkPpm: 0.002,
};

const rc: RateModel = {
  ...ideal,
  offsetPpm: [-100_000, 100_000],
  curve: { ...ideal.curve, ppmPerC: -300 },
  whiteNoisePpm: 5,
  randomWalkPpm: 2,
  randomWalkPpmMax: 1000,
};

export const OSCILLATOR_PRESETS = {
  ideal,
  crystal,
  esp32: { ...crystal, offsetPpm: [-10, 10] },
  "tuning-fork": {
    ...crystal,
    curve: { ...ideal.curve, ppmPerC2: -0.034 },
    agingPpmPerYear: [-5, 5],
  },
  tcxo: {
    ...ideal,
    offsetPpm: [-1, 1],
    curve: { ...ideal.curve, ppmPerC: 0.01 },
    agingPpmPerYear: [-0.5, 0.5],
    randomWalkPpm: 0.0002,
    randomWalkPpmMax: 0.1,
  },
  resonator: {
    ...ideal,
    offsetPpm: [-7000, 7000],
    curve: { ...ideal.curve, ppmPerC: 10 },
    whiteNoisePpm: 0.05,
    randomWalkPpm: 0.3,
    randomWalkPpmMax: 48,
  },
  rc,
  "sleep-rc": { ...rc, offsetPpm: [-50_000, 50_000] },
} satisfies Record<string, RateModel>;

export type OscillatorPreset = keyof typeof OSCILLATOR_PRESETS;
