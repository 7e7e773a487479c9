import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { row } from "../../../web/fixtures.js";
import { worstSkew } from "../../../../gateway/services/fleet/skew.js";
import type { TimelineEvent } from "../../../../gateway/services/fleet/timeline.js";
import { Site } from "../../../firmware/espruino/scripted-site.js";
import { CONNECT, FIRST_ERA, START_MS } from "../../../sim/run.js";
import { watchScenario } from "../../simulated-site.js";

const MINUTE_MS = 60_000;
const ids = (name: string, count: number) =>
  Array.from({ length: count }, (_, n) => name + (n + 1));
const kindsOf = (site: Site) => site.fleet.diagnoses.list(true).map(({ kind }) => kind);

/** Runs with the sweep that a gateway makes. */
function pass(site: Site, forMs: number) {
  for (let ms = 0; ms < forMs; ms += 1000) {
    site.run(1000);
    site.fleet.sweep(site.queue.nowMs);
  }
}

describe("a healthy fleet has no diagnosis", () => {
  test("on good links, near and far", async () => {
    const { fleetKinds, fleet } = await watchScenario({
      duration: "90min",
      nodes: [
        { id: "quiet", count: 4 },
        { id: "soft", count: 3, link: "soft-floor" },
        { id: "roaming", count: 3, link: "roaming" },
        { id: "far", link: { floor: "60ms", jitter: "15ms" } },
        { id: "lopsided", link: { asymmetry: "-40ms" } },
        { id: "slow", board: "ESP8266_4MB", handlerTime: "10ms" },
      ],
    });
    expect(fleet.rows().map((row) => row.condition)).toEqual(Array(13).fill("synced"));
    expect(fleetKinds).toEqual([]);
  });

  test("through outages, repeats and new eras, but for two reboots and an unannounced sleep", async () => {
    const { fleetKinds } = await watchScenario({
      duration: "40min",
      nodes: [{ id: "lamp", count: 4 }],
      faults: [
        { at: "3min", kind: "reboot" },
        { at: "4min", kind: "reboot" },
        { at: "6min", kind: "outage", for: "4min" },
        { at: "12min", kind: "sleep", for: "2min" },
        { at: "17min", kind: "duplicate", for: "3min" },
        { at: "22min", kind: "gateway-step", by: "-1d" },
        { at: "25min", kind: "gateway-restart", for: "20s" },
        { at: "30min", kind: "half-open", for: "2min" },
      ],
    });
    expect(fleetKinds).toEqual(["rebooted", "boot-loop"]);
  });
});

describe("links", () => {
  test("power save is named, and never called congestion", async () => {
    const nodes = [{ id: "dozer", count: 8, link: "power-save" }, { id: "awake" }];
    const { findings, secondsByFinding } = await watchScenario({ duration: "1h", nodes });
    expect(findings).toEqual(ids("dozer", 8).map((id) => `${id} power-save`));
    expect(Math.min(...Object.values(secondsByFinding))).toBeGreaterThan(50 * 60);
  });

  test("congestion in either direction is named, and never called power save", async () => {
    const nodes = [{ id: "busy", count: 8, link: "congested" }, { id: "idle" }];
    const { findings } = await watchScenario({ duration: "2h", nodes });
    expect(findings).toEqual(ids("busy", 8).map((id) => `${id} congested`));
  });

  test("congestion is dropped once the link is quick again", async () => {
    const faults = [{ at: "5min", kind: "delay", direction: "down", by: "80ms", for: "5min" }];
    const { findings, fleet } = await watchScenario({ duration: "15min", faults });
    expect(findings).toEqual(["a congested"]);
    expect(fleet.diagnoses.list(true)).toEqual([]);
  });
});

