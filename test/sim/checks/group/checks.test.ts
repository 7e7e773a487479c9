import { afterEach, beforeAll, expect, test, vi } from "vitest";
import { KIND, PAYLOAD, STATE_END } from "../../../../firmware/core/group/wire.js";
import { FORGETFUL_STORAGE } from "../../../support/sabotage.js";
import { loadModule } from "../../../../toolchain/install/espruino-modules.js";
import { Group } from "../../../../gateway/services/witness/group.js";
import { GroupLog } from "../../../../gateway/services/witness/log.js";
import { locateScenario } from "../../../../sim/scenario/bundled.js";
import { loadScenario } from "../../../../sim/scenario/load.js";
import { simulate } from "../../../../sim/campaign/simulate.js";
import { AT_SPEED, type Run, run } from "../../run.js";
import { JOIN } from "../../../firmware/core/group/apps.js";
import { buildSabotaged, type Sabotage } from "../../../firmware/core/group/sabotage.js";

const chaos = await loadScenario(locateScenario("group-chaos"));
let modules: Record<string, string>;
beforeAll(async () => void (modules = await buildSabotaged()));
afterEach(() => vi.restoreAllMocks());

const breaches = ({ violations }: Pick<Run, "violations">) =>
  violations.map(({ promise, message }) => `${promise}: ${message}`).join("\n");

/** Board a takes the lock and keeps it, and b waits. */
const HOLD = `${JOIN} setTimeout(() => group.lock("pump", () => print(clock.id)), clock.id === "a" ? 0 : 2000);`;
const CUT_OFF = { at: "5s", kind: "half-open", node: "a", for: "30s" };

function hold(faults: object[], sabotage?: Sabotage, holder: object = {}) {
  const node = { code: HOLD, config: { sabotage: sabotage ?? "" }, ...AT_SPEED };
  return run({ duration: "40s", nodes: [{ ...node, ...holder }, node], faults }, { modules });
}

test("a slice of the chaos seeds passes", () => {
  for (let seed = 1; seed <= 40; seed++) {
    expect(breaches(simulate(chaos, { seed })), `seed ${seed}`).toBe("");
  }
});

test("a setTime that waited out a stall does not put off a `lost` that is overdue", () => {
  expect(breaches(simulate(chaos, { seed: 6696 }))).toBe("");
});

test.each<[Sabotage, RegExp]>([
  ["no FIFO in the queue", /exclusion: \w+ was granted ahead of/],
  ["no FIFO in the queue", /agreement: \w+ applied .* as command/],
  ["no FIFO on the channel", /agreement: \w+ applied .* as command/],
  ["no wait for the horizon", /exclusion: /],
  ["no end to a grant", /exclusion: held\(\) of \w+ turned true again/],
  ["no rising token", /exclusion: the token/],
  ["no raised clock", /progress: a \w+ for \w+ still waits after 60 s/],
  ["no snapshot taken in", /agreement: ledger applied .* as command 1,/],
  ["no wait to acknowledge", /agreement: \w+ acknowledged/],
  ["no release", /progress: a request/],
])("chaos finds a build with %s: %s", (sabotage, breach) => {
  const nodes = chaos.nodes.map((node) => ({ ...node, config: { ...node.config, sabotage } }));
  const seeds = Array.from({ length: 100 }, (_, index) => index + 1);
  const trips = (seed: number) =>
    breach.test(breaches(simulate({ ...chaos, nodes }, { seed, modules })));
  expect(seeds.some(trips)).toBe(true);
});

test("no reserve of stamps harms no group, since a join raises the clock", () => {
  const order = FORGETFUL_STORAGE + loadModule("driftlock-order");
  for (let seed = 1; seed <= 10; seed++) {
    const result = simulate(chaos, { seed, modules: { "driftlock-order": order } });
    expect(breaches(result)).toBe("");
    expect(result.nodes.map(({ flashWrites }) => flashWrites)).toEqual([0, 0, 0]);
  }
});

test("no wait for the lease is caught on a board that is cut off, or runs no handler", async () => {
  for (const kind of ["half-open", "stall"]) {
    const faults = [{ ...CUT_OFF, kind }];
    expect(await hold(faults)).toMatchObject({ texts: ["a", "b"], broken: [] });
    expect(breaches(await hold(faults, "no wait for the lease"))).toBe(
      "exclusion: pump was granted while held() was true on a",
    );
  }
});

test("a late `lost` is caught, unless the holder was stalled", async () => {
  expect(breaches(await hold([CUT_OFF], "no guard"))).toMatch(/only .* after lost fired on a/);
  const stall = { at: "12s", kind: "stall", node: "a", for: "10s" };
  expect(breaches(await hold([CUT_OFF, stall], "no guard"))).toBe("");
});

test("a holder that waits a moment for each handler is still owed its guard", async () => {
  const busy = { code: `${HOLD} setInterval(() => {}, 5.2);`, handlerTime: "5ms" };
  expect(breaches(await hold([CUT_OFF], undefined, busy))).toBe("");
  expect(breaches(await hold([CUT_OFF], "no guard", busy))).toMatch(/after lost fired on a/);
});

