import { expect, test } from "vitest";
import { InputError } from "../../../input/input-error.js";
import { parseDuration } from "../../../input/duration.js";
import { loadScenario } from "../../../sim/scenario/load.js";
import { scenarioJsonSchema } from "../../../sim/scenario/schema.js";
import { scratchFolder } from "./scratch.js";

const write = scratchFolder();
const load = (text: string | Buffer) => loadScenario(write("s.yaml", text));
const BASE = "duration: 1h\nnodes:\n  - id: lamp\n    count: 2\n";
write("short.csv", "time_s,freq_ppm,up_ms,down_ms\n0,1,1,1\n60,2,2,2\n");

test("the committed JSON Schema is current (`npx vitest run -u` rewrites it)", async () => {
  await expect(`${JSON.stringify(scenarioJsonSchema(), null, 2)}\n`).toMatchFileSnapshot(
    "../../../sim/scenario/scenario.schema.json",
  );
});

test("durations come in six units", () => {
  expect(["9us", "2 ms", "-1.5s", "10min", "4h", "7d"].map(parseDuration)).toEqual([
    0.009, 2, -1500, 600_000, 14_400_000, 604_800_000,
  ]);
  expect(() => parseDuration("10m")).toThrow('"10m" is not a duration');
});

test("a bare node is an ESP32 on quiet Wi-Fi, in YAML and in JSON", async () => {
  const scenario = await load(BASE);
  expect(scenario).toMatchObject({ durationMs: 3_600_000, seed: 1, intervalMs: 16_000 });
  expect(scenario.nodes).toMatchObject([
    { id: "lamp1", profile: { name: "ESP32" }, handlerTimeMs: undefined },
    { id: "lamp2", link: { delay: { floorMs: [1.1, 2] }, nagleStallMs: 40 } },
  ]);
  const json = JSON.stringify({ duration: "1h", nodes: [{ id: "lamp", count: 2 }] }, null, "\t");
  expect(await loadScenario(write("s.json", json))).toEqual(scenario);
  expect(structuredClone(scenario)).toEqual(scenario);
});

test("keys are laid over presets", async () => {
  const { nodes } = await load(`${BASE}    board: ESP8266_4MB
    rating: { tolerancePpm: 40 }
    oscillator:
      preset: tuning-fork
      offsetPpm: [-1, 2]
      temperature: { swingC: 10, period: 1h }
      resolution: 30us
      sleep: { offsetPpm: 6000 }
    link: { preset: power-save, floor: [1ms, 3ms], loss: { chance: 0.1 }, congestion: { queue: 1s } }
`);
  expect(nodes[0]).toMatchObject({
    rating: { tolerancePpm: 40, stabilityPpm: nodes[0].profile.rating.stabilityPpm },
    oscillator: {
      resolutionMs: 0.03,
      rate: {
        offsetPpm: [-1, 2],
        curve: { ppmPerC2: -0.034 },
        temperature: { meanC: 25, swingC: 10, periodMs: 3_600_000 },
      },
    },
    sleepOscillator: { rate: { offsetPpm: 6000, curve: { ppmPerC: -300 } } },
    link: {
      nagleStallMs: 0,
      delay: {
        floorMs: [1, 3],
        beaconMs: 102.4,
        loss: { chance: 0.1, retransmitMs: 250 },
        congestion: { spellMs: 300_000, queueMs: 1000 },
      },
    },
  });
});