describe("clocks", () => {
  const nodes = [{ id: "lamp", count: 50 }];

  test("an oscillator outside its rating is blamed alone", async () => {
    const { fleet, fleetKinds } = await watchScenario({
      duration: "10min",
      nodes: [
        { id: "good", count: 5 },
        { id: "bad", oscillator: { offsetPpm: 900 } },
      ],
    });
    expect(fleetKinds).not.toContain("host-slewed");
    expect(fleet.diagnoses.list(true)).toContainEqual(
      expect.objectContaining({ kind: "oscillator", ids: ["bad"], boardCount: 1 }),
    );
  });

  test("a wrong bound is caught, and forgotten after a sound hour", async () => {
    const faults = [{ at: "5min", kind: "drift", byPpm: 2000, for: "1min" }];
    const { secondsByFinding, fleet } = await watchScenario({ duration: "70min", faults });
    expect(secondsByFinding["a wrong-bound"]).toBeGreaterThanOrEqual(3600);
    expect(fleet.row("a")?.diagnoses).toEqual([]);
    expect(fleet.row("a")?.auditFailures).toBeGreaterThan(0);
  });

  // The simulator's host is the truth, so a slewed host is every board drifting alike.
  test.each([
    ["500 ppm, in mid-run", "6min", { at: "4min", byPpm: 500 }],
    ["8%, from the start", "20s", { at: "0s", byPpm: -83_333 }],
  ])("a host slewed by %s is one diagnosis, not fifty", async (_, duration, slew) => {
    const faults = [{ kind: "drift", ...slew }];
    const { fleet, secondsByFinding } = await watchScenario({ duration, nodes, faults });
    expect(fleet.diagnoses.list(true)).toMatchObject([{ kind: "host-slewed", boardCount: 50 }]);
    // The first two to fault cannot be told from bad boards until the rest follow.
    expect(Object.keys(secondsByFinding).length).toBeLessThanOrEqual(4);
    expect(Math.max(0, ...Object.values(secondsByFinding))).toBeLessThan(45);
  });

  test("a few hot boards in a large fleet are not put down to the host", async () => {
    const hot = ids("lamp", 4);
    const faults = hot.map((node) => ({ at: "2min", kind: "drift", node, byPpm: 900 }));
    const { fleet, fleetKinds } = await watchScenario({ duration: "5min", nodes, faults });
    expect(fleetKinds).not.toContain("host-slewed");
    const blamed = fleet.rows().filter((row) => row.diagnoses.includes("oscillator"));
    expect(blamed.map((row) => row.id).sort()).toEqual(hot);
  });

  test("once the slew ends, the host is cleared and a board that still faults is blamed", async () => {
    const { fleet, fleetKinds } = await watchScenario({
      duration: "20min",
      nodes: [{ id: "lamp", count: 6 }],
      faults: [
        { at: "2min", kind: "drift", byPpm: 900, for: "2min" },
        { at: "3min", kind: "drift", byPpm: 900, node: "lamp1" },
      ],
    });
    expect(fleetKinds).toContain("host-slewed");
    const found = fleet.diagnoses.list(true).filter(({ kind }) => kind !== "wrong-bound");
    expect(found).toMatchObject([{ kind: "oscillator", ids: ["lamp1"] }]);
  });

  test("the host is called unsynchronised only when it says so", () => {
    const { diagnoses } = new Site().fleet;
    expect(diagnoses.list(false)).toMatchObject([{ kind: "host-unsynchronised" }]);
    expect(diagnoses.list(null)).toEqual([]);
  });
});

test("two boards with one id are named until one has gone", () => {
  const site = new Site();
  site.add("twin", 1);
  const second = site.add("twin", 2);
  pass(site, 3 * MINUTE_MS);
  expect(site.fleet.row("twin")).toMatchObject({ condition: "id clash", diagnoses: ["shared-id"] });
  second.network = "unreachable";
  pass(site, 8 * MINUTE_MS);
  expect(site.fleet.row("twin")?.condition).toBe("synced");
  expect(kindsOf(site)).toEqual([]);
});

