/** The scenario format as it is written. Durations come out in milliseconds. */
import { z } from "zod";
import { DURATION_HINT, DURATION_MS_MAX } from "../../input/duration.js";
import {
  describeUnknown,
  duration,
  fraction,
  mapping,
  matching,
  oneOf,
  presetOr,
  range,
} from "../../input/fields.js";
import { BOARD_PROFILES } from "../../toolchain/boards/profiles.js";
import { peerKeys } from "./peers.js";
import { LINK_PRESETS, type LinkPreset } from "../physics/link-presets.js";
import { OSCILLATOR_PRESETS, type OscillatorPreset } from "../physics/oscillator-presets.js";
import { BOARDS_MAX, DRIFT_PPM_MAX, RATE_PPM_MAX, SLEW_PPM_MAX } from "./limits.js";
import type { Fault } from "./types.js";

const MICROSECOND_MS = 0.001;
const CENTURY_MS = 100 * DURATION_MS_MAX;

const span = duration(MICROSECOND_MS);
const step = duration(-CENTURY_MS, CENTURY_MS);
const ppm = z.number().min(-RATE_PPM_MAX).max(RATE_PPM_MAX);
const size = z.number().min(0);
const path = z.string().min(1);
const pin = matching(/^[A-Z][A-Z0-9_]*$/, "a pin name such as D4");
const pinAddress = matching(/^[^.]+\.[A-Z][A-Z0-9_]*$/, "a board and a pin such as lamp1.D4");
const nodeName = z.string().describe("A board's id, or an entry's id for all of its boards");

const oscillatorPreset = oneOf("oscillator", Object.keys(OSCILLATOR_PRESETS) as OscillatorPreset[]);
const rate = mapping({
  preset: oscillatorPreset,
  offsetPpm: range(ppm),
  temperature: mapping({
    meanC: range(z.number()),
    swingC: size,
    period: duration(10_000),
  }).partial(),
  curve: mapping({
    referenceC: z.number(),
    ppmPerC: z.number(),
    ppmPerC2: z.number(),
    ppmPerC3: z.number(),
  }).partial(),
  agingPpmPerYear: range(ppm),
  whiteNoisePpm: size,
  randomWalkPpm: size,
  randomWalkPpmMax: size,
}).partial();
const oscillator = mapping({
  ...rate.shape,
  resolution: duration(MICROSECOND_MS, 1000).optional(),
  sleep: presetOr(oscillatorPreset, rate),
});

const linkPreset = oneOf("link", Object.keys(LINK_PRESETS) as LinkPreset[]);
const link = mapping({
  preset: linkPreset,
  floor: range(duration(), DURATION_HINT),
  asymmetry: duration(-DURATION_MS_MAX),
  jitter: duration(),
  softJitter: duration(),
  tail: mapping({ chance: fraction, median: duration() }).partial(),
  loss: mapping({ chance: fraction, retransmit: duration() }).partial(),
  congestion: mapping({ gap: duration(1000), spell: duration(), queue: duration() }).partial(),
  beacon: duration(),
  roaming: mapping({
    stay: duration(1000),
    extra: range(duration(), DURATION_HINT),
  }).partial(),
  splitChance: fraction,
  nagleStall: duration(),
  join: range(duration(), DURATION_HINT).describe("How long joining Wi-Fi takes"),
}).partial();

const expectations = mapping({
  errorP99: duration(),
  errorMax: duration(),
  boundMax: duration().describe("The most that the bound's half-width may be"),
  skewMax: duration().describe("The most that two peers' clocks may differ"),
  syncWithin: duration(),
  syncedFraction: fraction,
  pinSkew: mapping({ pin, max: duration() }),
  pinExclusive: pin.describe("A pin that is never high on two boards at once"),
  published: mapping({ topic: z.string().min(1), min: z.int().min(0) }),
})
  .partial()
  .meta({ id: "expectations" });

const boardNames = BOARD_PROFILES.map((profile) => profile.name);
const node = mapping({
  id: matching(
    /^(?!(?:constructor|__proto__)$)[A-Za-z0-9_-]+$/,
    "a name made of letters, digits, - and _ (not constructor or __proto__)",
  ),
  count: z
    .int()
    .min(1)
    .max(BOARDS_MAX, `A scenario may have at most ${BOARDS_MAX} boards`)
    .optional()
    .describe("Makes ID1 to IDn"),
  board: oneOf("board", boardNames).default("ESP32"),
  app: path.optional().describe("Without it, the board only keeps time"),
  stubs: path.optional().describe("A script that stands in for I2C, SPI and drivers"),
  config: z.record(z.string(), z.json()).default({}).describe("The app's clock.config"),
  bluetooth: z.boolean().default(false).describe("Leaves an ESP32's Bluetooth on"),
  oscillator: presetOr(oscillatorPreset, oscillator),
  link: presetOr(linkPreset, link),
  trace: path.optional().describe("A CSV file that replaces oscillator and link"),
  rating: mapping({
    tolerancePpm: size.max(RATE_PPM_MAX),
    stabilityPpm: size.max(2 * RATE_PPM_MAX),
  })
    .partial()
    .optional(),
  handlerTime: duration(0, 10_000).optional(),
  expect: expectations.default({}),
});

