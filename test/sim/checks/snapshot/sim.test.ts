/** The built module on emulated boards, under the simulator's checks. */
import { expect, test } from "vitest";
import { loadModule } from "../../../../toolchain/install/espruino-modules.js";
import { packagePath } from "../../../../toolchain/package-path.js";
import { loadScenario } from "../../../../sim/scenario/load.js";
import type { Scenario } from "../../../../sim/scenario/types.js";
import { type RunOptions, simulate } from "../../../../sim/campaign/simulate.js";
import { CONNECT, run } from "../../run.js";

const chaos = await loadScenario(packagePath("test/sim/checks/snapshot/chaos.yaml"));
const bank = await loadScenario(packagePath("sim/bundled/bank.yaml"));
const calm = { ...bank, durationMs: 75_000, chaos: false };

function play(scenario: Scenario, options: RunOptions = {}) {
  const outcomes: { total?: number; inFlight?: number; reason?: string }[] = [];
  const { violations } = simulate(scenario, {
    wantsPeak: false,
    ...options,
    onLog: (record) =>
      "text" in record && !record.firmware && outcomes.push(JSON.parse(record.text)),
  });
  return { violations, outcomes };
}

test("without faults every cut holds all the money, some of it in flight", () => {
  const { violations, outcomes } = play(calm);
  expect(violations).toEqual([]);
  expect(new Set(outcomes.map(({ total }) => total))).toEqual(new Set([300]));
  expect(outcomes.filter(({ inFlight }) => inFlight > 0).length).toBeGreaterThan(3);
});

test("under chaos every cut is right, and accounts for the money", () => {
  const outcomes = Array.from({ length: 40 }, (_, at) => {
    const { violations, outcomes } = play(chaos, { seed: at + 1 });
    expect(violations, `seed ${at + 1}`).toEqual([]);
    return outcomes;
  }).flat();
  expect(outcomes.filter(({ total }) => total > 0).length).toBeGreaterThan(100);
  expect(outcomes.map(({ reason }) => reason)).toContain("left");
});

test.each([1, 2, 3])("once chaos is over, cuts succeed again (seed %i)", (seed) => {
  const { violations, outcomes } = play(bank, { seed });
  expect(violations).toEqual([]);
  expect(outcomes.at(-1)).toHaveProperty("total");
});

/** The built module, with `before` run ahead of each attachment and `after` on its `api`. */
function sabotaged(before: string, after = "") {
  const code = `${loadModule("driftlock-snapshot")};
    (function (attach) {
      exports.attach = function (order, group, getState, onMessage) {
        var read = getState, hear = onMessage;
        ${before}
        var api = attach(order, group, getState, onMessage), real = Object.assign({}, api);
        var edit = (change) => api.collect = (fn) => real.collect((error, cut) => { change(cut); fn(error, cut); });
        ${after}
        return api;
      };
    })(exports.attach);`;
  return { modules: { "driftlock-snapshot": code } };
}

test.each([
  [
    "a marker that overtakes messages",
    sabotaged("", "api.send = (to, data) => setTimeout(real.send, 500, to, data);"),
    /was in flight/,
  ],
  [
    "channels that are not recorded",
    sabotaged("", "edit((cut) => { cut.unmatchedSends += cut.inFlight.splice(0, 99).length; });"),
    /was in flight, and a cut left it out/,
  ],
  ["a wrong state", sabotaged("getState = () => read() + 1;"), /has the states/],
  ["a wrong count", sabotaged("", "edit((cut) => cut.unmatchedReceipts++);"), /unmatched sends/],
  [
    "a repeated message",
    sabotaged("onMessage = (a, b) => { hear(a, b); hear(a, b); };"),
    /log does not/,
  ],
  ["a collection that hangs", sabotaged("", "api.collect = () => {};"), /no outcome/],
])("%s trips the check", (_, options, message) => {
  expect(play(calm, options).violations).toContainEqual(
    expect.objectContaining({ message: expect.stringMatching(message) }),
  );
});

const JOIN = `${CONNECT} var order = require("driftlock-order").attach(clock);
  var group = require("driftlock-group").join(order, "g");`;
const ATTACH = `${JOIN} var api = require("driftlock-snapshot").attach(order, group, () => 0, () => {});`;
const COLLECT = `${ATTACH} setTimeout(() => api.collect((error) => print(JSON.stringify(error))), 8000);`;

test.each([
  ["lacks the module", JOIN, [], "timeout"],
  ["dies", ATTACH, [{ at: "7900ms", kind: "crash", node: "b" }], "left"],
  ["reboots", ATTACH, [{ at: "7900ms", kind: "reboot", node: "b" }], "left"],
  ["is evicted", ATTACH, [{ at: "7900ms", kind: "half-open", node: "b", for: "20s" }], "left"],
])("a member that %s is named in the error", async (_, code, faults, reason) => {
  const { texts, broken } = await run({
    duration: "40s",
    nodes: [{ code: COLLECT }, { code }],
    faults,
  });
  expect([texts, broken]).toEqual([[JSON.stringify({ reason, ids: ["b"] })], []]);
});

test("16 members collect at once, while equal messages pass between them", async () => {
  const code = `${ATTACH} clock.every(10000, () => {
    api.collect((error, cut) => print(error ? error.reason : cut.members.length));
    api.send("a1", 0); api.send("a1", 0); });`;
  const { texts, broken } = await run({ duration: "19s", nodes: [{ code, count: 16 }] });
  expect([texts, broken]).toEqual([Array(16).fill("16"), []]);
});

test("fractions that lose a digit on their way raise no false alarm", async () => {
  const code = `${CONNECT} var order = require("driftlock-order").attach(clock);
    var group = require("driftlock-group").join(order, "g");
    var snapshots = require("driftlock-snapshot").attach(order, group, Math.random, function () {});
    clock.every(1000, function () {
      snapshots.collect(function (error) { if (!error) print("cut"); });
      snapshots.send(clock.id === "a" ? "b" : "a", [Math.random(), clock.now(), 0.3]);
    });`;
  const { violations, texts } = await run({ duration: "1min", nodes: [{ code }, { code }] });
  expect(violations).toEqual([]);
  expect(texts.length).toBeGreaterThan(20);
});