test("inputs, wires, faults and expectations resolve", async () => {
  const scenario = await load(`${BASE}  - id: 007
start: 2038-01-19T04:00:00+01:00
inputs:
  - { at: 0, node: 007, pin: D5, value: 1 }
  - { every: 10min, topic: cmd, payload: 1.50 }
  - { at: 1s, topic: cmd, payload: { id: 1 }, qos: 1, retain: true }
wires: [{ from: 007.D4, to: lamp.D5, delay: 1us }]
faults:
  - { at: 1s, kind: outage, for: 2s }
  - { at: 1s, kind: crash, node: lamp }
  - { at: 1s, kind: delay, node: lamp2, direction: up, by: 5ms, for: 2s }
  - { at: 1s, kind: gateway-step, by: -3s }
expect: { errorP99: 2ms, pinSkew: { pin: D4, max: 1ms } }
`);
  expect(scenario.startMs).toBe(Date.UTC(2038, 0, 19, 3));
  expect(scenario.inputs).toEqual([
    { kind: "pin", atMs: 0, nodeIds: ["007"], pin: "D5", value: 1 },
    {
      kind: "publish",
      atMs: 600_000,
      everyMs: 600_000,
      topic: "cmd",
      payload: "1.50",
      qos: 0,
      retain: false,
    },
    { kind: "publish", atMs: 1000, topic: "cmd", payload: '{"id":1}', qos: 1, retain: true },
  ]);
  expect(scenario.wires).toEqual(
    ["lamp1", "lamp2"].map((nodeId) => ({
      from: { nodeId: "007", pin: "D4" },
      to: { nodeId, pin: "D5" },
      delayMs: 0.001,
    })),
  );
  expect(scenario.faults).toEqual([
    { kind: "outage", atMs: 1000, nodeIds: ["lamp1", "lamp2", "007"], forMs: 2000 },
    { kind: "crash", atMs: 1000, node: "lamp", nodeIds: ["lamp1", "lamp2"], forMs: Infinity },
    {
      kind: "delay",
      atMs: 1000,
      node: "lamp2",
      nodeIds: ["lamp2"],
      direction: "up",
      byMs: 5,
      forMs: 2000,
    },
    { kind: "gateway-step", atMs: 1000, byMs: -3000 },
  ]);
  expect(scenario.expect).toEqual({ errorP99Ms: 2, pinSkew: { pin: "D4", maxMs: 1 } });
});

test("a trace is loaded once, and adds no stalls", async () => {
  const { nodes } = await load(
    "duration: 2min\nnodes: [{ id: a, trace: short.csv }, { id: b, trace: ./short.csv }]",
  );
  expect(nodes[0].oscillator.rate).toBe(nodes[1].link.delay);
  expect(nodes[0].link).toMatchObject({ splitChance: 0, nagleStallMs: 0 });
});

test("an app may use what its stubs provide, and nothing else that a board lacks", async () => {
  write("stubs.js", 'exports["bme-280"] = {}; global.lamp = 1; var fan; module.exports.led = 2;');
  write("app.js", 'require("driftlock");\nconsole.log(require("bme-280"), lamp, fan, led);');
  const scenario = await load(`${BASE}    app: app.js\n    stubs: stubs.js`);
  expect(scenario.nodes[0].app?.modules.filter((name) => !name.startsWith("driftlock-"))).toEqual([
    "driftlock",
  ]);
  expect(scenario.nodes[1].app).toBe(scenario.nodes[0].app);
  expect(structuredClone(scenario)).toEqual(scenario);
  await expect(load(`${BASE}    app: app.js`)).rejects.toThrow(
    /s.yaml:5: nodes\[0\].app: .*app.js:2: Cannot find the module "bme-280"/,
  );
});

