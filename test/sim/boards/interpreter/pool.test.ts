import { expect, test } from "vitest";
import { INTERPRETER_VARIABLES } from "../../../../sim/boards/espruino/surroundings.js";
import { describeOnEspruino } from "../../../support/espruino.js";
import { CONNECT } from "../../run.js";
import { interpreted } from "./engines.js";

/** With the most that is added for what a handler holds for a moment. */
const ADDED_VARIABLES = INTERPRETER_VARIABLES + 200;
const ESP8266 = { board: "ESP8266_4MB" };

/** What `code` leaves in the pool, by the board's own account. */
async function kept(code: string, node = {}) {
  const { texts, violations } = await interpreted(
    `var kept, before = process.memory().usage;
     setTimeout(function () { console.log(process.memory().usage - before); }, 2000);
     ${code}`,
    { ...ESP8266, ...node },
  );
  expect(violations).toEqual([]);
  return Number(texts[0]);
}

describeOnEspruino("the pool of a board on the real interpreter", () => {
  const inHandler = (count: number) =>
    interpreted(`setTimeout(function () { new Array(${count}).fill(0); }, 100)`, ESP8266);

  test("holds the profile's variables and no more, even for a moment", async () => {
    const fits = await inHandler(1250);
    expect(fits.violations).toEqual([]);
    expect(fits.nodes[0].variablesPeak).toBeGreaterThan(1250 + ADDED_VARIABLES);
    expect(fits.nodes[0].variablesPeak).toBeLessThan(1310 + ADDED_VARIABLES);
    expect((await inHandler(1360)).violations).toMatchObject([
      { promise: "memory", atS: expect.closeTo(0.1) },
    ]);
  });

  test.each([
    ["text", 'kept = "-".repeat(9000);', 9000 / 8],
    ["a buffer", "kept = new Uint8Array(12000);", 12_000 / 12],
    [
      "numbers too wide for their names",
      "kept = []; while (kept.length < 500) kept.push(2000);",
      1000,
    ],
    ["text that only a closure holds", 'kept = (text => () => text)("-".repeat(9000));', 9000 / 8],
    ["a waiting timer's argument", "setTimeout(print, 9000, new Array(1000).fill(0));", 1000],
  ])("counts %s at a board's size", async (_, code, variables) => {
    const counted = await kept(code);
    expect(counted).toBeGreaterThan(variables);
    expect(counted).toBeLessThan(variables + 80);
  });

  test("frees what timers, watches and sockets held when they end", async () => {
    const code = `(function (data) {
      var use = function () { return data; };
      setTimeout(use, 10);
      clearInterval(setInterval(use, 10));
      clearWatch(setWatch(use, D4));
      require("timer").add({ type: "EXEC", time: 10, fn: use });
      require("Wifi").connect("sim", {}, use);
      var socket = require("net").connect("mqtt://gateway:1883", function () { socket.end(); });
    })(new Array(1000).fill(0));`;
    expect(await kept(code)).toBeLessThan(100);
  });

  test("grows without limit on LINUX, where a peak that is too high to count is not given", async () => {
    const code = "var rows = []; for (var i = 0; i < 400; i++) rows.push(new Array(100).fill(0));";
    const { violations, nodes } = await interpreted(code, { board: "LINUX" });
    expect([violations, nodes[0].variablesPeak]).toEqual([[], null]);
  });

  test("does not count stubs", async () => {
    const stubCode = "exports.table = new Array(1000).fill(0);";
    const { nodes } = await interpreted("table.length", { ...ESP8266, stubCode });
    expect(nodes[0].variablesPeak).toBeLessThan(300);
  });

  test("takes no more to reach a stub that stands for a device", async () => {
    const stubCode = "exports.I2C1 = exports.other = {};";
    const [device, other] = [
      await interpreted("I2C1.x", { ...ESP8266, stubCode }),
      await interpreted("other.x", { ...ESP8266, stubCode }),
    ].map(({ nodes }) => nodes[0].variablesPeak);
    expect(device).toBeLessThan(Number(other) + 40);
  });

  test("does not count the text of the firmware's functions", async () => {
    expect(await kept('require("driftlock");')).toBeLessThan(600);
  });

  test.each([
    [
      "buffers pile up",
      "var blocks = []; setInterval(() => blocks.push(new Int16Array(600)), 100);",
      /blocks holds the most/,
    ],
    ["a loop doubles a string", 'for (var text = "-"; ; ) text += text;', /text holds the most/],
  ])("runs out when %s", async (_, code, message) => {
    const { violations, nodes } = await interpreted(CONNECT + code, ESP8266);
    expect(violations).toMatchObject([
      { promise: "memory", message: expect.stringMatching(message) },
    ]);
    expect(nodes[0]).toMatchObject({ status: "off", variablesPeak: 1600 });
  });
});
