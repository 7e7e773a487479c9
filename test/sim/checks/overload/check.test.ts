import { expect, test } from "vitest";
import type { Sample } from "../../../../sim/results/figures/sample.js";
import { AT_SPEED, CONNECT, run } from "../../run.js";

/** Keeps a board busy for so long, whatever its speed. */
const WORK = "function work(ms) { var end = getTime() + ms / 1000; while (getTime() < end); }";

const board = (code: string, more = {}) => ({
  code: `${CONNECT} ${WORK}\n${code}`,
  ...AT_SPEED,
  ...more,
});

const SINES = `clock.every(1, function () {
  var sum = 0;
  for (var i = 0; i < 500; i++) sum += Math.sin(i);
});`;
const REARM = "function ring() { clock.at(1, ring); }\nring();";

test("500,000 sines a second overload an ESP8266, at their line", async () => {
  const { violations, nodes } = await run({
    duration: "20s",
    nodes: [board(SINES, { board: "ESP8266_4MB" })],
  });
  expect(violations).toMatchObject([{ promise: "overload", node: "a" }]);
  expect(violations[0].atS).toBeLessThan(1);
  expect(violations[0].message).toContain("app.js:4 takes the most");
  expect(nodes[0].busyFraction).toBeGreaterThan(0.95);
});

test("an infinitely fast board does them, and is never busy", async () => {
  const { broken, nodes } = await run({ nodes: [board(SINES, { handlerTime: "0s" })] });
  expect(broken).toEqual([]);
  expect(nodes[0].busyFraction).toBe(0);
});

test("an interval that falls ever further behind is dated from its start", async () => {
  const code = "setTimeout(function () { setInterval(work, 100, 102); }, 30000);";
  const { violations } = await run({ duration: "2min", nodes: [board(code)] });
  expect(violations).toMatchObject([{ promise: "overload", atS: expect.closeTo(30.2, 0) }]);
});

test("so is one whose fixed handlerTime is too long for it", async () => {
  const nodes = [board("setInterval(function () {}, 10);", { handlerTime: "11ms" })];
  expect((await run({ duration: "20s", nodes })).broken).toEqual(["overload"]);
});

test.each([110, 300, 3000])(
  "messages that take %i ms each and come every 100 are an overload",
  async (ms) => {
    const nodes = [
      board(`clock.subscribe("feed", function () { work(${ms}); });`),
      board('setInterval(function () { clock.publish("feed", "x"); }, 100);', { board: "LINUX" }),
    ];
    const { violations } = await run({ duration: "3min", nodes });
    expect(violations).toMatchObject([{ promise: "overload", node: "a" }]);
  },
);

test.each([undefined, "0s"])(
  "an alarm set in the past for ever, at handlerTime %s",
  async (handlerTime) => {
    const { violations } = await run({ duration: "6s", nodes: [board(REARM, { handlerTime })] });
    expect(violations).toMatchObject([{ promise: "overload" }]);
    expect(violations[0].message).toContain("app.js:2 takes the most");
  },
);

test("a board that is 90% busy copes, and each second tells its busy time", async () => {
  const samples: Sample[] = [];
  const { broken, nodes } = await run(
    { duration: "1min", nodes: [board("setInterval(work, 100, 90);")] },
    { onSample: (sample) => samples.push(sample) },
  );
  expect(broken).toEqual([]);
  expect(nodes[0].busyFraction).toBeCloseTo(0.91, 1);
  expect(samples[40].busyMs - samples[30].busyMs).toBeCloseTo(9100, -2.5);
  expect(samples.every(({ busyMs, atMs }) => busyMs <= atMs)).toBe(true);
});

test("a burst from which the board recovers is none", async () => {
  const nodes = [board("setTimeout(work, 5000, 15000);")];
  expect((await run({ duration: "30s", nodes })).broken).toEqual([]);
});

test("nor is a like burst that the end of the run cuts short", async () => {
  const nodes = [board("setInterval(work, 15000, 12000);")];
  expect((await run({ duration: "41s", nodes })).broken).toEqual([]);
});

test("nor is a stall, or the catching up after it", async () => {
  const { broken } = await run({
    duration: "2min",
    nodes: [board("setInterval(work, 100, 60);")],
    faults: [{ at: "10s", kind: "stall", node: "a", for: "50s" }],
  });
  expect(broken).toEqual([]);
});

test("nor is a connect that blocks", async () => {
  const { broken, nodes } = await run({
    duration: "3min",
    nodes: [board("setInterval(work, 100, 5);")],
    faults: [{ at: "5s", kind: "half-open", node: "a", for: "3min" }],
  });
  expect(broken).toEqual([]);
  expect(nodes[0].busyFraction).toBeLessThan(0.1);
});

test("a handler that never returns is the app's fault alone, dated by its start", async () => {
  const { violations } = await run({
    nodes: [board("setTimeout(function () { for (;;); }, 5000);")],
  });
  expect(violations).toMatchObject([{ promise: "app", atS: expect.closeTo(5.1, 0) }]);
});