test.each([
  ["", ":1: duration: This key is required"],
  [BASE.replace(" ", "\u00a0"), 'in "duration:<no-break space>1h"'],
  [`${BASE}seed: x`.replaceAll("\n", "\r"), ':5: seed: Expected a number, not "x"'],
  ["- 1", ":1: Expected keys and values, not a list"],
  [
    BASE.replace("duration", "duraton"),
    ':1: duraton: Unknown key "duraton". Did you mean "duration"?',
  ],
  [BASE.replace("1h", "60"), ":1: duration: Expected a number and a unit"],
  [BASE.replace("1h", "1 hour"), ":1: duration: Expected a number and a unit"],
  [BASE.replace("1h", "400d"), ":1: duration: Must be at most 366d"],
  [BASE.replace("2", "1000000000"), ":4: nodes[0].count: A scenario may have at most 2000 boards"],
  [BASE.replace("2", "1.5"), ":4: nodes[0].count: Expected a whole number, not 1.5"],
  [BASE.replace("lamp", "a/b"), ":3: nodes[0].id: Expected a name made of letters"],
  [`${BASE}  - { id: b, count: 1999 }`, ":2: nodes: A scenario may have at most 2000 boards"],
  [`${BASE}  - id: lamp2`, ':5: nodes[1].id: Two nodes are named "lamp2"'],
  [`${BASE}duration: 2h`, ":5: Map keys must be unique"],
  [`${BASE}warmup: 2h`, ":5: warmup: 2h is past the end of the run"],
  [`${BASE}start: 2038-01-19T03:00:00`, ":5: start: Expected a date, or a time with its zone"],
  [`${BASE}    board: esp32`, ':5: nodes[0].board: Unknown board "esp32". Did you mean "ESP32"?'],
  [`${BASE}    link: quite`, ':5: nodes[0].link: Unknown link "quite". Did you mean "quiet"?'],
  [`${BASE}    link:\n      jiter: 1ms`, ':6: nodes[0].link.jiter: Unknown key "jiter". Did you'],
  [`${BASE}    link: { floor: 3 }`, ":5: nodes[0].link.floor: Expected a number and a unit"],
  [`${BASE}    link: { loss: { chance: 5 } }`, ":5: nodes[0].link.loss.chance: Must be at most 1"],
  [`${BASE}    link: [quiet]`, ":5: nodes[0].link: Expected a preset's name, or keys and values"],
  [`${BASE}    oscillator: { offsetPpm: [2, 1] }`, ":5: nodes[0].oscillator.offsetPpm: Put the"],
  [
    `${BASE}    oscillator: { offsetPpm: x }`,
    ":5: nodes[0].oscillator.offsetPpm: Expected a number,",
  ],
  [
    `${BASE}    oscillator: { whiteNoisePpm: 1e6 }`,
    ":5: nodes[0].oscillator: Its terms can add up",
  ],
  [`${BASE}    trace: short.csv`, "short.csv covers 2min, but the duration is 1h"],
  [`${BASE}    trace: none.csv`, "none.csv: No such file"],
  [`${BASE}    trace: short.csv\n    link: quiet`, ":6: nodes[0].link: A trace replaces the link"],
  [`${BASE}    config: &loop { a: *loop }`, "s.yaml: Converting circular structure"],
  [`${BASE}faults: [{ at: 1s, kind: outtage }]`, 'Unknown fault "outtage". Did you mean "outage"?'],
  [`${BASE}faults: [{ at: 1s }]`, ":5: faults[0].kind: This key is required"],
  [`${BASE}faults:\n  - { at: 1s, kind: stall }`, ":6: faults[0].for: This key is required"],
  [`${BASE}faults: [{ at: 1s, kind: reboot, node: lmap1 }]`, 'Did you mean "lamp1"?'],
  [`${BASE}faults: [{ at: 2h, kind: reboot }]`, ":5: faults[0].at: 2h is past the end"],
  [`${BASE}faults: [&f { at: 1s, kind: drift, byPpm: -300000 }, *f]`, "Drifts that overlap"],
  [
    "duration: 1min\nnodes: [{ id: a }]\nchaos: true",
    ":3: chaos: Needs a duration of at least 90s",
  ],
  [`${BASE}inputs: [{ topic: a }]`, ":5: inputs[0]: Say when"],
  [`${BASE}inputs: [{ at: 1s, topic: a, pin: D4 }]`, ":5: inputs[0].pin: An input has either"],
  [`${BASE}inputs: [{ at: 1s, pin: D99, value: 1 }]`, ":5: inputs[0].pin: ESP32 has no pin D99"],
  [`${BASE}wires: [{ from: lamp.D4, to: lamp2.D5 }]`, ":5: wires[0].from: A wire starts at one"],
  [`${BASE}#${"x".repeat(1e6)}`, "s.yaml: Larger than the limit of 1 MB"],
  [Buffer.from(BASE, "utf16le"), "s.yaml: Not UTF-8 text"],
])("refuses bad scenario %#, saying where and why", async (text, message) => {
  const error = await load(text).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message.split("\n")[0]).toContain(message);
});
