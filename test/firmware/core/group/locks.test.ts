import { join } from "node:path";
import { expect, test } from "vitest";
import { parseLineage, textOf } from "../../../../gateway/services/witness/replica-epochs.js";
import { viewOf } from "../../../../gateway/services/witness/view.js";
import { run } from "../../../sim/run.js";
import { temporaryFolder } from "../../../support/espruino.js";
import { JOIN } from "./apps.js";
import { Rig } from "./rig.js";

const ids = (count: number) => Array.from({ length: count }, (_, index) => `m${index}`);

test("1 and 3 both request at stamp 2: the queue puts 1 first, and 3 waits for its release", () => {
  const rig = new Rig();
  const [one, , three] = rig.seat("1", "2", "3");
  one.lamportTime = three.lamportTime = 1;
  // The request of 3 reaches the log first, which counts for nothing.
  three.lock();
  rig.react();
  one.lock();
  rig.settle();
  const turns = rig.group.locks.queues.get("pump").map(({ id, stamp }) => `${id} at ${stamp}`);
  expect(turns).toEqual(["1 at 2", "3 at 2"]);
  rig.wait(60_000);
  expect(rig.heard()).toEqual(["1 holds pump"]);

  one.grants[0].release();
  rig.settle();
  expect(rig.heard()).toEqual(["3 holds pump"]);
  expect(three.grants[0].token).toBeGreaterThan(one.grants[0].token);
});

test("a will alone frees nothing", async () => {
  const code = `${JOIN}
    setTimeout(() => group.lock("pump", (grant) => {
      print(clock.id, "holds");
      grant.on("lost", () => print(clock.id, "loses"));
    }), clock.id === "a" ? 0 : 2000);`;
  // The holder's socket closes, so the broker publishes its will.
  const faults = [{ at: "5s", kind: "outage", node: "a", for: "30s" }];
  const { log, broken } = await run({ duration: "30s", nodes: [{ code }, { code }], faults });
  const atMs = Object.fromEntries(log.map(({ text, atMs }) => [text, atMs]));
  expect(atMs["a loses"]).toBeLessThan(5100);
  // Its last renewal was at most 2 s before.
  expect(atMs["b holds"]).toBeGreaterThan(13_000);
  expect(atMs["b holds"]).toBeLessThan(15_500);
  expect(broken).toEqual([]);
});

test("a holder that is cut off loses its lock a guard before it passes on, and for good", () => {
  const rig = new Rig();
  const [a, b] = rig.seat("a", "b");
  a.lock();
  b.lock();
  rig.settle();
  a.cutOff();
  rig.wait(9500);
  expect(rig.heard()).toEqual(["a holds pump", "a loses pump"]);
  rig.wait(500);
  expect(rig.heard()).toEqual([]);
  rig.wait(250);
  expect(rig.heard()).toEqual(["b holds pump"]);
  a.cutOff(false);
  rig.wait(5000);
  expect([a.grants[0].held(), b.grants[0].held()]).toEqual([false, true]);
});

test("of two boards that share an id, the second waits for the first one's lease to end", () => {
  const rig = new Rig();
  const [first] = rig.seat("a");
  first.lock();
  rig.settle();
  expect(rig.heard()).toEqual(["a holds pump"]);

  // Both hear all that is sent to the id.
  const twin = rig.join("a");
  twin.lock();
  rig.wait(60_000);
  expect(rig.heard()).toEqual([]);
  expect(rig.group.rivals.has("a")).toBe(true);

  first.cutOff();
  rig.wait(13_000);
  expect(rig.heard()).toEqual(["a loses pump", "a holds pump"]);
  expect(twin.grants[0].token).toBeGreaterThan(first.grants[0].token);
});

test.each([false, true])("replayed messages act no more (gateway restarted: %s)", (restarts) => {
  const rig = new Rig();
  const [a, b] = rig.seat("a", "b");
  const [onA, onB] = [a.counter(), b.counter()];
  a.lock();
  onA.add(5);
  rig.wait(3000);
  a.crash();
  rig.wait(11_000);
  expect(rig.heard()).toEqual(["a holds pump", "a has 5"]);

  // A broker hands a retained message to each new subscriber. This is every message ever sent.
  if (restarts) rig.restartGateway();
  rig.wait(2000);
  rig.inFlight.push(...rig.everSent, ...rig.everSent.toReversed());
  rig.settle();
  expect([...rig.group.seats.keys()]).toEqual(["b"]);
  b.lock();
  rig.settle();
  expect(rig.heard()).toEqual(["b holds pump"]);
  expect(onB.state).toBe(5);
});

test("16 members take turns, and the 17th is refused until one leaves", () => {
  const rig = new Rig();
  const members = rig.seat(...ids(16));
  for (const member of members) member.lock();
  for (const id of ids(16).sort()) {
    rig.settle();
    expect(rig.heard()).toEqual([`${id} holds pump`]);
    members.find((each) => each.id === id).grants[0].release();
  }

  const late = rig.join("late");
  const counter = late.counter();
  late.lock();
  counter.add(1);
  rig.settle();
  expect(counter.add(1)).toBe(false);
  rig.settle();
  expect(rig.heard()).toEqual(Array(3).fill("late fails: group full"));

  members[0].close();
  rig.wait(2000);
  counter.add(7);
  rig.settle();
  expect(rig.heard()).toEqual(["late has 7"]);
});

