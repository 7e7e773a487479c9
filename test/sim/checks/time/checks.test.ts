import { describe, expect, test } from "vitest";
import { AT_SPEED, CONNECT, FIRST_ERA, run, sabotaged, steady } from "../../run.js";

/** Adds `offset`, an expression, to now() and widens the bounds to hold it. */
const shifted = (offset: string) => `
  clock.now = function () { return real.now() && real.now() + (${offset}); };
  clock.bounds = function () {
    var b = real.bounds();
    return b && { earliest: b.earliest - 1e5, latest: b.latest + 1e5, era: b.era };
  };`;
const editBounds = (edit: string) =>
  `clock.bounds = function () { var b = real.bounds(); if (b) { ${edit} } return b; };`;
const pointBounds = (condition: string) =>
  editBounds(`if (${condition}) b.earliest = b.latest = real.now();`);
const stepAt30s = (byMs: number) => `var stepMs = 0; ${shifted("stepMs")}
  clock.on = function (event, fn) {
    if (event === "step") setTimeout(function () { fn(stepMs = ${byMs}); }, 30000);
  };`;

test("the real firmware, wrapped but unharmed, breaks nothing", async () => {
  expect((await run({ duration: "2min" }, sabotaged(shifted("0")))).violations).toEqual([]);
});

test.each([
  ["bounds", "bound", pointBounds("true")],
  ["bounds", "now() is outside", editBounds("b.latest = real.now() - 1;")],
  ["bounds", "now() is outside", editBounds("b.latest = NaN;")],
  ["bounds", "era 7", editBounds("b.era = 7;")],
  ["monotonic", "went back", shifted("getTime() > 30 ? -2000 : 0")],
  ["monotonic", "moved", shifted("getTime() > 30 ? 2000 : 0")],
  ["monotonic", "moved", shifted("Math.max(getTime() - 30, 0) * 105")],
  ["monotonic", "moved", shifted("Math.max(getTime() - 30, 0) * -105")],
  ["monotonic", "stepped when", stepAt30s(500)],
  ["honest", "before any reply", "clock.now = function () { return real.now() || 1; };"],
  ["honest", "before any reply", 'clock.status = function () { return "synced"; };'],
  ["honest", "does not answer", "clock.bounds = function () {};"],
  [
    "honest",
    "answers while",
    'clock.status = function () { return getTime() > 99 ? "unsynced" : real.status(); };',
  ],
  [
    "honest",
    "within its rating",
    'clock.status = function () { return getTime() > 99 ? "fault" : real.status(); };',
  ],
  [
    "progress",
    "still holdover",
    'clock.status = function () { return getTime() > 30 ? "holdover" : real.status(); };',
  ],
])("%s trips with '%s' (case %#)", async (promise, text, edit) => {
  const nodes = [{}, AT_SPEED];
  const { ok, violations } = await run({ duration: "2min", nodes }, sabotaged(edit));
  expect(ok).toBe(false);
  for (const node of ["a", "b"]) {
    expect(violations).toContainEqual(
      expect.objectContaining({ promise, node, message: expect.stringContaining(text) }),
    );
  }
});

test("a setTime excuses only the time that it takes", async () => {
  const code = `${CONNECT} var sets = 0;
    setTimeout(function () { for (; sets < 20; sets++) setTime(getTime() + 5); }, 5000);`;
  const boards = ["PICO_R1_3", "ESP8266_4MB", "ESP32", "LINUX"];
  const nodes = [{ code }, ...boards.map((board) => ({ code, board, ...AT_SPEED }))];
  expect((await run({ nodes })).violations).toEqual([]);
  // Its handler lasts long enough for now() not to go back.
  const wait = "for (var untilS = getTime() + 0.05; getTime() < untilS; );";
  const slow = code.replace("}, 5000", `${wait} }, 5000`);
  const lossy = sabotaged(shifted("-(global.sets || 0)"));
  const { violations } = await run({ nodes: [{ code: slow }, { code: slow, ...AT_SPEED }] }, lossy);
  expect(violations).toMatchObject([{ promise: "monotonic" }, { promise: "monotonic" }]);
});

