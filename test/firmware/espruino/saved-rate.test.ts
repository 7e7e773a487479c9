/** `driftlock.rate`: what it buys after a restart, and that it can cost nothing. */
import { beforeAll, expect, test } from "vitest";
import { median } from "../../../benchmarks/rig/statistics.js";
import { CONNECT, run, steady } from "../../sim/run.js";

const STORAGE = 'require("Storage")';
const FORGET = `${STORAGE}.erase("driftlock.rate");`;
/** An ESP32 also writes `driftlock.knock`, once in its life. */
const KNOCK_WRITES = 1;
/** The median of fewer boards' errors is too noisy to compare. */
const COMPARED_COUNT = 12;

/** A new board that finds `text` in the file, and prints what is there after the half hour that is measured. */
async function bootWith(text?: string, warmupS = 0, count = 4) {
  const write = `${STORAGE}.write("driftlock.rate", ${JSON.stringify(text)});`;
  const code = `${text === undefined ? "" : write} ${CONNECT}
    setTimeout(function () { print(${STORAGE}.read("driftlock.rate")); }, ${warmupS + 1790}e3);`;
  const result = await run({
    duration: `${warmupS + 1800}s`,
    warmup: `${warmupS}s`,
    nodes: [{ count, code, oscillator: steady(20) }],
  });
  expect(result.violations).toEqual([]);
  expect(result.texts).toHaveLength(count);
  for (const saved of result.texts) {
    expect(saved).toMatch(/^1,\d+$/);
    expect(Math.abs(Number(saved.slice(2)) / 1000 - 20)).toBeLessThan(6);
  }
  return result.nodes.map(({ errorRmsMs, boundMedianMs }) => ({ errorRmsMs, boundMedianMs }));
}

type Figures = Awaited<ReturnType<typeof bootWith>>;
let noFile: Figures;
let noFileOnceWarm: Figures;

beforeAll(async () => {
  noFile = await bootWith();
  noFileOnceWarm = await bootWith(undefined, 1800, COMPARED_COUNT);
});

test.each([
  [{ kind: "reboot" }, "1802s"],
  [{ kind: "sleep", for: "10s" }, "1813s"],
])("holdover soon after %o is far better with the saved rate", async (fault, outageAt) => {
  const holdoverErrorMs = async (prelude: string) => {
    const { nodes, violations } = await run({
      duration: "40min",
      warmup: "31min",
      nodes: [{ count: 10, code: prelude + CONNECT, oscillator: { offsetPpm: [30, 60] } }],
      faults: [
        { at: "30min", ...fault },
        { at: outageAt, kind: "outage", for: "10min" },
      ],
    });
    expect(violations).toEqual([]);
    return median(nodes.map(({ errorMaxMs }) => errorMaxMs!));
  };
  const [keptMs, forgottenMs] = [await holdoverErrorMs(""), await holdoverErrorMs(FORGET)];
  expect(keptMs).toBeLessThan(3);
  expect(keptMs).toBeLessThan(forgottenMs / 5);
});

test.each([
  ...["1", ",", "1,NaN", "1,x", "1,Infinity", "1,-1000000000", "1,150001", "1,1e99"],
  ...["\xff".repeat(8), "\0".repeat(8), '{"ppb":5}', "2,-90000", "2,-90000,7", "0,-90000"],
])("a file that holds %j is the same as none, and is replaced", async (text) => {
  expect(await bootWith(text)).toEqual(noFile);
});

async function expectUnlearned(text: string) {
  const wrong = await bootWith(text, 1800, COMPARED_COUNT);
  for (const figure of ["errorRmsMs", "boundMedianMs"] as const) {
    const typical = (nodes: Figures) => median(nodes.map((node) => node[figure]!));
    expect(typical(wrong)).toBeLessThan(typical(noFileOnceWarm) * 1.5);
  }
}

const UNLEARNED = "the wrong rate in %j is unlearned within half an hour, and replaced";
// The last two are the right rate, cut short.
test.each(["1,-149000", "1,149000", "1,-20000", "1,2000", "1,"])(UNLEARNED, expectUnlearned);

test("the bound holds with the worst wrong rate, even in holdover straight after boot", async () => {
  const { violations, nodes } = await run({
    duration: "1h",
    nodes: [
      {
        code: `${STORAGE}.write("driftlock.rate", "1,-149000"); ${CONNECT}`,
        oscillator: steady(149),
      },
    ],
    faults: [{ at: "1s", kind: "outage", for: "1h" }],
  });
  expect(violations).toEqual([]);
  expect(nodes[0].errorMaxMs).toBeGreaterThan(500);
});

test("flash is written once for a steady rate, and ever more rarely for one that swings", async () => {
  const temperature = { meanC: 40, swingC: 10, period: "47min" };
  const { nodes, violations } = await run({
    duration: "1d",
    nodes: [{ oscillator: steady(20) }, { oscillator: { preset: "tuning-fork", temperature } }],
  });
  expect(violations).toEqual([]);
  expect(nodes[0].flashWrites - KNOCK_WRITES).toBe(1);
  expect(nodes[1].flashWrites - KNOCK_WRITES).toBeGreaterThan(1);
  expect(nodes[1].flashWrites - KNOCK_WRITES).toBeLessThanOrEqual(8);
});

test.each([
  [10, 0],
  [400, 1],
])(
  "a board that closes and sleeps after each %d s writes its rate %d times in six hours",
  async (awakeS, writes) => {
    const code = `${CONNECT} setTimeout(function () {
    clock.close({}, function () { ESP32.deepSleep(60e6); });
  }, ${awakeS}e3);`;
    const { nodes } = await run({ duration: "6h", nodes: [{ code }] });
    expect(nodes[0].flashWrites - KNOCK_WRITES).toBe(writes);
  },
);