test("a member whose seat was taken while it was cut off is refused too", () => {
  const rig = new Rig();
  const [away, holder] = rig.seat(...ids(16));
  const counter = away.counter();
  holder.lock();
  rig.settle();
  away.lock();
  rig.settle();
  away.cutOff();
  counter.add(1);
  counter.add(2);
  rig.wait(11_000);
  rig.seat("late");
  rig.heard();

  // The first command was sent, and so may be in the log. Only a seat can settle that.
  away.cutOff(false);
  rig.wait(2000);
  expect(rig.heard()).toEqual(["m0 fails: group full", "m0 fails: group full"]);
  holder.grants[0].release();
  holder.close();
  rig.wait(4000);
  expect(rig.heard()).toEqual(["m0 has 1"]);
});

test("a request that times out or is cancelled holds nobody up", () => {
  const rig = new Rig();
  const [a, b, c, d] = rig.seat("a", "b", "c", "d");
  a.lock();
  b.lock("pump", { timeoutMs: 1000 });
  const cancel = c.lock();
  d.lock();
  rig.wait(1000);
  cancel();
  a.grants[0].release();
  rig.settle();
  expect(rig.heard()).toEqual(["a holds pump", "b fails: timeout", "d holds pump"]);
});

test("a holder whose callback throws hears `lost`, and the lock passes on after its guard", () => {
  const rig = new Rig();
  const [a, b] = rig.seat("a", "b");
  a.group.lock("pump", (grant) => {
    grant.on("lost", () => a.say(`loses pump, and holds it: ${grant.held()}`));
    throw "no answer";
  });
  b.lock();
  rig.wait(500);
  expect(rig.heard()).toEqual(["a throws no answer", "a loses pump, and holds it: false"]);
  rig.wait(20);
  expect(rig.heard()).toEqual(["b holds pump"]);
});

test("holdMsMax counts from the grant, and ends it in the same way", () => {
  const rig = new Rig();
  const [a, b, c] = rig.seat("a", "b", "c");
  a.lock("pump", { holdMsMax: 60_000 });
  b.lock("pump", { holdMsMax: 3000, timeoutMs: 6000 });
  c.lock();
  rig.wait(5000);
  a.grants[0].release();
  rig.wait(2999);
  expect(rig.heard()).toEqual(["a holds pump", "b holds pump"]);
  // Even before its timer has run.
  rig.nowMs++;
  expect(b.grants[0].held()).toBe(false);
  rig.wait(500);
  expect(rig.heard()).toEqual(["b loses pump"]);
  rig.wait(60_000);
  expect(rig.heard()).toEqual(["c holds pump"]);
});

test.each([
  ["ESP32", "js", 'throw new Error("no answer");', "{}"],
  ["ESP32", "js", "", "{ holdMsMax: 200 }"],
  ["NODEMCU_LUA", "lua", 'error("no answer")', "{}"],
  ["NODEMCU_LUA", "lua", "", "{ holdMsMax = 200 }"],
])("on %s, in %s, a lock passes on after `%s` with %s", async (board, language, end, options) => {
  const code =
    language === "js"
      ? `${JOIN} group.lock("bus", (grant) => {
          print("holds"); grant.on("lost", () => print("loses")); ${end} }, ${options});`
      : `local order = require("driftlock-order").attach(require("driftlock").connect())
        require("driftlock-group").join(order, "g").lock("bus", function(grant)
          print("holds") grant.on("lost", function() print("loses") end) ${end} end, ${options})`;
  const app = join(temporaryFolder({ [`app.${language}`]: code }), `app.${language}`);
  const { log, violations } = await run({ nodes: [{ count: 2, board, app }] });
  const said = log.filter(({ text }) => text === "holds" || text === "loses");
  expect(said.map(({ text }) => text)).toEqual(["holds", "loses", "holds", "loses"]);
  expect(said[2].atMs - said[1].atMs).toBeGreaterThan(500);
  expect(violations.map(({ message }) => message.includes("no answer"))).toEqual(
    end ? [true, true] : [],
  );
});

test("close() leaves at once, unless the member holds a lock", () => {
  const rig = new Rig();
  const [idle, holder, waiter] = rig.seat("a", "b", "c");
  idle.close();
  holder.lock();
  waiter.lock();
  rig.settle();
  expect(rig.heard()).toEqual(["b holds pump"]);
  holder.close();
  rig.wait(10_000);
  expect(rig.heard()).toEqual(["b loses pump"]);
  rig.wait(250);
  expect(rig.heard()).toEqual(["c holds pump"]);
});

