import { expect, test } from "vitest";
import { STATE_PART } from "../../../../firmware/core/group/wire.js";
import { ENTRIES_MAX } from "../../../../gateway/services/witness/group.js";
import { Rig } from "./rig.js";

const storedEntries = (rig: Rig) => [...rig.disk.keys()].filter((key) => key.includes("/entry/"));

test("an acknowledged command outlives the power of every board and the gateway", () => {
  const rig = new Rig();
  const [a, b] = rig.seat("a", "b");
  a.counter().add(5);
  while (rig.transcript.length === 0) {
    if (rig.inFlight.length > 0) rig.deliver();
    else if (rig.writing) rig.finishWrite();
    else rig.react();
  }
  a.crash();
  b.crash();
  rig.inFlight = [];
  rig.restartGateway();
  rig.join("b").counter().add(1);
  rig.wait(13_000);
  expect(rig.heard()).toEqual(["a has 5", "b has 6"]);
});

test("a full disk refuses commands, and loses none that was taken on", () => {
  const rig = new Rig();
  const [a, b] = [rig.join("a"), rig.join("b")];
  const [onA, onB] = [a.counter(), b.counter()];
  b.lock();
  rig.settle();
  rig.heard();

  rig.isDiskFull = true;
  expect([onA.add(1), onA.add(2)]).toEqual([true, true]);
  rig.wait(30_000);
  expect([onA.state, onB.state]).toEqual([0, 0]);
  expect(onB.add(100)).toBe(false);
  rig.settle();
  expect(rig.heard()).toEqual(["b fails: log full"]);
  expect(b.grants[0].held()).toBe(true);

  rig.isDiskFull = false;
  rig.wait(3000);
  onB.add(4);
  rig.settle();
  expect(rig.heard()).toEqual(["a has 1", "a has 3", "b has 7"]);
});

test("the 33rd waiting operation is pushed back, and the 32 are served", () => {
  const rig = new Rig();
  const a = rig.join("a");
  const counter = a.counter();
  const taken = Array.from({ length: 33 }, () => counter.add(1));
  a.lock();
  expect(taken).toEqual([...Array(32).fill(true), false]);
  rig.settle();
  const served = Array.from({ length: 32 }, (_, index) => `a has ${index + 1}`);
  expect(rig.heard()).toEqual(["a fails: queue full", "a fails: queue full", ...served]);
  expect(counter.add(1)).toBe(true);
});

test("the log is trimmed, and a newcomer starts from a snapshot of several pieces", () => {
  const rig = new Rig();
  const append = (state: string, command: string) => state + command;
  const [a, b] = [rig.join("a"), rig.join("b")];
  const [onA] = [a.counter("n", append), b.counter("n", append)];
  for (let count = 0; count < 500; count++) {
    onA.submit(`"${count}`);
    b.lock();
    rig.wait(100);
    b.grants.pop().release();
    expect(storedEntries(rig).length).toBeLessThan(100);
  }
  const onC = rig.join("c").counter("n", append);
  const changes = [];
  onC.on("change", (_, command) => changes.push(command));
  rig.settle();
  expect(onC.state).toBe(onA.state);
  expect(changes).toEqual([undefined]);
  const pieces = rig.everSent.filter(({ text }) => text.includes(`[${STATE_PART},"",`));
  expect(pieces.length).toBeGreaterThan(2);
});

test("the log is trimmed when each member only wakes, submits once and closes", () => {
  const rig = new Rig();
  for (let wake = 1; wake <= 200; wake++) {
    const sensor = rig.join("sensor");
    const counter = sensor.counter();
    counter.submit(1, () => sensor.close());
    rig.wait(1000);
    sensor.crash();
    expect(counter.state).toBe(wake);
  }
  expect(storedEntries(rig).length).toBeLessThan(100);
});

test("a replica that is registered late catches up, and a held lock stays held", () => {
  const rig = new Rig();
  const [a, b] = rig.seat("a", "b");
  a.counter().add(5);
  b.lock();
  rig.wait(1000);
  rig.heard();
  b.counter().add(1);
  rig.wait(30_000);
  expect(rig.heard()).toEqual(["b has 6"]);
  expect(b.grants[0].held()).toBe(true);
});

test("a reducer that throws changes nothing, and its submitter hears what it threw", () => {
  const rig = new Rig();
  const counter = rig.join("a").counter("n", (state, command) => {
    if (command < 0) throw "negative";
    return state + command;
  });
  for (const command of [1, -1, 2]) counter.add(command);
  rig.settle();
  expect(rig.heard()).toEqual(["a has 1", "a fails: negative", "a has 3"]);
});

test("too large: the longest command passes, and one byte more does not", () => {
  const rig = new Rig();
  const counter = rig.join("a").counter("n", (_, command) => command.length);
  expect([counter.add("x".repeat(691)), counter.add("x".repeat(690))]).toEqual([false, true]);
  rig.settle();
  expect(rig.heard()).toEqual(["a fails: too large", "a has 690"]);
});

test("close(): the command in flight has an unknown outcome, and all else is closed", () => {
  const rig = new Rig();
  const [a, b] = [rig.join("a"), rig.join("b")];
  const [onA, onB] = [a.counter(), b.counter()];
  rig.settle();
  onA.add(1);
  onA.add(10);
  a.lock();
  rig.react();
  a.close();
  onA.add(100);
  rig.settle();
  expect(rig.heard()).toEqual(["a fails: unknown outcome", ...Array(3).fill("a fails: closed")]);
  expect(onB.state).toBe(1);
});

test("unknown outcome: the witness forgets a cut-off boot after 1,000 others", () => {
  const rig = new Rig();
  const a = rig.join("a");
  const counter = a.counter();
  rig.settle();
  a.hears = false;
  counter.add(1);
  counter.add(10);
  rig.settle();
  a.cutOff();
  rig.wait(11_000);
  for (let count = 0; count < 1000; count++) {
    const [visitor] = rig.seat("visitor");
    visitor.close();
    visitor.crash();
    rig.wait(250);
  }
  a.cutOff(false);
  rig.wait(2000);
  expect(rig.heard()).toEqual(["a fails: unknown outcome", "a has 11"]);
});

test("log full: a state too large to upload fills the log", () => {
  const rig = new Rig();
  const a = rig.join("a");
  const counter = a.group.replicate("n", "x".repeat(16_000), () => undefined);
  let taken = 0;
  for (; counter.submit(0); taken++) rig.settle();
  rig.settle();
  expect(taken).toBeGreaterThanOrEqual(ENTRIES_MAX / 2);
  expect(new Set(rig.heard())).toEqual(
    new Set(["a warns n: state too large", "a warns n: log full"]),
  );
});

test("group full: the gateway has 1,000 groups", () => {
  const rig = new Rig();
  for (let count = 0; count < 1000; count++) {
    rig.witness.receive(`x${count}`, JSON.stringify([1, `g${count}`, 1, 0, 10_000, 0, 0, 0, 0]), 0);
  }
  rig.join("a").lock();
  rig.settle();
  expect(rig.heard()).toEqual(["a fails: group full"]);
});