const input = mapping({
  at: duration(),
  every: duration(1),
  node: nodeName,
  pin,
  value: fraction,
  topic: matching(/^[^+#]+$/, "a topic with no wildcards"),
  payload: z.json().describe("Text is sent as it is, and anything else as JSON"),
  retain: z.boolean().describe("The broker keeps it for later subscribers"),
  qos: z.literal([0, 1], "Expected 0 or 1").describe("At 1, it waits for a board that is away"),
}).partial();

const wire = mapping({ from: pinAddress, to: pinAddress, delay: duration().default(0) });

const onGateway = { at: duration() };
const onNode = { ...onGateway, node: nodeName.optional() };
const faultKinds = [
  mapping({
    kind: z.enum(["outage", "half-open", "duplicate", "stall", "sleep", "torn-write"]),
    ...onNode,
    for: span,
  }),
  mapping({
    kind: z.enum(["delay"]),
    ...onNode,
    direction: oneOf("direction", ["up", "down"]),
    by: duration(),
    for: span,
  }),
  mapping({ kind: z.enum(["reboot", "upgrade"]), ...onNode }),
  mapping({
    kind: z.enum(["memory-shortage"]),
    ...onNode,
    free: z.int().min(0).optional().describe("The variables, or bytes, that it reports as free"),
    for: span,
  }),
  mapping({
    kind: z.enum(["unlike-reducer"]),
    ...onNode,
    does: oneOf("behaviour", ["ignore", "throw"]).default("ignore"),
    for: span,
  }),
  mapping({ kind: z.enum(["crash"]), ...onNode, for: span.optional() }),
  mapping({ kind: z.enum(["clock-step"]), ...onNode, by: step }),
  mapping({
    kind: z.enum(["drift"]),
    ...onNode,
    byPpm: z.number().min(-DRIFT_PPM_MAX).max(DRIFT_PPM_MAX),
    for: span.optional(),
  }),
  mapping({ kind: z.enum(["gateway-step"]), ...onGateway, by: step }),
  mapping({
    kind: z.enum(["gateway-slew"]),
    ...onGateway,
    byPpm: z.number().min(-SLEW_PPM_MAX).max(SLEW_PPM_MAX),
    for: span,
  }),
  mapping({ kind: z.enum(["gateway-stop", "gateway-restart"]), ...onGateway, for: span }),
  mapping({
    kind: z.enum(["gateway-restore"]),
    ...onGateway,
    age: duration().describe("How long before `at` the copy was made"),
    by: step.optional().describe("How wrong the host's date then is"),
    image: z.boolean().default(false).describe("The whole card goes back, so no file shows it"),
    for: span,
  }),
] as const;
export const FAULT_KINDS = faultKinds.flatMap((each): Fault["kind"][] => each.shape.kind.options);
const fault = z.discriminatedUnion("kind", faultKinds, {
  error: (issue) =>
    issue.code === "invalid_union"
      ? describeUnknown("fault", (issue.input as { kind?: unknown }).kind, FAULT_KINDS)
      : undefined,
});

const START_HINT = "Expected a date, or a time with its zone, such as 2038-01-19T03:00:00Z";
const start = z
  .union([z.iso.datetime({ offset: true }), z.iso.date()], START_HINT)
  .transform(Date.parse)
  // Later than this, whole microseconds no longer fit in a double.
  .refine((ms) => ms >= 0 && ms < Date.UTC(2200, 0), "Must be in the years 1970 to 2199");

export const scenarioSchema = mapping({
  $schema: z.string().optional(),
  duration: duration(1),
  warmup: duration().default(0).describe("Left out of error figures, never out of the promises"),
  start: start.prefault("2026-01-01T00:00:00Z"),
  timezone: z
    .string()
    .min(1)
    .optional()
    .describe("Of Date and the calendar, such as Europe/Berlin"),
  seed: z.int().min(0).default(1),
  interval: duration(100).optional().describe("The mean time between sync requests"),
  ...peerKeys,
  nodes: z.array(node).min(1, "List at least one node"),
  inputs: z.array(input).default([]),
  wires: z.array(wire).default([]),
  faults: z.array(fault).default([]),
  chaos: z.boolean().default(false).describe("Adds faults drawn from the seed"),
  expect: expectations.default({}),
}).meta({ title: "driftlock scenario" });

/** What a scenario file holds, and what `resolveScenario` takes. */
export type ScenarioFile = z.input<typeof scenarioSchema>;
/** One entry of its `faults`, with a unit on every duration. */
export type WrittenFault = WithUnits<z.input<typeof fault>>;
type WithUnits<Entry> = { [Key in keyof Entry]: Exclude<Entry[Key], 0> };

export type ParsedScenario = z.output<typeof scenarioSchema>;
export type ParsedNode = z.output<typeof node>;
export type ParsedRate = z.output<typeof rate>;

/** The contents of scenario.schema.json, which editors use. */
export function scenarioJsonSchema(): object {
  return z.toJSONSchema(scenarioSchema, { io: "input", target: "draft-7" });
}
