import { expect, test } from "vitest";
import { simulate } from "../../../../sim/campaign/simulate.js";
import { Chronicle, mentions } from "../../../../sim/results/report/chronicle.js";
import { Recorder } from "../../../../sim/results/report/index.js";
import { loadScenario } from "../../../../sim/scenario/load.js";
import { BANK, group } from "./groups.js";
import { recorded } from "./recorded.js";

const partsOf = async (scenario) => (await recorded(scenario)).recording.parts;
const storyOf = ({ episodes }, id) =>
  episodes
    .filter(({ board, kind }) => board === id && kind !== "first")
    .map(({ kind, text }) => (text ? `${kind}: ${text}` : kind));
const HOLD = `setTimeout(() => group.lock("pump", () => {}), clock.id === "a" ? 0 : 2000);`;

test("a stalled holder's lease ends before the next grant, and it hears of that later", async () => {
  const faults = [{ at: "5s", kind: "stall", node: "a", for: "20s" }];
  const [lock] = (await partsOf(group(HOLD, { faults }))).locks.items;
  expect(storyOf(lock, "a")).toEqual(["waited: granted", "held: lease lost", "unaware", "lost"]);
  const [first, second] = lock.episodes.filter(({ kind }) => kind === "held");
  expect(first.toMs).toBeLessThanOrEqual(second.fromMs);
  expect(second).toMatchObject({ board: "b", toMs: 30_000, isOpen: true });
  expect(lock.totals).toMatchObject({ grants: 2, leasesLost: 1, holdersOff: 0 });
});

test("a holder that loses power stays first in the queue until its lease ends", async () => {
  const faults = [{ at: "5s", kind: "crash", node: "a", for: "1min" }];
  const [lock] = (await partsOf(group(HOLD, { faults }))).locks.items;
  expect(storyOf(lock, "a")).toEqual(["waited: granted", "held: lost power", "off"]);
  expect(lock.episodes.find(({ kind }) => kind === "first").toMs).toBeGreaterThan(10_000);
  expect(lock.totals).toMatchObject({ leasesLost: 0, holdersOff: 1 });
});

test.each(["{ timeoutMs: 3000 }", "{ timeoutMs: 3000, onFail: () => {} }"])(
  "a request with %s ends at its time-out",
  async (options) => {
    const code = HOLD.replace("() => {}", `() => {}, ${options}`);
    const [lock] = (await partsOf(group(code))).locks.items;
    expect(storyOf(lock, "b")).toEqual(["waited: timeout", "failed: timeout"]);
    expect(lock.totals.failedRequests).toBe(1);
    expect(lock.totals.waitMsMax).toBeCloseTo(3000, -2);
  },
);

test("a replica lags in an outage, loads a stored state, and has commands refused", async () => {
  const code = `var n = group.replicate("n", 0, (state) => state + 1), left = 70;
    if (clock.id === "a") {
      setInterval(() => left-- > 0 && n.submit(1), 400);
      n.submit("x".repeat(2000));
      n.submit("x".repeat(2000), () => {});
    }`;
  // No command is dropped in the gateway's first minute.
  const faults = [{ at: "5s", kind: "outage", node: "b", for: "60s" }];
  const [machine] = (await partsOf(group(code, { duration: "120s", faults }))).replicas.items;
  expect(machine.totals).toMatchObject({ laggard: "b", restores: 1, refusals: 2 });
  // The log settles nothing until b's lease has ended, 10 s into the outage.
  expect(machine.totals.lagMsMax).toBeGreaterThan(30_000);
  const places = machine.episodes.filter(({ kind }) => kind === "at");
  for (const { count, text } of places) expect(String(count)).toBe(text);
  expect(places.at(-1)).toMatchObject({ board: "b", count: machine.totals.commands });
});