test("what `lost` asks of another group during close() fails too", async () => {
  const code = `${JOIN} var other = require("driftlock-group").join(order, "other");
    var counter = group.replicate("n", 0, (state) => state);
    other.lock("pump", (grant) => {
      grant.on("lost", () => counter.submit(1, (error) => print(error)));
      clock.close();
    });`;
  expect((await run({ nodes: [{ code }] })).texts).toEqual(["closed"]);
});

test("bad names, options and callbacks throw", () => {
  const rig = new Rig();
  const [a] = rig.seat("a");
  expect(() => a.group.lock("bus", { timeoutMs: 5 })).toThrow("needs a function");
  expect(() => a.lock("a/b")).toThrow("bad name a/b");
  expect(() => a.group.lock("bus", () => {}, 5000)).toThrow("bad option 5000");
  const lockOptions = { timeout: 5, holdMs: 5, timeoutMs: "5", holdMsMax: NaN, onFail: "x" };
  for (const [key, value] of Object.entries(lockOptions)) {
    expect(() => a.lock("bus", { [key]: value })).toThrow(`bad option ${key}`);
  }
  for (const [key, value] of Object.entries({ lease: 5000, holdMsMax: 5, guardMs: -1 })) {
    expect(() => rig.join("b", { [key]: value })).toThrow(`bad option ${key}`);
  }
  for (const options of [{ leaseMs: 999 }, { leaseMs: 600_001 }, { guardMs: 5001 }]) {
    expect(() => rig.join("b", options)).toThrow("leaseMs must be");
  }
});

test.each([0, 200])(
  "a request made at boot with the clock at %i is granted before one that it caused",
  (lamportTime) => {
    const rig = new Rig();
    const [a] = rig.seat("a");
    a.lamportTime = 99;
    a.lock("bus");
    rig.settle();
    rig.heard();
    const z = rig.join("z");
    z.lamportTime = lamportTime;
    z.lock("fan");
    z.lock("pump");
    // Its first heartbeat arrives, and then its message to `a`, which asks too.
    rig.deliver();
    a.order.raise(z.lamportTime + 1);
    a.lock("pump");
    rig.settle();
    expect(rig.heard()).toEqual(["z holds fan", "z holds pump"]);
  },
);

test("so is one made while the member's earlier boot still has the seat", () => {
  const rig = new Rig();
  const [a, earlier] = rig.seat("a", "z");
  earlier.crash();
  rig.wait(1500);
  const z = rig.join("z");
  z.lamportTime = 1000;
  z.lock();
  a.order.raise(z.lamportTime + 1);
  a.lock();
  rig.wait(12_000);
  expect(rig.heard()).toEqual(["z holds pump"]);
});

test("a new boot that dies while it waits for the seat holds nobody up for another lease", () => {
  const rig = new Rig();
  const [a, earlier] = rig.seat("a", "z");
  earlier.crash();
  const z = rig.join("z");
  a.lock();
  rig.wait(9000);
  z.crash();
  rig.wait(2500);
  expect(rig.heard()).toEqual(["a holds pump"]);
});

test("boards that keep rebooting cannot take turns to hold up a grant", () => {
  const rig = new Rig();
  const [a] = rig.seat("a");
  // Each boots every 2.75 s, says one thing and dies. One or another has always just lost its seat.
  for (let step = 0; step < 200; step++) {
    for (let board = 0; board < 11; board++) {
      if (step < 4 * board || (step - 4 * board) % 11 !== 0) continue;
      const member = rig.join(`b${board}`);
      rig.react();
      rig.deliver();
      member.crash();
    }
    if (step === 100) a.lock();
    rig.wait(250);
  }
  expect(rig.heard()).toEqual(["a holds pump"]);
});

test("a request made as an evicted member returns is granted before one that it caused", () => {
  const rig = new Rig();
  const [a, z] = rig.seat("a", "z");
  z.cutOff();
  rig.wait(15_000);
  z.cutOff(false);
  z.lock();
  rig.react();
  // Its heartbeat arrives, and then its message to `a`, which asks too.
  rig.deliver();
  a.order.raise(z.lamportTime + 1);
  a.lock();
  rig.wait(3000);
  expect(rig.heard()).toEqual(["z holds pump"]);
});

test("a stamp that was raised by a fraction comes back whole from a replica's lineage", () => {
  const epochs = [{ tag: "abcde", start: 0, end: 3 }];
  for (let step = 0; step < 1024; step++) {
    const lineage = { epochs, end: 3, stamp: 5e11 + step / 1024, version: 1, resentAt: 0 };
    expect(parseLineage(textOf(lineage))).toEqual(lineage);
  }
});

test("the view tells how long a holder has kept others waiting", () => {
  const rig = new Rig();
  const [a, b] = rig.seat("a", "b");
  const blockedAfter = (waitMs: number) => {
    rig.wait(waitMs);
    return viewOf(rig.group, rig.nowMs, () => true).locks[0].blockedMs;
  };
  a.lock();
  expect(blockedAfter(90_000)).toBe(0);
  b.lock();
  a.lock();
  expect([blockedAfter(59_000), blockedAfter(62_000)]).toEqual([0, 120_000]);
  a.grants[0].release();
  expect(blockedAfter(1000)).toBe(0);
});