test("a slew of 9% is allowed", async () => {
  const slewing = sabotaged(shifted("Math.max(getTime() - 30, 0) * 90"));
  const { violations } = await run({ duration: "2min", nodes: [{ link: "ideal" }] }, slewing);
  expect(violations).toEqual([]);
});

test("a false report trips the gateway's audit", async () => {
  const lie = `setTimeout(function () {
    clock.publish("driftlock/sync/a", "1,5,1,synced,0,0,${FIRST_ERA},9000000000000000,0,0,0,0,0,0,0,0");
  }, 5000);`;
  const { violations } = await run({}, sabotaged(lie));
  expect(violations).toMatchObject([
    { promise: "bounds", message: expect.stringContaining("audit") },
  ]);
});

test("a setTime that the firmware does not see earns no waiver", async () => {
  const { driftlock } = sabotaged("global.setTime = unguarded;").modules ?? {};
  const { broken } = await run(
    { duration: "2min", faults: [{ at: "1min", kind: "clock-step", by: "5s" }] },
    { modules: { driftlock: `var unguarded = setTime; ${driftlock}` } },
  );
  expect(broken).toEqual(expect.arrayContaining(["bounds", "monotonic", "honest"]));
});

test("progress waits for the end of a fault, and then for 60 s", async () => {
  const never = 'clock.status = function () { return real.now() ? "holdover" : "unsynced"; };';
  const faults = [{ at: "30s", kind: "gateway-stop", for: "5min" }];
  const { violations } = await run({ duration: "10min", faults }, sabotaged(never));
  expect(violations).toMatchObject([{ promise: "progress", atS: expect.closeTo(390.5, -0.1) }]);
});

describe("the waiver", () => {
  const rating = { tolerancePpm: 100, stabilityPpm: 20 };
  const firstBreachS = async (faults: object[], fromS: number, duration = "20min") => {
    const nodes = [{ rating, oscillator: steady() }];
    const wrong = sabotaged(pointBounds(`real.now() - ${Date.UTC(2030, 0)} > ${fromS * 1000}`));
    const { violations } = await run({ duration, nodes, faults }, wrong);
    return violations.find(({ promise }) => promise === "bounds")?.atS;
  };
  const drift = (byPpm: number, lasts?: string) => ({
    at: "5min",
    kind: "drift",
    byPpm,
    for: lasts,
  });

  test("is not earned by a drift within the rating", async () => {
    expect(await firstBreachS([drift(15)], 400)).toBeLessThan(402);
  });

  test("lasts an hour of exchanges after an excursion too small to notice", async () => {
    const atS = await firstBreachS([drift(30, "1s")], 310, "70min");
    expect(atS).toBeGreaterThan(301 + 3600);
    expect(atS).toBeLessThan(301 + 3660);
  });

  test.each([
    [[{ kind: "outage" }]],
    [[{ kind: "gateway-stop" }, { kind: "duplicate" }]],
    [[{ kind: "delay", direction: "down", by: "11s" }]],
  ])("does not run out during %j", async (kinds) => {
    const faults = kinds.map((kind) => ({ at: "6min", for: "30min", ...kind }));
    expect(await firstBreachS([drift(30, "1s"), ...faults], 310, "2h")).toBeGreaterThan(5600);
  });

  test("ends with a fault and a recovery", async () => {
    expect(await firstBreachS([drift(300_000, "200ms")], 400)).toBeLessThan(402);
  });

  test("ends with a reboot", async () => {
    const faults = [drift(30, "1s"), { at: "10min", kind: "reboot" }];
    expect(await firstBreachS(faults, 310)).toBeCloseTo(600.5, 0);
  });

  test("covers an oscillator that is outside its tolerance with no fault listed", async () => {
    const nodes = [{ rating, oscillator: steady(5000) }];
    const result = await run({ duration: "10min", nodes });
    expect(result.violations).toEqual([]);
    expect(result.nodes[0].syncedFraction).toBeLessThan(0.9);
  });
});
