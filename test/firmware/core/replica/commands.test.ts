import { expect, test } from "vitest";
import { Rig } from "../group/rig.js";
import { feed, keep, reboot, SETTLING_MS, summaryOf } from "./keeper.js";

const storedCommands = (rig: Rig) =>
  [...rig.disk.keys()].filter((key) => /replica\/n\/\d/.test(key));

test("an acknowledged command outlives the power of every board and the gateway", () => {
  const rig = new Rig();
  const [a, b] = rig.seat("a", "b");
  keep(a).add(5);
  while (rig.transcript.length === 0) {
    if (rig.inFlight.length > 0) rig.deliver();
    else if (rig.writing) rig.finishWrite();
    else rig.react();
  }
  expect(JSON.parse(rig.disk.get("g/replica/n/1"))).toMatchObject({ by: "a", isVouched: true });
  a.crash();
  b.crash();
  rig.inFlight = [];
  rig.restartGateway();
  keep(rig.join("b")).add(1);
  rig.wait(13_000);
  expect(rig.heard()).toEqual(["a has 5", "b has 6"]);
});

test("a full disk refuses commands, and loses none that was taken on", () => {
  const rig = new Rig();
  const [a, b] = [keep(rig.join("a")), keep(rig.join("b"))];
  rig.settle();
  rig.isDiskFull = true;
  expect([a.add(1), a.add(2)]).toEqual([true, true]);
  rig.wait(30_000);
  expect([a.state, b.state]).toEqual([0, 0]);
  expect(b.add(100)).toBe(false);
  rig.settle();
  expect(rig.heard()).toEqual(["b fails: log full"]);
  rig.isDiskFull = false;
  rig.wait(3000);
  b.add(4);
  rig.settle();
  expect(rig.heard()).toEqual(["a has 1", "a has 3", "b has 7"]);
});

test("the 33rd waiting command is pushed back, and the 32 are served", () => {
  const rig = new Rig();
  const a = keep(rig.join("a"));
  expect(Array.from({ length: 33 }, () => a.add(1))).toEqual([...Array(32).fill(true), false]);
  rig.settle();
  const served = Array.from({ length: 32 }, (_, index) => `a has ${index + 1}`);
  expect(rig.heard()).toEqual(["a fails: queue full", ...served]);
});

test("the log is dropped, and a newcomer hears of a state of several pieces once", () => {
  const rig = new Rig();
  const kept = { initial: "", reducer: (state: string, command: string) => state + command };
  const [a, b] = [keep(rig.join("a"), kept), keep(rig.join("b"), kept)];
  rig.wait(SETTLING_MS);
  feed(rig, a, 200, '"quoted"');
  expect(storedCommands(rig).length).toBeLessThan(70);
  expect(b.changes).toEqual(Array(200).fill('"quoted"'));
  const c = keep(rig.join("c"), kept);
  rig.settle();
  expect([c.state, c.changes]).toEqual(['"quoted"'.repeat(200), [undefined]]);
  rig.wait(11_000);
  expect(summaryOf(rig).value).toEqual({ position: 200, text: JSON.stringify(c.state) });
});

test("the log is dropped when each member only wakes, submits once and closes", () => {
  const rig = new Rig();
  for (let wake = 1; wake <= 150; wake++) {
    const sensor = keep(rig.join("sensor"), {
      initial: [0, "x".repeat(900)],
      reducer: (state: [number]) => void state[0]++,
    });
    sensor.submit(1, () => sensor.member.close());
    rig.wait(1000);
    sensor.member.crash();
    expect(sensor.state[0]).toBe(wake);
  }
  expect(storedCommands(rig).length).toBeLessThan(70);
});

test("a replica that is registered late catches up, and a held lock stays held", () => {
  const rig = new Rig();
  const [a, b] = rig.seat("a", "b");
  keep(a).add(5);
  b.lock();
  rig.wait(1000);
  rig.heard();
  keep(b).add(1);
  rig.wait(30_000);
  expect(rig.heard()).toEqual(["b has 6"]);
  expect(b.grants[0].held()).toBe(true);
});

