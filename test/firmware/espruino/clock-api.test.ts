/** The built module's API, as an app sees it on an emulated board. */
import { expect, test } from "vitest";
import { CONNECT, FIRST_ERA, run, START_MS } from "../../sim/run.js";

async function runApp(code: string, scenario = {}, node = {}) {
  const result = await run({ nodes: [{ code: CONNECT + code, ...node }], ...scenario });
  expect(result.violations).toEqual([]);
  return result;
}

test("nothing answers before the first sync, but a stamp from then converts afterwards", async () => {
  const { texts } = await runApp(`
    var stamp = getTime();
    print(clock.now(), clock.bounds(), clock.status(), clock.publish("a", "b"));
    clock.on("sync", function () {
      var bounds = clock.bounds(stamp);
      print(bounds.earliest <= ${START_MS}, bounds.latest >= ${START_MS}, bounds.era);
    });`);
  expect(texts).toEqual(["undefined undefined unsynced false", `true true ${FIRST_ERA}`]);
});

test("at fires on time, whenPast only once the time has truly passed, and both can be cancelled", async () => {
  const { log } = await runApp(
    `clock.at(${START_MS + 60_000}, function () { print("at", clock.now() - ${START_MS + 60_000}); });
    clock.whenPast(${START_MS + 60_000}, function () { print("past"); });
    clock.at(${START_MS + 61_000}, print)();
    clock.whenPast(${START_MS + 61_000}, print)();`,
    {
      duration: "70s",
      faults: [{ at: "0s", kind: "delay", direction: "up", by: "40ms", for: "70s" }],
    },
  );
  const [at, past] = log.filter((record) => record.text);
  const lateMs = Number(at.text!.split(" ")[1]);
  expect(log.filter((record) => record.text)).toHaveLength(2);
  expect(lateMs).toBeGreaterThan(0);
  expect(lateMs).toBeLessThan(0.2);
  // The slow uplink makes now() early, which only commit wait allows for.
  expect(at.atMs).toBeLessThan(60_000 - 10);
  expect(past.atMs).toBeGreaterThan(60_000);
  expect(past.atMs).toBeLessThan(60_010);
});

test("a time that is not a number is refused", async () => {
  const { texts } = await runApp(`
    [function () { clock.at(clock.now() + 1000, print); }, function () { clock.every(0, print); }]
      .forEach(function (call) { try { call(); } catch (error) { print(error); } });`);
  expect(texts).toEqual(["driftlock: bad time NaN", "driftlock: bad time 0"]);
});

test.each([
  ["a stall", { kind: "stall", for: "3500ms" }, [21, 22]],
  ["a step forward", { kind: "gateway-step", by: "5s" }, null],
])("every skips missed ticks and repeats none across %s", async (_name, fault, skipped) => {
  const { texts } = await runApp(
    `clock.every(1000, function (ms) { print((ms - ${START_MS}) / 1000); });`,
    { duration: "60s", faults: [{ at: "20100ms", ...fault }] },
  );
  const ticks = texts.map(Number);
  const missing = Array.from({ length: 50 }, (_, i) => i + 1).filter((s) => !ticks.includes(s));
  expect(ticks).toEqual([...new Set(ticks)].sort((a, b) => a - b));
  expect(ticks.at(-1)).toBeGreaterThan(50);
  if (skipped) expect(missing).toEqual(skipped);
  else expect(missing.length).toBeGreaterThanOrEqual(4);
});

test("every starts afresh when the date was years ahead", async () => {
  const { texts } = await runApp("clock.every(1000, print);", {
    duration: "90s",
    faults: [{ at: "20s", kind: "gateway-step", by: "-900d" }],
  });
  expect(texts.filter((text) => Number(text) < START_MS).length).toBeGreaterThan(40);
});

test("an outage gives disconnect and holdover, then connect and sync", async () => {
  const { texts } = await runApp(
    `["connect", "sync", "disconnect", "fault", "step"].forEach(function (event) {
      clock.on(event, function () { print(event, clock.status()); });
    });`,
    { duration: "3min", faults: [{ at: "30s", kind: "outage", for: "1min" }] },
  );
  expect(texts).toEqual([
    "connect unsynced",
    "sync synced",
    "disconnect holdover",
    "connect holdover",
    "sync synced",
  ]);
});

test("evidence expires after a day of holdover, while now() runs on", async () => {
  const { texts } = await runApp(
    `setInterval(function () { print(clock.status(), !!clock.bounds(), !!clock.now()); }, 13 * 3600e3);`,
    { duration: "40h", faults: [{ at: "1min", kind: "gateway-stop", for: "30h" }] },
  );
  expect(texts).toEqual(["holdover true true", "unsynced false true", "synced true true"]);
});

test.each([5, 2e9])(
  "setTime(%d) moves getTime() alone, and an older stamp keeps its meaning",
  async (to) => {
    const { texts } = await runApp(
      `setTimeout(function () {
      var stamp = getTime() - 1, before = clock.now(), stamped = clock.now(stamp);
      setTime(${to});
      var isNear = function (a, b) { return Math.abs(a - b) < 0.01; };
      print(getTime(), isNear(clock.now(), before), isNear(clock.now(stamp), stamped),
        isNear(clock.now(getTime()), before), clock.status());
    }, 20000);
    clock.on("fault", function () { print("fault"); });`,
      { duration: "2min" },
    );
    expect(texts).toEqual([`${to} true true true synced`]);
  },
);

