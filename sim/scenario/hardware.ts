/** Lays what a node says about its oscillator and link over its board's defaults. */
import type { BoardProfile } from "../../toolchain/boards/profiles.js";
import type { LinkSpec } from "../physics/link.js";
import { LINK_PRESETS } from "../physics/link-presets.js";
import { OSCILLATOR_PRESETS, type OscillatorPreset } from "../physics/oscillator-presets.js";
import type { RateModel } from "../physics/rate.js";
import type { Trace } from "../physics/trace.js";
import type { ParsedNode, ParsedRate } from "./schema.js";
import type { ScenarioNode } from "./types.js";

export type Hardware = Pick<ScenarioNode, "oscillator" | "sleepOscillator" | "link">;

interface BoardHardware {
  awake: OscillatorPreset;
  asleep: OscillatorPreset;
  nagle: boolean;
}

const CRYSTAL_BOARD: BoardHardware = { awake: "crystal", asleep: "crystal", nagle: true };
const ESP32_BOARD: BoardHardware = { awake: "esp32", asleep: "sleep-rc", nagle: true };
const BOARD_HARDWARE: Record<string, BoardHardware> = {
  ESP32: ESP32_BOARD,
  ESP32C3: ESP32_BOARD,
  ESP32S3: ESP32_BOARD,
  ESP8266_4MB: { awake: "crystal", asleep: "sleep-rc", nagle: false },
  NODEMCU_LUA: { awake: "crystal", asleep: "sleep-rc", nagle: false },
  ESPRUINOWIFI: { awake: "tuning-fork", asleep: "tuning-fork", nagle: true },
  PICO_R1_3: { awake: "rc", asleep: "rc", nagle: true },
};

/** A write waits for the last one's acknowledgement, which Linux delays by this long. */
const NAGLE_STALL_MS = 40;
const SPLIT_CHANCE = 0.02;
/** Naming `congestion` or `roaming` turns it on, with these for the keys that are left out. */
const CONGESTION = LINK_PRESETS.congested.congestion;
const ROAMING = LINK_PRESETS.roaming.roaming;

export function resolveHardware(node: ParsedNode, profile: BoardProfile, trace?: Trace): Hardware {
  const board = BOARD_HARDWARE[profile.name] ?? CRYSTAL_BOARD;
  const oscillator = asObject(node.oscillator);
  const resolutionMs = oscillator.resolution ?? profile.resolutionUs / 1000;
  return {
    oscillator: { rate: trace ?? resolveRate(oscillator, board.awake), resolutionMs },
    sleepOscillator: { rate: resolveRate(asObject(oscillator.sleep), board.asleep), resolutionMs },
    link: trace ? { delay: trace, splitChance: 0, nagleStallMs: 0 } : resolveLink(node, board),
  };
}

/** A preset's name is short for an object with only `preset`. */
function asObject<Written>(written: Written): Partial<Extract<Written, object>> {
  const object = typeof written === "object" ? written : { preset: written };
  return object as Partial<Extract<Written, object>>;
}

function resolveRate(written: ParsedRate, boardPreset: OscillatorPreset): RateModel {
  const base = OSCILLATOR_PRESETS[written.preset ?? boardPreset];
  const { period, ...temperature } = written.temperature ?? {};
  return {
    kind: "model",
    offsetPpm: written.offsetPpm ?? base.offsetPpm,
    temperature: {
      ...base.temperature,
      ...temperature,
      periodMs: period ?? base.temperature.periodMs,
    },
    curve: { ...base.curve, ...written.curve },
    agingPpmPerYear: written.agingPpmPerYear ?? base.agingPpmPerYear,
    whiteNoisePpm: written.whiteNoisePpm ?? base.whiteNoisePpm,
    randomWalkPpm: written.randomWalkPpm ?? base.randomWalkPpm,
    randomWalkPpmMax: written.randomWalkPpmMax ?? base.randomWalkPpmMax,
  };
}

function resolveLink(node: ParsedNode, board: BoardHardware): LinkSpec {
  const { preset = "quiet", tail, loss, congestion, roaming, ...link } = asObject(node.link);
  const base = LINK_PRESETS[preset];
  const isIdeal = preset === "ideal";
  return {
    delay: {
      kind: "model",
      floorMs: link.floor ?? base.floorMs,
      asymmetryMs: link.asymmetry ?? base.asymmetryMs,
      jitterMs: link.jitter ?? base.jitterMs,
      softJitterMs: link.softJitter ?? base.softJitterMs,
      tail: {
        chance: tail?.chance ?? base.tail.chance,
        medianMs: tail?.median ?? base.tail.medianMs,
      },
      loss: {
        chance: loss?.chance ?? base.loss.chance,
        retransmitMs: loss?.retransmit ?? base.loss.retransmitMs,
      },
      congestion: congestion
        ? {
            gapMs: congestion.gap ?? CONGESTION.gapMs,
            spellMs: congestion.spell ?? CONGESTION.spellMs,
            queueMs: congestion.queue ?? CONGESTION.queueMs,
          }
        : base.congestion,
      beaconMs: link.beacon ?? base.beaconMs,
      roaming: roaming
        ? {
            stayMs: roaming.stay ?? ROAMING.stayMs,
            extraMs: roaming.extra ?? ROAMING.extraMs,
          }
        : base.roaming,
    },
    splitChance: link.splitChance ?? (isIdeal ? 0 : SPLIT_CHANCE),
    nagleStallMs: link.nagleStall ?? (board.nagle && !isIdeal ? NAGLE_STALL_MS : 0),
    joinMs: link.join,
  };
}