test("a reducer's throw rejects the command everywhere, and its submitter hears what it threw", () => {
  const rig = new Rig();
  const reducer = (state: number, command: number) => {
    if (command < 0) throw "negative";
    return state + command;
  };
  const [a, lenient] = [keep(rig.join("a"), { reducer }), keep(rig.join("b"))];
  for (const command of [1, -1, 2]) a.add(command);
  rig.settle();
  expect(rig.heard()).toEqual(["a has 1", "a fails: negative", "a has 3"]);
  expect([lenient.state, lenient.changes]).toEqual([3, [1, 2]]);
});

test("a command that is too long, or cannot cross, is refused at once", () => {
  const rig = new Rig();
  const a = keep(rig.join("a"), { reducer: (_, command: string) => command.length });
  const taken = ["x".repeat(691), { reading: NaN }, "x".repeat(690)].map(a.add);
  expect(taken).toEqual([false, false, true]);
  rig.settle();
  expect(rig.heard()).toEqual([
    "a fails: too large",
    expect.stringContaining("NaN at .reading cannot be replicated"),
    "a has 690",
  ]);
});

test.each([
  [["no name", 0, Math.max], "bad name no name"],
  [["n", 0, Math.max], "repeated name n"],
  [["m", 0], "needs a function"],
  [["m", NaN, Math.max], "NaN cannot be replicated"],
  [["m", 0, Math.max, { verison: 2 }], "bad option verison"],
  [["m", 0, Math.max, { version: 1.5 }], "bad option version"],
  [["m", 0, Math.max, { version: 0 }], "bad option version"],
])("replicate%j throws", (given, cause) => {
  const { member } = keep(new Rig().join("a"));
  expect(() => member.group.replicate(...(given as [string, 0, never]))).toThrow(cause);
});

test("a reducer is given no third argument unless it has a version", () => {
  const rig = new Rig();
  const a = keep(rig.join("a"), { initial: -9, reducer: Math.max });
  a.add(-5);
  rig.settle();
  expect(rig.heard()).toEqual(["a has -5"]);
});

test("close(): a command that has left has an unknown outcome, and all else is closed", () => {
  const rig = new Rig();
  const [a, b] = [keep(rig.join("a")), keep(rig.join("b"))];
  rig.settle();
  a.add(1);
  a.add(10);
  rig.react();
  a.member.close();
  a.add(100);
  rig.wait(1000);
  expect(rig.heard()).toEqual(["a fails: unknown outcome", "a fails: closed", "a fails: closed"]);
  expect(b.state).toBe(1);
});

test.each([
  [100, "a has 1000"],
  [300, "a fails: unknown outcome"],
])("a submitter that is cut off for %i commands: %s", (count, outcome) => {
  const rig = new Rig();
  const [a, b] = [keep(rig.join("a")), keep(rig.join("b"))];
  rig.wait(SETTLING_MS);
  a.member.hears = false;
  a.add(1000);
  rig.settle();
  a.member.cutOff();
  rig.wait(11_000);
  feed(rig, b, count);
  a.member.cutOff(false);
  rig.wait(10_000);
  expect(rig.heard()).toEqual([outcome]);
  expect(a.state).toBe(1000 + count);
});

test("a gateway that restarts hears of all replicas again, and history is not announced twice", () => {
  const rig = new Rig();
  const [a, b] = rig.seat("a", "b");
  const names = Array.from({ length: 20 }, (_, index) => `n${index}`);
  const [onA, onB] = [a, b].map((member) => names.map((name) => keep(member, { name })));
  for (const each of onA) feed(rig, each, 1);
  rig.restartGateway();
  for (const each of onA) feed(rig, each, 1, 2);
  rig.wait(8000);
  expect(onB.map(({ changes }) => changes)).toEqual(Array(20).fill([1, 2]));
  expect(reboot(rig, onB[0], { name: "n0" }).changes).toEqual([undefined]);
});
