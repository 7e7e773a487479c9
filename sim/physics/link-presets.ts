/** Wi-Fi conditions. docs/internals/scenario-models.md describes them. */
import { BEACON_MS, type DelayModel } from "./link.js";

const MINUTE_MS = 60_000;

const ideal: DelayModel = {
  kind: "model",
  floorMs: 1,
  asymmetryMs: 0,
  jitterMs: 0,
  softJitterMs: 0,
  tail: { chance: 0, medianMs: 18 },
  loss: { chance: 0, retransmitMs: 250 },
  congestion: { gapMs: 7 * MINUTE_MS, spellMs: 0, queueMs: 55 },
  beaconMs: 0,
  roaming: { stayMs: 0, extraMs: [2, 8] },
};

const quiet: DelayModel = {
  ...ideal,
  floorMs: [1.1, 2],
  jitterMs: 1.55,
  tail: { ...ideal.tail, chance: 0.02 },
};

export const LINK_PRESETS = {
  ideal,
  quiet,
  "soft-floor": {
    ...ideal,
    floorMs: [0.85, 1.1],
    softJitterMs: 1.2,
    tail: { chance: 0.06, medianMs: 11.5 },
  },
  congested: { ...quiet, jitterMs: 3, congestion: { ...ideal.congestion, spellMs: 5 * MINUTE_MS } },
  "power-save": { ...quiet, beaconMs: BEACON_MS },
  "weak-signal": {
    ...quiet,
    jitterMs: 6,
    tail: { chance: 0.04, medianMs: 18 },
    loss: { ...ideal.loss, chance: 0.06 },
  },
  roaming: { ...quiet, roaming: { ...ideal.roaming, stayMs: 28 * MINUTE_MS } },
} satisfies Record<string, DelayModel>;

export type LinkPreset = keyof typeof LINK_PRESETS;