test("a cut's states and the messages across it hold all the money", async () => {
  const faults = [{ at: "15.05s", kind: "crash", node: "branch3", for: "1min" }];
  const [bank] = (await partsOf({ ...BANK, duration: "45s", faults })).cuts.items;
  const cuts = bank.episodes.filter(({ kind, toMs }) => kind === "cut" && toMs < 15_000);
  expect(cuts.flatMap(({ messages }) => messages).length).toBeGreaterThan(3);
  for (const { states, messages } of cuts) {
    expect(states.reduce((sum, { state }) => sum + Number(state), messages.length)).toBe(300);
    const recordedMs = Object.fromEntries(states.map(({ id, atMs }) => [id, atMs]));
    for (const { from, to, sentMs, receivedMs } of messages) {
      expect(sentMs).toBeLessThan(recordedMs[from]);
      expect(receivedMs).toBeGreaterThan(recordedMs[to]);
    }
  }
  expect(bank.episodes).toContainEqual(
    expect.objectContaining({ kind: "failed", text: "left: branch3" }),
  );
});

test.each([
  ["sim/bundled/group-chaos.yaml", "replicas", 110],
  ["sim/bundled/bank.yaml", "cuts", 90],
  ["test/sim/checks/lua/mixed.yaml", "replicas", 10],
  ["test/sim/checks/mutex/chaos.yaml", "locks", 90],
])("recording %s gives %s, and leaves the run as it was", async (path, part, durationS) => {
  const scenario = {
    ...(await loadScenario(path)),
    durationMs: durationS * 1000,
    chaos: durationS > 10,
  };
  const recorder = new Recorder(scenario);
  const result = simulate(scenario, { observe: recorder.observe });
  expect(result.digest).toBe(simulate(scenario).digest);
  const [{ boards, episodes }] = recorder.finish(result).parts[part].items;
  expect(boards).toHaveLength(3);
  expect(episodes.length).toBeGreaterThan(10);
});

test("thinning keeps to its budget, the longest episode, and all near a failure", () => {
  const context = {
    world: { scenario: { durationMs: 86_400_000 } },
    failures: [{ name: "exclusion", atMs: 40_000_000, nodes: ["a"] }],
    share: 1,
  };
  const chronicle = new Chronicle(context as never, 50_000, {});
  const topic = chronicle.topic("key", "g", "pump", "a");
  for (let second = 1; second < 86_400; second++) {
    const fromMs = second * 1000;
    chronicle.add(topic, {
      kind: "held",
      board: "a",
      fromMs,
      toMs: fromMs + (second === 77 ? 900 : 10),
    });
  }
  const { thinning } = chronicle.finish({ violations: [] } as never, () => false);
  const { episodes } = topic;
  expect(JSON.stringify(episodes).length).toBeLessThan(50_000);
  expect(thinning.whole).toEqual([{ fromMs: 39_880_000, toMs: 40_040_000 }]);
  const near = episodes.filter(({ fromMs }) => fromMs >= 39_880_000 && fromMs < 40_040_000);
  expect(near).toHaveLength(160);
  expect(episodes[0].toMs).toBe(77_900);
  expect(episodes.reduce((sum, { others = 0 }) => sum + others + 1, 0)).toBe(86_399);
});

test("a crowd of boards keeps to the budget too, and to who holds at the end", () => {
  const context = { world: { scenario: { durationMs: 86_400_000 } }, failures: [], share: 1 };
  const chronicle = new Chronicle(context as never, 5000, {});
  const topic = chronicle.topic("key", "g", "pump", "a");
  for (let step = 1; step < 8640; step++) {
    chronicle.add(topic, { kind: "waited", board: `b${step % 200}`, fromMs: step * 10_000 });
  }
  chronicle.add(topic, { kind: "held", board: "a", fromMs: 1, toMs: 86_400_000, isOpen: true });
  chronicle.finish({ violations: [] } as never, () => false);
  expect(JSON.stringify(topic.episodes).length).toBeLessThan(5000);
  expect(topic.episodes[0]).toMatchObject({ board: "a", isOpen: true });
});

test.each([
  "n was granted while held() was true on m",
  "held() of n turned true again",
  "the token of n went from 2 to 1",
  "a request for n still waits after 60 s without a fault",
  "the command (7, m) for n was logged twice",
  "the reducer of n gave another state for command 1",
  'n applied ["for m"] as command 1, not [2]',
])("%s is about n alone", (message) => {
  expect(["a", "m", "n", "the"].filter((name) => mentions(message, name))).toEqual(["n"]);
});
