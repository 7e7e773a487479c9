/** The built module in the simulator, against Lamport's theorem. */
import { expect, test } from "vitest";
import { loadModule } from "../../../../toolchain/install/espruino-modules.js";
import { formatPeers } from "../../../../sim/checks/peer/describe.js";
import { epsilonMs } from "../../../../sim/checks/peer/theorem.js";
import { CONNECT, run, steady } from "../../run.js";

const PEERS = { sync: "peer", duration: "2min", interval: "4s" };
const rating = { tolerancePpm: 100_000, stabilityPpm: 100 };
const board = (offsetPpm: number, more = {}) => ({
  oscillator: steady(offsetPpm),
  link: "ideal",
  rating,
  ...more,
});
const diameters = [1, 2, 3, 4, 5, 6, 7, 8];

test("ε is the paper's exact form", () => {
  const premises = { diameter: 3, kappa: 0.2, gapMs: 100, minDelayMs: 8, unpredictableMs: 2 };
  expect(epsilonMs(premises)).toBeCloseTo(2 * 0.2 * (3 * 110 + 10) + 6, 9);
});

test.each([
  ...diameters.map((d) => ["line", d + 1, d] as const),
  ...diameters.map((d) => ["ring", 2 * d + 1, d] as const),
  ["star", 7, 2] as const,
  ["full", 7, 1] as const,
])("a %s of %i stays within ε", async (topology, count, diameter) => {
  // Where drift is most of ε, and then where delay is.
  const drifting = { oscillator: "resonator", link: "ideal", rating };
  for (const node of [drifting, { handlerTime: "3ms" }]) {
    const { violations, peers } = await run({
      ...PEERS,
      seed: count,
      peer: { topology },
      nodes: [{ count, ...node }],
    });
    expect(violations).toEqual([]);
    expect(peers).toMatchObject({ agreement: "held", diameter });
    expect(peers.skewMs).toBeGreaterThan(0);
  }
});

test.each(diameters)("a worst case of diameter %i comes within a factor of two of ε", async (d) => {
  // One fast board leads slow ones, whose stamps each leave just before they hear the next.
  const nodes = Array.from({ length: d + 1 }, (_, at) => ({
    id: `n${at}`,
    ...board(at === 0 ? 100 : -100, { link: { preset: "ideal", join: `${3000 - 200 * at}ms` } }),
  }));
  const { peers } = await run({
    ...PEERS,
    duration: "10min",
    interval: "60s",
    peer: { topology: "line" },
    nodes,
  });
  expect(peers.agreement).toBe("held");
  expect(peers.skewMs / peers.epsilonMs).toBeGreaterThan(0.9);
});

test("the premises are the true ones, and the peak before a jump is seen", async () => {
  const nodes = [board(50_000), board(-50_000, { handlerTime: "5ms" })];
  const { peers } = await run({ ...PEERS, interval: "420ms", nodes });
  expect(peers.kappa).toBe(0.05);
  expect(peers.gapMs).toBeGreaterThanOrEqual(420 / 0.95);
  expect(peers.gapMs).toBeLessThan(420 / 0.95 + 15);
  // Two hops of 1 ms, and the slow board's handlers.
  expect(peers.unpredictableMs).toBeGreaterThan(7);
  expect(peers.unpredictableMs).toBeLessThan(18);
  // The fast board's stamps are 400 ms apart, and it gains a tenth of that.
  expect(peers.skewMs).toBeGreaterThan(42);
});

function sabotaged(edit: string) {
  const code = `${loadModule("driftlock-peer")};
    ((connect) => exports.connect = () => {
      var clock = connect(), now = clock.now;
      if (clock.id === "b") { ${edit} }
      return clock;
    })(exports.connect);`;
  return { modules: { "driftlock-peer": code } };
}

test.each([
  ["skew", "clock.now = () => now() && now() - 5"],
  ["monotonic", "clock.now = () => now() && now() - (getTime() > 3 ? 5000 : 0)"],
  ["monotonic", "clock.now = () => now() && now() + (getTime() > 3 ? 1 : 0)"],
  ["honest", "clock.bounds = () => ({ earliest: 0, latest: 1, era: 1 })"],
  ["progress", 'clock.now = () => undefined; clock.status = () => "unsynced"'],
])("%s is broken by %s", async (promise, edit) => {
  const { broken, ok } = await run({ ...PEERS, nodes: [board(10), board(-10)] }, sabotaged(edit));
  expect(broken).toContain(promise);
  expect(ok).toBe(false);
});

test("a true μm tightens the skew, and an overstated one ratchets every clock", async () => {
  const nodes = [board(0), board(0, { link: { preset: "ideal", join: "900ms" } })];
  const [none, exact, over] = await Promise.all(
    [0, "2ms", "102ms"].map(
      async (minDelay) => (await run({ ...PEERS, peer: { minDelay }, nodes })).peers,
    ),
  );
  expect(none.skewMs).toBeCloseTo(2, 1);
  expect(exact).toMatchObject({ agreement: "held", groupRatePpm: expect.closeTo(0, 1) });
  expect(exact.epsilonMs).toBeLessThan(0.01);
  // Each of the two stamps of a period adds 100 ms.
  expect(over.agreement).toBe("overstated");
  expect(over.groupRatePpm / 50_000).toBeCloseTo(1, 1);
});

test("μ is compared with ε/(1−κ), and skewMax is an expectation", async () => {
  const nodes = [board(50_000), board(-50_000)];
  const judged = (influence: string, skewMax: string) =>
    run({ ...PEERS, peer: { influence }, nodes, expect: { skewMax } });
  const [near, far] = [await judged("430ms", "370ms"), await judged("450ms", "390ms")];
  expect(near.peers.epsilonMs).toBeLessThan(430);
  expect([near.peers.excludesAnomalies, near.ok]).toEqual([false, false]);
  expect([far.peers.excludesAnomalies, far.ok]).toEqual([true, true]);
  expect(formatPeers(far.peers).join("\n")).toMatch(/skew .*within ε[^]*ε\/\(1−κ\) ≤ μ/);
});

test.each([
  ["the fast clock hears the slow one", "b", ["4:20", "3:40"]],
  ["the slow clock hears the fast one", "a", ["4:20", "4:00"]],
])("worked example 3: at 2 pm %s", async (_, sender, readings) => {
  const code = `${CONNECT} clock.subscribe("ask", () => console.log(clock.id, clock.now()));`;
  const { texts, violations } = await run({
    sync: "peer",
    duration: "241min",
    // The only stamp after noon is the one that a board sends on connecting again.
    interval: "1d",
    faults: [{ at: "2h", kind: "outage", node: sender, for: "1ms" }],
    inputs: [{ at: "4h", topic: "ask", payload: "" }],
    nodes: [board(1e6 / 12, { code }), board(-1e6 / 12, { code })],
  });
  const minutes = texts.sort().map((text) => Math.round(Number(text.slice(2)) / 60_000));
  expect(
    minutes.map((each) => `${Math.floor(each / 60)}:${String(each % 60).padStart(2, "0")}`),
  ).toEqual(readings);
  expect(violations).toEqual([]);
});
