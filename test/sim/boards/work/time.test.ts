import { expect, test } from "vitest";
import { World } from "../../../../sim/engine/world.js";
import type { Observer } from "../../../../sim/engine/observer.js";
import { resolveScenario } from "../../../../sim/scenario/resolve.js";
import { AT_SPEED, CONNECT, run } from "../../run.js";

/** How long the code takes by the board's own clock. */
async function takesMs(code: string, node = {}, setUp = ""): Promise<number> {
  const timed = `${setUp}; var from = getTime(); ${code}; console.log((getTime() - from) * 1000);`;
  const { texts, broken } = await run({
    nodes: [{ code: timed, board: "PICO_R1_3", oscillator: "crystal", ...AT_SPEED, ...node }],
  });
  expect(broken).toEqual([]);
  return Number(texts[0]);
}

const loop = (turns: number, body = "x=x*1.0001+0.5;y=y+x/3.5") =>
  `for(var x=0,y=0,i=0;i<${turns};i++){${body}}`;

test("a Pico takes about its published 458 µs for a turn of a float loop", async () => {
  const turnUs = await takesMs(loop(1000));
  expect(turnUs).toBeGreaterThan(458 / 1.5);
  expect(turnUs).toBeLessThan(458 * 1.5);
});

test("time goes by the work and by the profile's speed", async () => {
  const picoMs = await takesMs(loop(1000));
  expect((await takesMs(loop(3000))) / picoMs).toBeCloseTo(3, 1);
  expect(picoMs / (await takesMs(loop(1000), { board: "ESP32" }))).toBeCloseTo(2.9, 1);
  expect(await takesMs(loop(1000), { handlerTime: "5ms" })).toBe(0);
});

test("text that is skipped takes time, but less than text that runs", async () => {
  const branch = (isTaken: boolean) => loop(100, `if(${isTaken}){${"x=Math.sin(i);".repeat(9)}}`);
  const skippedMs = await takesMs(branch(false));
  expect(skippedMs).toBeGreaterThan(2 * (await takesMs(loop(100, "if(false){}"))));
  expect(skippedMs).toBeLessThan((await takesMs(branch(true))) / 1.5);
});

test.each([
  "list.sort()",
  "list.join()",
  "list.shift()",
  "list.splice(0, 1)",
  "/xy/.test(text)",
  "new Uint8Array(list)",
  "typed.fill(1)",
  "E.sum(typed)",
  "JSON.stringify(list)",
  "JSON.parse(text)",
  'require("Storage").write("file", text)',
  'require("Storage").writeJSON("file", { list: list })',
])("%s costs by the size of its data", async (call) => {
  const setUp = (size: number) =>
    `var typed = new Uint8Array(${size}), list = new Array(${size}).fill(7), text = JSON.stringify(list)`;
  const node = { board: "ESP32" };
  expect(await takesMs(call, node, setUp(2000))).toBeGreaterThan(
    5 * (await takesMs(call, node, setUp(20))),
  );
});

test("a key takes longer to find among many", async () => {
  const among = (count: number) =>
    takesMs(
      "seen[id]",
      {},
      `for (var seen = {}, id, n = 0; n < ${count}; n++) seen[id = "k" + n] = n`,
    );
  expect(await among(500)).toBeGreaterThan(3 * (await among(5)));
});

test("a stub is free", async () => {
  const stubCode = `exports.read = function () { ${loop(1000)} };`;
  expect(await takesMs("read()", { stubCode })).toBeLessThan(1);
});

test("a pin and a publish are later by the work before them", async () => {
  const code = `${CONNECT} setTimeout(function () {
    digitalWrite(D4, 1); ${loop(1000)} digitalWrite(D4, 0); ${loop(1000)} clock.publish("t", "x");
  }, 5000);`;
  const [rise, fall, publish] = (await run({ nodes: [{ code, ...AT_SPEED }] })).log;
  const loopMs = await takesMs(loop(1000), { board: "ESP32" });
  expect((fall.atMs - rise.atMs) / loopMs).toBeCloseTo(1, 0.7);
  expect((publish.atMs - fall.atMs) / loopMs).toBeCloseTo(1, 0.5);
});

test("an observer's readings of the clock cost the board no time", async () => {
  const scenario = await resolveScenario({ duration: "1min", nodes: [{ id: "a" }] });
  const busyMsWith = (observer: Observer): number => {
    const world = new World(scenario);
    world.run([observer]);
    return world.nodes[0].load.busyMsAt(scenario.durationMs);
  };
  const unwatchedMs = busyMsWith({});
  expect(unwatchedMs).toBeGreaterThan(100);
  expect(
    busyMsWith({
      clockStarted: (_node, clock) => void clock.bounds(),
      inspect: ({ board }) => void board.observeClock()?.bounds(),
    }),
  ).toBe(unwatchedMs);
});

test("a clock that is set stands still for the call, and breaks no promise", async () => {
  const faults = [{ at: "5s", kind: "clock-step", node: "a", by: "-3s" }];
  const nodes = [{ board: "ESP8266_4MB", ...AT_SPEED }];
  expect((await run({ nodes, faults })).broken).toEqual([]);
});

test("a duplicate fault replays no message before its handler has sent it", async () => {
  const sender = `${CONNECT} var count = 0; setInterval(function () {
    for (var end = getTime() + 1.5; getTime() < end; );
    clock.publish("t", ++count);
  }, 2000);`;
  const hearer = `${CONNECT} clock.subscribe("t", function (text) { console.log(text); });`;
  const { log } = await run({
    duration: "1min",
    nodes: [{ code: sender, ...AT_SPEED }, { code: hearer }],
    faults: [{ at: "1s", kind: "duplicate", node: "a", for: "1min" }],
  });
  const sent = log.filter(({ payload }) => payload);
  expect(sent.length).toBeGreaterThan(20);
  for (const { payload, atMs } of sent) {
    expect(log.find(({ text }) => text === payload)?.atMs).toBeGreaterThan(atMs);
  }
});
