import { expect, test } from "vitest";
import { FORGETFUL_STORAGE } from "../../../support/sabotage.js";
import { loadModule } from "../../../../toolchain/install/espruino-modules.js";
import type { OrderRecord } from "../../../../sim/checks/order/record.js";
import { simulate } from "../../../../sim/campaign/simulate.js";
import { CONNECT, run } from "../../run.js";
import { gossip } from "./gossip.js";

const calm = await gossip({ chaos: false });

const ATTACH = `${CONNECT} var order = require("driftlock-order").attach(clock);`;

/** The built module, with `edit` run on each `order`. `real` holds its own methods. */
function sabotagedOrder(edit: string, prelude = "") {
  const code = `${prelude} ${loadModule("driftlock-order")};
    (function (attach) {
      exports.attach = function (clock) {
        var order = attach(clock), real = Object.assign({}, order);
        ${edit}
        return order;
      };
    })(exports.attach);`;
  return { modules: { "driftlock-order": code } };
}

const receiveBy = (receipt: string) =>
  sabotagedOrder(`order.subscribe = (filter, fn) => clock.subscribe(filter, (text, topic) => {
    var sent = JSON.parse(text), stamp = sent.stamp;
    ${receipt};
    fn(sent.data, stamp, topic);
  });`);

test.each([
  [
    "no reserve of stamps",
    sabotagedOrder("", FORGETFUL_STORAGE),
    /used twice|Lamport stamp is not smaller/,
  ],
  ["no merge on receipt", receiveBy("real.event(topic)"), /Lamport stamp is not smaller/],
  [
    "no merge of vectors",
    receiveBy(
      "real.observe({ node: stamp.node, lamport: stamp.lamport, lives: stamp.lives, vector: { [stamp.node]: 1 } })",
    ),
    /happened before .* compare says "concurrent"/,
  ],
  [
    "whole-vector comparison",
    sabotagedOrder(`var within = (a, b) => Object.keys(a.vector).every((id) => a.vector[id] <= b.vector[id]);
      order.compare = (a, b) => within(a, b) ? (within(b, a) ? "equal" : "before") : within(b, a) ? "after" : "concurrent";`),
    /happened before .* compare says "concurrent"/,
  ],
  [
    "comparison by Lamport time",
    sabotagedOrder(
      `order.compare = (a, b) => ["before", "equal", "after"][real.compareTotal(a, b) + 1];`,
    ),
    /is concurrent with .* compare says/,
  ],
  [
    "a time comparison that ignores the bounds' width",
    sabotagedOrder(`order.compareTime = (a, b) =>
      a.era && a.era === b.era ? (a.earliest < b.earliest ? "before" : "after") : "unknown";`),
    /against true time/,
  ],
])("%s trips the check", async (_, options, message) => {
  const { violations } = simulate(calm, { ...options, wantsPeak: false });
  expect(violations).toContainEqual(
    expect.objectContaining({ promise: "causality", message: expect.stringMatching(message) }),
  );
});

test("a stamp whose bounds miss the truth breaks `bounds`, unless the waiver applies", async () => {
  const nodes = [{ code: `${ATTACH} setInterval(() => order.event(), 500);` }];
  const late = sabotagedOrder(`order.event = () => {
    var stamp = real.event(); if (stamp.era) stamp.earliest = stamp.latest; return stamp; };`);
  expect((await run({ nodes }, late)).violations[0].message).toMatch(/a stamp's bounds miss/);
  const faults = [{ at: "3s", kind: "drift", byPpm: 50_000 }];
  expect((await run({ nodes: [...nodes, ...nodes], faults })).broken).toEqual([]);
});

test("a stamp from outside the boards may claim anything", async () => {
  const code = `${ATTACH} order.subscribe("in", () => print(order.event().vector.b)); order.event();`;
  const stamp = { node: "server", lamport: 9, vector: { server: 1, a: 5, b: 5 } };
  const inputs = [{ at: "5s", topic: "in", payload: { data: 1, stamp } }];
  const { broken, texts } = await run({ nodes: [{ code }, { code }], inputs });
  expect(texts).toContain("5");
  expect(broken).toEqual([]);
});

test("an outside stamp that names no board excuses nothing", async () => {
  const code = `${ATTACH} order.subscribe("in", () => {});`;
  const stamp = { node: "server", lamport: 9, vector: { server: 1 } };
  const inputs = [{ at: "5s", topic: "in", payload: { data: 1, stamp } }];
  const scenario = { nodes: [{ code }, { code }], inputs };
  expect((await run(scenario)).broken).toEqual([]);
  const eager = sabotagedOrder(`order.compare = () => "before";`);
  expect((await run(scenario, eager)).broken).toEqual(["causality"]);
});

test("a quiet board is still judged, and an app may change the stamps that it holds", async () => {
  const code = `${ATTACH} order.quiet = true;
    order.subscribe("t", (data, stamp) => { stamp.vector.a = 999; order.event().vector.b = 999; });
    if (clock.id === "a") setInterval(() => order.publish("t", 1), 1000);`;
  const nodes = [{ code }, { code }];
  expect((await run({ nodes })).broken).toEqual([]);
  expect((await run({ nodes }, receiveBy("0"))).broken).toContain("causality");
});

test("a message that is delivered thousands of events later is still known", async () => {
  const code = `${ATTACH} order.quiet = clock.id === "a"; order.subscribe("t", () => {});
    if (clock.id === "a") { setTimeout(() => order.publish("t", 1), 3000); setInterval(() => order.event(), 0.3); }`;
  const faults = [{ at: "2s", kind: "delay", node: "b", direction: "down", by: "4s", for: "2s" }];
  const records: OrderRecord[] = [];
  await run(
    { duration: "8s", nodes: [{ code }, { code }], faults },
    { onOrder: (each) => records.push(each) },
  );
  const receipt = records.find(({ kind, stamp }) => kind === "receive" && stamp.node === "b");
  expect(receipt.id - receipt.received.id).toBeGreaterThan(10_000);
  expect(records[receipt.received.id].kind).toBe("send");
});

test("reports of events stay out of the log and of `published`", async () => {
  const code = `${ATTACH} clock.on("sync", () => { order.event(); order.publish("x/event/a", 1); });`;
  const expected = { published: { topic: "+/event/a", min: 1 } };
  const { log, expectations } = await run({ nodes: [{ code }], expect: expected });
  expect(log).toMatchObject([{ topic: "x/event/a" }]);
  expect(expectations[0].actual).toBe(1);
});