test("an oscillator beyond its tolerance is waived, for a lease and no longer", async () => {
  const slow = { at: "5s", kind: "drift", node: "a", byPpm: -90_000, for: "30s" };
  expect(await hold([CUT_OFF, slow])).toMatchObject({ texts: ["a", "b"], broken: [] });
  expect((await hold([CUT_OFF, slow], "no wait for the lease")).broken).toEqual([]);
  const earlier = { ...slow, at: "1s", for: "2s" };
  expect((await hold([CUT_OFF, earlier], "no wait for the lease")).broken).toEqual(["exclusion"]);
});

test("a witness that evicts late misses the 15 s after a crash", async () => {
  const faults = [{ at: "5s", kind: "crash", node: "a" }];
  expect(await hold(faults)).toMatchObject({ texts: ["a", "b"], broken: [] });
  const { sweep } = Group.prototype;
  vi.spyOn(Group.prototype, "sweep").mockImplementation(function (this: Group, nowMs) {
    sweep.call(this, nowMs - 8000);
  });
  expect(breaches(await hold(faults))).toMatch(/progress: .* within 15 s of a crash/);
});

test("a holder that never releases breaks no promise", async () => {
  const nodes = [{ code: HOLD }, { code: HOLD }];
  expect(await run({ duration: "3min", nodes })).toMatchObject({ texts: ["a"], broken: [] });
});

const COUNT = `${JOIN} var counter = group.replicate("n", 0, (state, command) => state + command);`;

test("an acknowledged command that a power cut loses is caught", async () => {
  const code = `${COUNT} counter.submit(1, (error, state) => print(state));`;
  const faults = [
    { at: "5s", kind: "crash", for: "1s" },
    { at: "5s", kind: "gateway-restart", for: "1s" },
  ];
  const written = { duration: "30s", nodes: [{ code }, { code }], faults };
  const sound = await run(written);
  expect([sound.texts.toSorted(), sound.broken]).toEqual([["1", "2", "3", "4"], []]);
  vi.spyOn(GroupLog.prototype, "trim").mockImplementation(function (this: GroupLog, readUpTo) {
    this.logged = this.logged.filter(({ index }) => index > readUpTo);
  });
  expect(breaches(await run(written))).toMatch(/agreement: n acknowledged|agreement: n applied/);
});

test.each(["print", "undefined"])("a refused command that is logged is caught: %s", async (fn) => {
  const code = `${COUNT} setTimeout(() => {
    counter.submit(1, ${fn});
    setTimeout(() => clock.close(), 1);
  }, 3000);`;
  expect(await run({ nodes: [{ code }] })).toMatchObject({ broken: [] });
  const nodes = [{ code, config: { sabotage: "no doubt at a close" } }];
  expect(breaches(await run({ nodes }, { modules }))).toMatch(/agreement: .*failed with "closed"/);
});

test.each([
  ["0", "state + Math.random()", /gave another state/],
  ["clock.id", "state", /another initial state/],
])("an app with the initial state %s and the reducer %s breaks agreement", async (...parts) => {
  const code = `${JOIN} group.replicate("n", ${parts[0]}, (state) => ${parts[1]}).submit(1);`;
  expect(breaches(await run({ nodes: [{ code }, { code }] }))).toMatch(parts[2]);
});

test("a snapshot of the wrong state is caught", async () => {
  const code = `${COUNT} setInterval(() => counter.submit(1), 100);`;
  const { read } = GroupLog.prototype;
  vi.spyOn(GroupLog.prototype, "read").mockImplementation(function (this: GroupLog, from, limit) {
    const batch = read.call(this, from, limit);
    for (const entry of batch.entries) if (entry[KIND] === STATE_END) entry[PAYLOAD] = "[-1]";
    return batch;
  });
  const faults = [{ at: "8s", kind: "reboot" }];
  const result = await run({ duration: "25s", nodes: [{ code }], faults });
  expect(breaches(result)).toMatch(/agreement: n is .* unlike the others/);
});

test("a replica that stops reading breaks progress", async () => {
  const { receive } = Group.prototype;
  vi.spyOn(Group.prototype, "receive").mockImplementation(function (this: Group, id, ...rest) {
    if (id === "a") receive.call(this, id, ...rest);
  });
  const nodes = [{ code: `${COUNT} counter.submit(1);` }, { code: COUNT }];
  expect(breaches(await run({ duration: "70s", nodes }))).toMatch(/still at command 0 of 1/);
});

test("states that repeat, fractions and odd text raise no false alarm", async () => {
  const code = `${JOIN} var flag = group.replicate("flag", false, (state) => !state);
    var last = group.replicate("last", null, (state, command) => command);
    setInterval(() => { flag.submit(); last.submit([Math.random(), "\\n\\"", NaN]); }, 300);`;
  const faults = [{ at: "20s", kind: "crash", node: "a", for: "15s" }];
  expect(breaches(await run({ duration: "2min", nodes: [{ code }, { code }], faults }))).toBe("");
});
