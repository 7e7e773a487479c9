/** Whole groups in the simulator: faults, the app's view, and the scenario's keys. */
import { expect, test } from "vitest";
import { AT_SPEED, CONNECT, run } from "../../run.js";
import { temporaryFolder } from "../../../support/espruino.js";
import { DAY_MS } from "../../../firmware/core/peer/script.js";

const LINE = { sync: "peer", peer: { topology: "line", jumpMax: "1min" } };

test("a board whose clock leaps 19 days is refused once, and rejoins when it reboots", async () => {
  const code = `var set = setTime; ${CONNECT}
    clock.on("refused", (r) => console.log(clock.id, r.id, Math.round(r.aheadMs / ${DAY_MS})));
    clock.subscribe("leap", () => clock.id === "a2" && set(getTime() + 19 * 86400));`;
  const { texts, peers, nodes } = await run({
    ...LINE,
    duration: "40min",
    warmup: "31min",
    inputs: [{ at: "5min", topic: "leap", payload: "" }],
    faults: [
      { at: "20min", kind: "reboot", node: "a3" },
      { at: "30min", kind: "reboot", node: "a2" },
    ],
    nodes: [{ count: 5, code }],
  });
  // The second boot of a3 hears both times, takes the group's, and reports for itself.
  expect(texts.sort()).toEqual(["a1 a2 19", "a3 a2 19", "a3 a2 19"]);
  expect(peers.skewMs).toBeLessThan(50);
  // The one write is `driftlock.knock`.
  expect(nodes.map(({ status, flashWrites }) => [status, flashWrites])).toEqual(
    Array(5).fill(["synced", 1]),
  );
});

test("a chain of rebooted boards takes the time of the one that stayed up", async () => {
  const faults = [2, 3, 4, 5, 6, 7, 8].map((at) => ({ at: "1h", kind: "reboot", node: `a${at}` }));
  const { peers, violations } = await run({
    ...LINE,
    duration: "62min",
    warmup: "3610s",
    faults,
    nodes: [{ count: 8 }],
  });
  expect(violations).toEqual([]);
  expect(peers.agreement).toBe("disturbed");
  expect(peers.skewMs).toBeLessThan(200);
});

test("replays of a group's earlier life do not move its new one", async () => {
  const { texts } = await run({
    sync: "peer",
    duration: "7min",
    faults: [
      { at: "5min", kind: "duplicate", for: "100s" },
      { at: "5min", kind: "reboot" },
    ],
    inputs: [{ at: "410s", topic: "ask", payload: "" }],
    nodes: [
      { count: 3, code: `${CONNECT} clock.subscribe("ask", () => console.log(clock.now()));` },
    ],
  });
  expect(texts.map((text) => Math.round(Number(text) / 10_000))).toEqual([11, 11, 11]);
});

const SEEDS = Number(process.env.PEER_SEEDS ?? 30);

test("after chaos no clock has gone back, and all agree again", async () => {
  for (let seed = 1; seed <= SEEDS; seed++) {
    const peer = { topology: ["line", "ring", "star", "full"][seed % 4] };
    const { violations, expectations } = await run({
      ...{
        sync: "peer",
        seed,
        peer,
        chaos: true,
        interval: "4s",
        duration: "5min",
        warmup: "290s",
      },
      nodes: [{ count: 5, ...AT_SPEED }],
      expect: { skewMax: "100ms", syncedFraction: 1 },
    });
    expect([...violations, ...expectations.filter(({ ok }) => !ok)], `seed ${seed}`).toEqual([]);
  }
}, 600_000);

test("both names give one clock, which the order module can use", async () => {
  const folder = temporaryFolder({
    "app.js": `var clock = require("driftlock-peer").connect();
      var order = require("driftlock-order").attach(clock);
      if (clock.id === "a1") {
        console.log(clock === require("driftlock").connect(), clock.bounds(), clock.now());
        try { clock.whenPast(1, function () {}); } catch (error) { console.log(error); }
        clock.at(5000, function () { order.publish("door", "open"); });
      } else order.subscribe("door", function (data, stamp) {
        var later = order.event("seen");
        console.log(data, order.compare(stamp, later), order.compareTime(stamp, later));
        clock.close({}, function () { console.log("closed"); });
      });`,
  });
  const { texts, violations } = await run({ nodes: [{ count: 2, app: `${folder}/app.js` }] });
  expect(violations).toEqual([]);
  expect(texts).toEqual([
    "true undefined undefined",
    expect.stringContaining("whenPast needs bounds"),
    "open before unknown",
    "closed",
  ]);
});

test.each([
  [{ peer: {} }, /Needs `sync: peer`/],
  [{ sync: "peer" }, /2 to 65 boards, not 1/],
  [{ sync: "peer", nodes: [{ count: 66 }] }, /not 66/],
  [{ sync: "peer", peer: { topology: "rong" } }, /"ring"/],
])("%j is refused", async (written, cause) => {
  await expect(run(written)).rejects.toThrow(cause);
});