test.each([0, 20_000])("a setTime that takes 2 s, at %i ms, gives no wrong bound", async (atMs) => {
  const { texts, broken } = await run({
    duration: "40s",
    nodes: [
      {
        code: `var setHardwareTime = setTime;
          setTime = function (timeS) {
            for (var untilS = getTime() + 2; getTime() < untilS; );
            setHardwareTime(timeS);
          };
          ${CONNECT}
          clock.on("fault", function () { print("fault"); });
          function report() { print(clock.bounds().latest - clock.bounds().earliest < 100); }
          function set() { setTime(1e9); setTimeout(report, 500); }
          clock.on("connect", function () { ${atMs ? `setTimeout(set, ${atMs})` : "set()"}; });`,
      },
    ],
  });
  // `now()` stands still in the call, for longer than the simulator knows a call to take.
  expect(broken.filter((promise) => promise !== "monotonic")).toEqual([]);
  expect(texts).toEqual(["true"]);
});

test("a step back behind the wrapper's back is a fault at once, and now() does not follow it", async () => {
  const { texts } = await run({
    duration: "1min",
    nodes: [
      {
        code: `var setHardwareTime = setTime; ${CONNECT}
          clock.on("sync", function () { print("sync"); });
          setTimeout(function () {
            var before = clock.now();
            setHardwareTime(getTime() - 5);
            print(clock.now() >= before, clock.status(), clock.bounds());
          }, 20000);`,
      },
    ],
  });
  expect(texts).toEqual(["sync", "true fault undefined", "sync"]);
});

test("a handler that throws is reported, and the others and the clock carry on", async () => {
  const { texts, broken, nodes } = await run({
    duration: "1min",
    nodes: [
      {
        code: `${CONNECT} clock.on("sync", function () { throw new Error("oops"); });
          clock.on("sync", function () { print("second"); });`,
      },
    ],
  });
  expect(broken).toEqual(["app"]);
  expect(texts).toContain("second");
  expect(nodes[0].requests).toBeGreaterThan(8);
});

test("an app that publishes ten times a second does not widen the bound", async () => {
  const code = `${CONNECT} setInterval(function () { clock.publish("data", "x".repeat(100)); }, 100);`;
  const { nodes } = await run({ duration: "30min", nodes: [{ code }, {}] });
  expect(nodes[0].boundMedianMs).toBeLessThan(nodes[1].boundMedianMs! * 1.2);
});

test("an RC oscillator's early rate never adds to the slew beyond 10%", async () => {
  const nodes = [{ count: 100, board: "PICO_R1_3", link: "weak-signal" }];
  expect((await run({ duration: "2min", seed: 23, nodes })).violations).toEqual([]);
});

test("a stamp from before a setTime or a fault has no bounds", async () => {
  const { texts } = await run({
    duration: "3min",
    nodes: [
      {
        code: `var setHardwareTime = setTime, stamp; ${CONNECT}
          function report() { print(clock.status(), !!clock.bounds(stamp), !!clock.bounds(getTime())); }
          setTimeout(function () { stamp = getTime() - 1; setTime(getTime() + 2); report(); }, 20e3);
          setTimeout(function () { stamp = getTime(); setHardwareTime(stamp + 5); }, 60e3);
          setTimeout(report, 150e3);`,
      },
    ],
  });
  expect(texts).toEqual(["synced false true", "synced false true"]);
});

test("an alarm that its own look at the clock gets cancelled stays cancelled", async () => {
  const { texts } = await run({
    duration: "1min",
    nodes: [
      {
        // No other code reads the clock between the step and the tick's own timer.
        code: `var setHardwareTime = setTime; ${CONNECT}
          var cancel = clock.every(1000, function () { print("tick"); });
          clock.on("fault", function () { cancel(); print("fault"); });
          setTimeout(function () { setHardwareTime(getTime() - 5); }, 20500);`,
      },
    ],
  });
  expect(texts.at(-1)).toBe("fault");
});

test("close calls every callback, even when Storage is too full for the rate", async () => {
  const { texts } = await runApp(
    `var storage = require("Storage");
    for (var size = 65536, count = 0; size >= 1; ) {
      try { storage.write("fill" + count++, "x".repeat(size)); } catch (error) { size /= 2; }
    }
    setTimeout(function () {
      clock.close({}, function () { print("first", storage.read("driftlock.rate")); });
      clock.close({}, function () { print("second"); });
    }, 400e3);`,
    { duration: "7min" },
  );
  expect(texts).toEqual(["first undefined", "second"]);
});

test("a new era's jump is not taken for a rate error while the rate is still unsure", async () => {
  const { violations } = await run({
    duration: "20s",
    nodes: [{ board: "PICO_R1_3", link: "ideal", oscillator: "ideal" }],
    faults: [
      { at: "10ms", kind: "gateway-stop", for: "5s" },
      { at: "1s", kind: "gateway-step", by: "-600ms" },
    ],
  });
  expect(violations).toEqual([]);
});

test("an RC oscillator whose rate jumps during a slew stays within 10%", async () => {
  const { violations } = await run({
    duration: "2min",
    interval: "1s",
    nodes: [{ board: "PICO_R1_3", oscillator: { offsetPpm: -90_000 } }],
    faults: [
      { at: "60s", kind: "gateway-step", by: "900ms" },
      { at: "65s", kind: "drift", byPpm: 41_000, for: "50s" },
    ],
  });
  expect(violations).toEqual([]);
});

test("a board that faults at every exchange asks about once a second, not eight times", async () => {
  const { nodes } = await run({
    duration: "2min",
    faults: [{ at: "0s", kind: "drift", byPpm: 80_000, for: "2min" }],
  });
  expect(nodes[0]).toMatchObject({ status: "fault" });
  expect(nodes[0].requests).toBeLessThan(130);
});
