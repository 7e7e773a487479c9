import { join } from "node:path";
import { beforeEach, expect, onTestFinished, test } from "vitest";
import { lastingPort } from "../../../benchmarks/rig/lasting-port.js";
import {
  attach,
  compare,
  compareAcrossEras,
  compareHybrid,
  type Stamp,
} from "../../../firmware/client/node.js";
import { issueCredentials } from "../../../gateway/data-folder/credentials.js";
import { startLiveFleet } from "../../../sim/live/live-fleet.js";
import { resolveScenario } from "../../../sim/scenario/resolve.js";
import { eventually } from "../../gateway/rig.js";
import { withoutThreads } from "../../gateway/stand-ins.js";
import { stampFrom } from "../core/order/rig.js";
import { temporaryFolder } from "../../support/espruino.js";
import { next, startSite } from "./site.js";

beforeEach(withoutThreads);

const ECHO_APP = `
  var clock = require("driftlock").connect();
  var order = require("driftlock-order").attach(clock);
  order.subscribe("ask", function (data, stamp) {
    order.publish("answer", order.compare(stamp, order.event()));
  });
  clock.on("sync", function () { console.log("synced"); });`;

test("a Node node and emulated boards exchange stamps through the real gateway", async () => {
  const { gateway, dataDir, synced } = await startSite();
  const clock = await synced("server");
  const order = attach(clock);
  const answers: [unknown, Stamp][] = [];
  order.subscribe("answer", (data, stamp) => answers.push([data, stamp!]), { causal: true });
  const app = join(temporaryFolder({ "app.js": ECHO_APP }), "app.js");
  const logs: string[] = [];
  const fleet = startLiveFleet(
    await resolveScenario({ duration: "1h", nodes: [{ id: "lamp", count: 2, app }] }),
    {
      broker: { host: "127.0.0.1", port: gateway.mqttPort },
      prefix: "driftlock",
      loginFor: (id) => issueCredentials(dataDir, id),
      referenceMs: gateway.nowMs,
      onTruth: () => {},
      onLog: (_id, text) => logs.push(text),
    },
  );
  onTestFinished(fleet.stop);
  await eventually(() => expect(logs).toEqual(["synced", "synced"]));

  const ask = order.publish("ask", "ready?") as Stamp;
  await eventually(() => expect(answers).toHaveLength(2));
  const after = order.event();
  expect(after.vector).toEqual({ server: 4, lamp1: 3, lamp2: 3 });
  expect(compare(answers[0][1], answers[1][1])).toBe("concurrent");
  for (const [onBoard, stamp] of answers) {
    expect([onBoard, compare(ask, stamp), compare(stamp, after)]).toEqual(Array(3).fill("before"));
    expect([after, stamp, ask].sort(compareHybrid)).toEqual([ask, stamp, after]);
  }
  expect([order.refused, logs.length]).toEqual([0, 2]);
});

test("`at` dates a stamp by a `performance.now()` reading, but never before the previous one", async () => {
  const { gateway, synced } = await startSite();
  const clock = await synced("a");
  const order = attach(clock);
  // A slow first exchange leaves `now()` ahead for a while.
  await eventually(() => expect(clock.bounds()!.latest - gateway.nowMs()).toBeLessThan(100));
  const beforeMs = gateway.nowMs();
  const at = performance.now();
  const afterMs = gateway.nowMs();
  await eventually(() => expect(gateway.nowMs()).toBeGreaterThan(afterMs + 300));

  const calledMs = gateway.nowMs();
  for (const stamp of [order.event("edge", { at }), order.publish("edge", 1, { at }) as Stamp]) {
    expect(stamp.earliest).toBeLessThanOrEqual(afterMs);
    expect(stamp.latest).toBeGreaterThanOrEqual(beforeMs);
    expect(stamp.latest).toBeLessThan(calledMs);
  }
  const present = order.event("handler");
  const late = order.event("edge", { at });
  expect(present.latest).toBeGreaterThanOrEqual(calledMs);
  expect(late.earliest).toBeLessThanOrEqual(afterMs);
  expect(late.latest).toBe(present.latest);
  expect(() => order.event("edge", { when: at } as never)).toThrow("bad option when");
});

test("stamps from either side of a restart are ordered, also by a later node and from the API", async () => {
  const port = await lastingPort();
  const site = await startSite({ port });
  const clock = await site.synced("a");
  const first = attach(clock).event();
  await eventually(() => expect(site.gateway.nowMs()).toBeGreaterThan(first.latest! + 5));
  await site.gateway.close();
  const [again] = await Promise.all([
    startSite({ dataDir: site.dataDir, port }),
    next(clock, "sync"),
  ]);
  const second = attach(clock).event();
  expect(second.era).toBeGreaterThan(first.era!);
  for (const order of [attach(clock), attach(again.start("late"))]) {
    await eventually(() => expect(order.compareTime(first, second)).toBe("before"));
    expect(order.compareTime(second, first)).toBe("after");
  }
  const { handovers } = await again.json("/api/events");
  expect(compareAcrossEras(first, second, handovers)).toBe("before");
});

test("each clock has one order of its own, kept in the store that it is given", async () => {
  const site = await startSite();
  const files = new Map([["driftlock.order0", "[1,70]"]]);
  const store = { load: (name: string) => files.get(name), save: files.set.bind(files) };
  const [a, b] = [site.start("a", { store }), site.start("b")];
  expect(attach(a)).toBe(attach(a));
  expect(attach(a).publish("t", "offline")).toBe(false);
  expect([attach(a).event().lamport, attach(b).event().lamport]).toEqual([72, 1]);
  expect(files.get("driftlock.order1")).toBe('[1,1071,""]');
  expect(() => attach({ ...a })).toThrow("the clock that connect() returned");
  await next(a, "sync");
});

test("hybrid stamps sort by era, time and counter, then in the total order", () => {
  const sorted = [
    stampFrom("z", 99),
    stampFrom("z", 9, { hybrid: [1, 900, 7] }),
    stampFrom("z", 8, { hybrid: [2, 10, 0] }),
    stampFrom("a", 7, { hybrid: [2, 10, 1] }),
    stampFrom("b", 7, { hybrid: [2, 10, 1] }),
  ];
  expect(sorted.toReversed().sort(compareHybrid)).toEqual(sorted);
});
