import fc from "fast-check";
import { expect, test } from "vitest";
import { Claim } from "../../../gateway/outside/claim.js";

const LEASE_MS = 1000;

/** One ordered topic. Each gateway's messages wait, in both directions, until they are moved. */
function createTopic() {
  const topic = { nowMs: 0, retained: "", gateways: [] as ReturnType<typeof join>[], join };
  function join(folder: string, takeOver = false) {
    const up: [string, boolean][] = [];
    const down: [string, boolean][] = [[topic.retained, true]];
    const claim = new Claim({
      prefix: "site",
      folder,
      takeOver,
      leaseMs: LEASE_MS,
      nowMs: () => topic.nowMs,
      publish: (payload, retain) => up.push([payload, retain]),
      onRefused: (cause) => (gateway.refusal = cause),
    });
    claim.connect();
    const gateway = {
      claim,
      era: 0,
      refusal: "",
      tick() {
        if (!claim.isCaughtUp) return claim.ask();
        gateway.era ||= claim.earlierEra + 1;
        claim.renew(gateway.era);
      },
      send() {
        for (const [payload, retain] of up.splice(0)) {
          if (retain) topic.retained = payload;
          for (const other of topic.gateways) other.take(payload);
        }
      },
      take: (payload: string) => void down.push([payload, false]),
      read() {
        for (const message of down.splice(0)) claim.hear(...message);
      },
      reconnect() {
        claim.disconnect();
        claim.connect();
        up.length = 0;
        down.splice(0, Infinity, [topic.retained, true]);
      },
      run(stepCount: number) {
        for (let step = 0; step < stepCount; step++) {
          topic.nowMs += 250;
          for (const action of ["tick", "send", "read"] as const) gateway[action]();
        }
      },
    };
    topic.gateways.push(gateway as never);
    return gateway;
  }
  return topic;
}

test("under any delays and reconnects, two never serve at once", () => {
  const action = fc.constantFrom(
    "tick",
    "send",
    "read",
    "run",
    "run",
    "run",
    "reconnect",
    "restart",
  );
  const step = fc.tuple(fc.nat(2), action, fc.nat(3));
  let handovers = 0;
  const property = fc.property(fc.array(step, { minLength: 150, maxLength: 200 }), (steps) => {
    const topic = createTopic();
    const slots = ["a", "b", "c"].map((folder) => topic.join(folder, true));
    let last: (typeof slots)[number] | undefined;
    for (const [index, name, count] of steps) {
      if (name === "restart") slots[index] = topic.join("abc"[index], true);
      else slots[index][name](count);
      const serving = topic.gateways.filter(({ claim, era }) => claim.covers(era));
      if (serving.length > 1) expect.fail(`${serving.length} gateways serve at once`);
      if (serving.length === 0 || serving[0] === last) continue;
      if (last) handovers++;
      last = serving[0];
    }
  });
  fc.assert(property, { seed: 7, numRuns: 300 });
  expect(handovers).toBeGreaterThan(100);
});

test("a gateway stops serving when its claims stop returning, and in an era not yet claimed", () => {
  const topic = createTopic();
  const { claim, run } = topic.join("a");
  run(7);
  expect([claim.covers(1), claim.covers(2)]).toEqual([true, false]);
  topic.nowMs += LEASE_MS;
  expect(claim.covers(1)).toBe(false);
  run(2);
  expect(claim.covers(1)).toBe(true);
});

test("a newcomer yields to a gateway that is reconnecting to a broker that lost its claim", () => {
  const topic = createTopic();
  const incumbent = topic.join("a");
  incumbent.run(7);
  topic.retained = "";
  const newcomer = topic.join("b");
  newcomer.run(2);
  incumbent.reconnect();
  incumbent.run(1);
  newcomer.run(4);
  incumbent.run(3);
  expect(newcomer.refusal).toContain("served by another gateway");
  expect(incumbent.claim.covers(1)).toBe(true);
});

test("as a split cluster heals, the lower era goes", () => {
  const [left, right] = [createTopic(), createTopic()];
  const [a, b] = [left.join("a"), right.join("b")];
  b.era = 9;
  for (const gateway of [a, b]) gateway.run(8);
  a.take(right.retained);
  b.take(left.retained);
  for (const gateway of [a, b]) gateway.run(1);
  expect(a.refusal).toContain("served by another gateway");
  expect([a.claim.covers(1), b.claim.covers(9)]).toEqual([false, true]);
});

test("of two that claim at once on different nodes, the lower era goes before either serves", () => {
  const [left, right] = [createTopic(), createTopic()];
  const [a, b] = [left.join("a"), right.join("b")];
  b.era = 9;
  for (const gateway of [a, b]) gateway.run(6);
  const isServing = () => [a.claim.covers(1), b.claim.covers(9)];
  expect(JSON.parse(left.retained).state).toBe("claiming");
  for (let crossing = 0; crossing < 2; crossing++) {
    expect(isServing()).toEqual([false, false]);
    a.take(right.retained);
    b.take(left.retained);
    for (const action of ["read", "send"] as const) for (const each of [a, b]) each[action]();
  }
  for (const gateway of [a, b]) gateway.run(1);
  expect(isServing()).toEqual([false, true]);
});

test("its own old claim, from a node that wakes, does not shorten a lease", () => {
  const topic = createTopic();
  const gateway = topic.join("a");
  gateway.run(7);
  const old = topic.retained;
  gateway.reconnect();
  gateway.run(7);
  gateway.take(old);
  gateway.read();
  expect([gateway.claim.covers(1), gateway.claim.isEcho(old)]).toEqual([true, false]);
});

test("the wait for an old gateway's leases outlives a restart, and bars a release", () => {
  const topic = createTopic();
  topic.join("a").run(7);
  const heir = topic.join("b", true);
  heir.run(7);
  heir.claim.release();
  heir.send();
  const restarted = topic.join("b");
  restarted.run(7);
  expect(restarted).toMatchObject({ refusal: "", era: 3, claim: { awaitsLeases: true } });
});

test("a broker that restarts on an old save stops nobody, and an unreadable claim is kept", () => {
  const topic = createTopic();
  topic.join("a").run(7);
  const saved = topic.retained;
  const second = topic.join("a");
  second.run(7);
  topic.retained = saved;
  second.reconnect();
  second.run(7);
  expect(second.claim.covers(2)).toBe(true);

  topic.retained = '{"format":2}';
  const third = topic.join("a");
  third.run(7);
  expect([third.refusal, topic.retained]).toEqual([
    expect.stringContaining("unreadable"),
    '{"format":2}',
  ]);
});