describe("the timeline", () => {
  async function timelineOf(scenario: Parameters<typeof watchScenario>[0]) {
    const events: TimelineEvent[] = [];
    const recorder = {
      addSample() {},
      addEvent: (_: string, event: TimelineEvent) => void events.push(event),
    };
    const { fleet } = await watchScenario(scenario, recorder);
    const words = events.map((event) =>
      event.kind === "condition" ? event.condition : event.kind,
    );
    return { events, words, row: fleet.row("a")! };
  }

  test("has reboots, outages, steps and faults in order", async () => {
    const { events, words, row } = await timelineOf({
      duration: "16min",
      faults: [
        { at: "1min", kind: "reboot" },
        { at: "3min", kind: "outage", for: "3min" },
        { at: "9min", kind: "gateway-step", by: "800ms" },
        { at: "11min", kind: "gateway-step", by: "-30s" },
        { at: "13min", kind: "drift", byPpm: 5000, for: "20s" },
      ],
    });
    const told = words.filter((word) => ["boot", "step", "fault"].includes(word));
    expect(told.slice(0, 4)).toEqual(["boot", "boot", "step", "fault"]);
    expect(words.join()).toContain("synced,offline,holdover,synced");
    expect(events.find(({ kind }) => kind === "step")).toMatchObject({
      byMs: expect.closeTo(-30_000, -2),
    });
    expect(row).toMatchObject({ condition: "synced", conditionSinceMs: events.at(-1)?.atMs });
  });

  test("shows a sleeper asleep, and overdue only when it stays away", async () => {
    const code = `${CONNECT} clock.on("sync", function () { setTimeout(function () {
      clock.close({ sleepMs: 300000 }, function () { ESP32.deepSleep(300e6); }); }, 2000); });`;
    const faults = [{ at: "8min", kind: "crash" }];
    const { words, row } = await timelineOf({ duration: "20min", nodes: [{ code }], faults });
    expect(words.join()).toBe("boot,unsynced,synced,asleep,wake,unsynced,synced,asleep,overdue");
    expect(row.conditionSinceMs - row.asleepUntilMs!).toBeCloseTo(66_500, -3);
  });

  test("has wakes and no reboot for a board that sleeps as soon as it has synced", async () => {
    const code = `${CONNECT} clock.on("sync", function () {
      clock.close({ sleepMs: 20000 }, function () { ESP32.deepSleep(20e6); }); });`;
    const { words, row } = await timelineOf({ duration: "2min", nodes: [{ code }] });
    expect(words.filter((word) => word === "wake").length).toBeGreaterThan(3);
    expect(row.reboots).toBe(0);
  });
});

describe("skew", () => {
  test("is the worst over all pairs of different boards", () => {
    const holds = fc.property(fc.array(fc.nat(9), { minLength: 2, maxLength: 6 }), (all) => {
      const rows = all.map((errorBoundMs, index) => row(String(index), { errorBoundMs }));
      const sums = all.flatMap((one, i) => all.flatMap((other, j) => (i === j ? [] : one + other)));
      expect(worstSkew(rows, 0)?.boundMs).toBe(Math.max(...sums));
    });
    fc.assert(holds, { seed: 1 });
  });

  test("covers the error that a lopsided link hides, and only this era's online boards", async () => {
    const { fleet, result } = await watchScenario({
      duration: "5min",
      warmup: "2min",
      nodes: [{ link: { asymmetry: "40ms" } }, { link: { asymmetry: "-40ms" } }, {}],
      faults: [{ at: "1min", kind: "crash", node: "c" }],
    });
    const timeMs = START_MS + 5 * MINUTE_MS;
    const skew = fleet.skew({ era: FIRST_ERA, timeMs })!;
    const trueSkewMs = result.nodes[0].errorRmsMs! + result.nodes[1].errorRmsMs!;
    expect(trueSkewMs).toBeGreaterThan(35);
    expect(skew.boundMs).toBeGreaterThan(trueSkewMs);
    // Each board may move to either end of bounds that are some 50 ms wide, and drift from there.
    expect(skew.boundMs).toBeLessThan(125);
    expect(skew.holdsNow).toBe(true);
    expect(skew.boardCount).toBe(2);
    expect(fleet.skew({ era: FIRST_ERA + 1, timeMs })).toBeNull();
  });
});
