import { afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import { FORGETFUL_STORAGE } from "../../../support/sabotage.js";
import { loadModule } from "../../../../toolchain/install/espruino-modules.js";
import { Group } from "../../../../gateway/services/witness/group.js";
import { LockQueues } from "../../../../gateway/services/witness/lock-queues.js";
import { Losses } from "../../../../gateway/services/witness/replica-losses.js";
import { Replica } from "../../../../gateway/services/witness/replica.js";
import { ReplicaLog } from "../../../../gateway/services/witness/replica-log.js";
import { Replicas } from "../../../../gateway/services/witness/replicas.js";
import { Start } from "../../../../gateway/services/witness/start.js";
import { locateScenario } from "../../../../sim/scenario/bundled.js";
import { loadScenario } from "../../../../sim/scenario/load.js";
import { faultsOf } from "../../../../sim/campaign/chaos.js";
import { simulate } from "../../../../sim/campaign/simulate.js";
import { AT_SPEED, type Run, run } from "../../run.js";
import { JOIN } from "../../../firmware/core/group/apps.js";
import { buildSabotaged, type Sabotage } from "./sabotage.js";

const chaos = await loadScenario(locateScenario("group-chaos"));
let modules: Record<string, string>;
beforeAll(async () => void (modules = await buildSabotaged()));
afterEach(() => vi.restoreAllMocks());

const breaches = ({ violations }: Pick<Run, "violations">) =>
  violations.map(({ promise, message }) => `${promise}: ${message}`).join("\n");

/** Board a takes the lock and keeps it, and b waits. */
const HOLD = `${JOIN} setTimeout(() => group.lock("pump", () => print(clock.id)), clock.id === "a" ? 0 : 2000);`;
const TURNS = `${JOIN} setInterval(() => group.lock("pump", (grant) => {
  print("granted");
  grant.release();
}), 1000);`;
const CUT_OFF = { at: "5s", kind: "half-open", node: "a", for: "30s" };

function hold(faults: object[], sabotage?: Sabotage, holder: object = {}) {
  const node = { code: HOLD, config: { sabotage: sabotage ?? "" }, ...AT_SPEED };
  return run({ duration: "40s", nodes: [{ ...node, ...holder }, node], faults }, { modules });
}

/** Boards a and b run `code`, under the sabotage if there is one. */
function pair(code: string, written: object = {}, sabotage?: Sabotage) {
  const node = { code, config: { sabotage: sabotage ?? "" } };
  return run({ duration: "30s", nodes: [node, node], ...written }, sabotage && { modules });
}

/** Puts `fn` in place of a method of the witness. It is given the object, and the sound call. */
function spoil(type: { prototype: object }, name: string, fn) {
  const sound = type.prototype[name];
  vi.spyOn(type.prototype as never, name).mockImplementation(function (this: object, ...values) {
    return fn(this, sound.bind(this), ...values);
  } as never);
}

const underChaos = (seed: number) => simulate(chaos, { seed, wantsPeak: false });

test("a slice of the chaos seeds passes, with every fault that is drawn for groups", () => {
  const seeds = Array.from({ length: 8 }, (_, index) => index + 1);
  for (const seed of seeds) expect(breaches(underChaos(seed)), `seed ${seed}`).toBe("");
  expect(seeds.flatMap((seed) => faultsOf(chaos, seed).map(({ kind }) => kind))).toEqual(
    expect.arrayContaining(["memory-shortage", "unlike-reducer", "upgrade", "gateway-restore"]),
  );
});

test.each<[string, () => void, RegExp]>([
  [
    "grants the last request",
    () =>
      spoil(LockQueues, "insert", (locks, sound, request) => {
        sound(request);
        if (!locks.queues.get(request.name)[0].token) locks.queues.get(request.name).reverse();
      }),
    /exclusion: \w+ was granted ahead of/,
  ],
  [
    "waits for no horizon",
    () => spoil(LockQueues, "grant", (_locks, sound) => sound(Infinity)),
    /exclusion: /,
  ],
  [
    "tells of a grant that it has not stored",
    () => spoil(LockQueues, "store", (_locks, sound, request) => request.token || sound(request)),
    /exclusion: \w+ was granted with no such grant/,
  ],
  ["releases nothing", () => spoil(LockQueues, "close", () => {}), /progress: a request/],
  [
    "logs a command twice",
    () => spoil(Replicas, "append", (_all, sound, command) => [sound(command), sound(command)]),
    /agreement: .* was logged twice/,
  ],
  [
    "logs commands as they come",
    () =>
      spoil(Group, "takeCommand", (group, _sound, _seat, command) =>
        group.replicas.append(command),
      ),
    /agreement: .* was logged (before a horizon|after \()/,
  ],
  [
    "rejects what a reducer took",
    () =>
      spoil(ReplicaLog, "settleNext", (_log, sound, row) => sound({ ...row, isRejected: true })),
    /agreement: .* an outcome that no reducer gave/,
  ],
  ["drops commands", () => spoil(Replicas, "append", () => {}), /agreement: .* and then dropped/],
])("chaos finds a witness that %s", (_name, sabotage, breach) => {
  sabotage();
  const seeds = Array.from({ length: 10 }, (_, index) => index + 1);
  expect(seeds.some((seed) => breach.test(breaches(underChaos(seed))))).toBe(true);
});

test("no reserve of stamps harms no group, since a join raises the clock", async () => {
  const forgetful = { "driftlock-order": FORGETFUL_STORAGE + loadModule("driftlock-order") };
  const faults = [{ at: "5s", kind: "reboot" }];
  const nodes = [0, 1].map(() => ({ code: TURNS, board: "PICO_R1_3" }));
  const result = await run({ duration: "25s", nodes, faults }, { modules: forgetful });
  expect(breaches(result)).toBe("");
  expect(result.log.findLast(({ text }) => text === "granted").atMs).toBeGreaterThan(20_000);
  expect(result.nodes.map(({ flashWrites }) => flashWrites)).toEqual([0, 0]);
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

test("a grant that revives is caught", async () => {
  const code = `${JOIN} group.lock("pump", (grant) => {
    grant.on("lost", () => setInterval(() => grant.held(), 1000));
  });`;
  const written = { faults: [{ at: "3s", kind: "outage", for: "2s" }] };
  expect(breaches(await pair(code, written))).toBe("");
  expect(breaches(await pair(code, written, "no end to a grant"))).toMatch(/turned true again/);
});

describe("a hold that the module ends", () => {
  const take = (fn: string, options = "{}") =>
    `${JOIN} group.lock("pump", () => { print(clock.id); ${fn} }, ${options});`;
  const exclusion = async (code: string, sabotage?: Sabotage) => {
    const { violations, texts } = await pair(code, { duration: "10s" }, sabotage);
    if (!sabotage) expect(texts.toSorted()).toEqual(["a", "b"]);
    return breaches({ violations: violations.filter(({ promise }) => promise !== "app") });
  };

  test.each<[string, Sabotage, RegExp]>([
    [take("", "{ holdMsMax: 1000 }"), "no holdMsMax", /still true after its holdMsMax of 1000/],
    [take('throw "broken";'), "no loss", /still true after its callback threw/],
  ])("ends in time, and keeps the guard: %#", async (code, sabotage, breach) => {
    expect(await exclusion(code)).toBe("");
    expect(await exclusion(code, sabotage)).toMatch(breach);
    expect(await exclusion(code, "no guard after a loss")).toMatch(/only .* after lost fired/);
  });
});

describe("after a restore", () => {
  const RESTORE = { at: "12s", kind: "gateway-restore", age: "11s", for: "1s" };

  test("a token that falls is caught, on a stale date too", async () => {
    const written = { faults: [{ ...RESTORE, by: "-30d", image: true }] };
    expect(breaches(await pair(TURNS, written))).toBe("");
    spoil(Group, "riseAbove", () => {});
    spoil(Group, "nextMark", (group, sound) => sound() && group.row.end);
    spoil(Group, "toStore", (_group, sound, seat) => ({ ...sound(seat), mark: 2 ** 50 }));
    spoil(Group, "isBelieved", () => true);
    expect(breaches(await pair(TURNS, written))).toMatch(/exclusion: the token of pump went/);
  });

  test("a grant that does not wait out the leases is caught", async () => {
    const code = `setTimeout(() => { ${JOIN} group.lock("pump", () => {}); }, 3000);`;
    const node = { code: `var delayMs = 0; ${code}` };
    const late = { code: code.replace("3000", "6000") };
    const faults = [
      { at: "11s", kind: "half-open", node: "a", for: "19s" },
      { ...RESTORE, for: "1ms" },
    ];
    const written = { duration: "30s", nodes: [node, late], faults };
    expect(breaches(await run(written))).toBe("");
    spoil(Start, "leasesEndMs", () => -Infinity);
    expect(breaches(await run(written))).toMatch(/exclusion: pump was granted while held/);
  });

  test("a command that neither comes back nor is reported lost is caught", async () => {
    const code = `${COUNT} setTimeout(() => counter.submit(1, print), 3000);
      setTimeout(() => counter.submit(10, (error, state) => print(state > 10)), 30000);`;
    const written = { duration: "80s", faults: [RESTORE] };
    const sound = await pair(code, written);
    expect([sound.texts.slice(-2), sound.broken]).toEqual([["true", "true"], []]);
    spoil(Replica, "recover", () => {});
    spoil(Losses, "report", () => {});
    expect(breaches(await pair(code, written))).toMatch(/neither come back nor been reported lost/);
  });
});

const COUNT = `${JOIN} var counter = group.replicate("n", 0, (state, command) => state + command);`;
const ADD = `${COUNT} if (clock.id === "a") setTimeout(() => counter.submit(1, () => {}), 3000);`;

test("an acknowledgement that comes before the disk has the outcome is caught", async () => {
  expect(breaches(await pair(ADD, {}, "no wait to acknowledge"))).toMatch(
    /n acknowledged 1 before/,
  );
});

test("a replica that passes over a command when memory is short is caught", async () => {
  const code = `${ADD} counter.on("change", (state) => print(state));`;
  const written = {
    faults: [{ at: "2s", kind: "memory-shortage", free: 0, node: "a", for: "3s" }],
  };
  const sound = await pair(code, written);
  expect([sound.texts, sound.broken]).toEqual([["1", "1"], []]);
  expect(breaches(await pair(code, written, "no stop for a shortage"))).toMatch(/^agreement: /);
});

test("a replica that differs must be told within two leases", async () => {
  const written = {
    duration: "40s",
    faults: [{ at: "2s", kind: "unlike-reducer", node: "a", for: "3s" }],
  };
  const sound = await pair(ADD, written);
  expect(breaches(sound)).toBe("");
  expect(JSON.stringify(sound.warnings)).toMatch(/n: disagrees/);
  spoil(Replica, "settleDispute", () => {});
  expect(breaches(await pair(ADD, written, "no error"))).toMatch(
    /agreement: n has differed .* and its app has not been told/,
  );
});

test("an old version may wait only for an upgrade that the scenario has begun", async () => {
  const written = { duration: "75s", faults: [{ at: "1ms", kind: "upgrade", node: "a" }] };
  expect(breaches(await pair(ADD, written))).toBe("");
  expect(breaches(await pair(ADD, written, "no stop for a version"))).toMatch(
    /version above its own/,
  );
  const unlike = ADD.replace("command);", 'command, { version: clock.id === "a" ? 2 : 1 });');
  expect(breaches(await pair(unlike, { duration: "75s" }))).toMatch(
    /^progress: n is still at command 0 of 1 after 60 s without a fault: old version/,
  );
});

test.each(["print", "undefined"])(
  "a full state is a warning, and holds up no other replica: %s",
  async (fn) => {
    const code = `${COUNT} var log = group.replicate("log", "", (state) => state + ",".repeat(100));
    setInterval(() => log.submit(0, ${fn}), 10000);
    setTimeout(() => log.submit(",".repeat(600), ${fn}), 5000);
    setTimeout(() => counter.submit(1, (error, state) => print(error, state)), 95000);`;
    const { broken, warnings, texts } = await run({
      duration: "98s",
      nodes: [{ code, board: "ESP32C3" }],
    });
    expect([broken, texts.at(-1)]).toEqual([[], "undefined 1"]);
    expect(warnings.map(({ message }) => message)).toEqual(
      expect.arrayContaining([
        "driftlock: log: state over half of its limit: 1702 of 3142",
        "driftlock: log: state too large: 3402 of 3142",
      ]),
    );
  },
);

test("a log that stays full breaks progress", async () => {
  spoil(Replicas, "take", () => "log full");
  const code = `${COUNT} setInterval(() => counter.submit(1), 10000);`;
  expect(breaches(await run({ duration: "100s", nodes: [{ code }] }))).toBe(
    'progress: n is full: for 60 s its commands have failed with "log full"',
  );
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

describe("a stored state", () => {
  const code = `${COUNT} setInterval(() => counter.submit(1), 1500);`;
  const written = { duration: "85s", nodes: [{ code }], faults: [{ at: "70s", kind: "reboot" }] };

  test("that is wrong is caught", async () => {
    spoil(ReplicaLog, "dropUpTo", (_log, sound, position) => sound(position, "-1"));
    expect(breaches(await run(written))).toMatch(/agreement: the gateway stored -1 as n after/);
  });

  test("that a board does not take in is caught", async () => {
    const nodes = [{ code, config: { sabotage: "no stored state taken in" } }];
    expect(breaches(await run({ ...written, nodes }, { modules }))).toMatch(
      /^agreement: .* an outcome that no reducer gave/,
    );
  });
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
    setInterval(() => { flag.submit(); last.submit([Math.random(), "\\n\\"", 1e-20, "\\xc3\\xa9"]); }, 2000);`;
  const faults = [{ at: "20s", kind: "crash", node: "a", for: "15s" }];
  expect(breaches(await run({ duration: "70s", nodes: [{ code }, { code }], faults }))).toBe("");
});

test("a command that one history rejects and the next takes as a no-op is no breach", () => {
  const faultNumbers = [1, 2, 4, 11, 15];
  const result = simulate(chaos, { seed: 1_000_720, faultNumbers, wantsPeak: false });
  expect(result.faults.filter(({ kind }) => kind === "gateway-restore")).toHaveLength(2);
  expect(breaches(result)).toBe("");
});

test("a replica that unlike reducers have stopped stays excused, though its state repeats", () => {
  const result = simulate(chaos, { seed: 1_001_501, wantsPeak: false });
  expect(JSON.stringify(result.warnings)).toContain("padded: disagrees: at command 1");
  expect(breaches(result)).toBe("");
});
