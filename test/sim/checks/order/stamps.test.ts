/** Whole apps on each kind of board: edges, replaced boards, text, outages and memory. */
import { describe, expect, test } from "vitest";
import type { OrderRecord } from "../../../../sim/checks/order/record.js";
import type { RunOptions } from "../../../../sim/campaign/simulate.js";
import { loadModule } from "../../../../toolchain/install/espruino-modules.js";
import { temporaryFolder } from "../../../support/espruino.js";
import { run, runWithPeak } from "../../run.js";

const JS =
  'var clock = require("driftlock").connect(), order = require("driftlock-order").attach(clock);';
const LUA =
  'local clock = require("driftlock").connect() local order = require("driftlock-order").attach(clock)';
const INTERPRETER = process.env.ESPRUINO_BIN;

/** A node whose app goes through the build, which adds the parts. */
function node(language: "js" | "lua", code: string, rest: object = {}) {
  const name = `app.${language}`;
  const app = `${temporaryFolder({ [name]: `${language === "js" ? JS : LUA}\n${code}` })}/${name}`;
  return { app, board: language === "js" ? "ESP32" : "NODEMCU_LUA", ...rest };
}

const buzzer = (options: string) =>
  node(
    "js",
    `var mine;
    setWatch(function (e) { mine = order.publish("buzz", clock.id, ${options}); }, D5, { edge: "rising" });
    order.subscribe("buzz", function (who, stamp) {
      if (who !== clock.id) setTimeout(function () { print(clock.id, order.compareTime(mine, stamp)); }, 1000);
    });`,
  );

const luaBuzzer = (options: string) =>
  node(
    "lua",
    `local mine
    gpio.mode(5, gpio.INT)
    gpio.trig(5, "up", function(_, when) mine = order.publish("buzz", clock.id, ${options}) end)
    order.subscribe("buzz", function(who, stamp)
      if who == clock.id then return end
      tmr.create():alarm(1000, tmr.ALARM_SINGLE, function() print(clock.id .. " " .. order.compareTime(mine, stamp)) end)
    end)`,
  );

/** a is pressed 20 ms before b, while its interpreter is busy. */
const race = (board: object, rest: object = {}, options?: RunOptions) =>
  run(
    {
      duration: "23s",
      nodes: [board, board] as never,
      inputs: [
        { at: "20s", node: "a", pin: "D5", value: 1 },
        { at: "20020ms", node: "b", pin: "D5", value: 1 },
      ],
      faults: [{ at: "19990ms", kind: "stall", node: "a", for: "60ms" }],
      ...rest,
    },
    options,
  );

describe.each([
  ["emulated", undefined],
  ["on the real interpreter", INTERPRETER ?? false],
] as const)("%s", (_, interpreter) => {
  const check = test.skipIf(interpreter === false);

  check.each([
    ["undefined", ["a unknown", "b unknown"]],
    ["{ at: e.time }", ["a before", "b after"]],
  ])("a late handler names no wrong winner, with the options %s", async (options, said) => {
    const { texts, broken } = await race(buzzer(options), { interpreter });
    expect([texts.sort(), broken]).toEqual([said, []]);
  });

  check("text and topics cross platforms unchanged, with no missed cause", async () => {
    const text = "21 °C € 😀 \\u00e9";
    const [inJs, inLua] = [JSON.stringify(text), `[[${text}]]`];
    const nodes = [
      node(
        "js",
        `order.subscribe("tür/+", function (data, stamp, topic, missed) {
          print(data === ${inJs}, !!stamp, !!missed);
        }, { causal: true });
        setInterval(function () { order.publish("tür/ä", ${inJs}); }, 4000);`,
      ),
      node(
        "lua",
        `order.subscribe("tür/+", function(data, stamp, topic, missed)
          print(tostring(data == ${inLua}) .. " " .. tostring(stamp ~= nil) .. " " .. tostring(missed == true))
        end, { causal = true })
        tmr.create():alarm(4000, tmr.ALARM_AUTO, function() order.publish("tür/ö", ${inLua}) end)`,
      ),
    ];
    const json = (node: string) =>
      JSON.stringify({ data: text, stamp: { node, lamport: 1, vector: { [node]: 1 } } });
    const hex = (unit: string) => unit.charCodeAt(0).toString(16).padStart(4, "0");
    const payloads = [
      json("node"),
      json("python").replace(/[^ -~]/g, (unit) => `\\u${hex(unit)}`),
      Buffer.from(json("old"))
        .toString("latin1")
        .replace(/[^ -~]/g, (byte) => `\\u${hex(byte).toUpperCase()}`),
    ];
    const inputs = payloads.map((payload) => ({ at: "6s", topic: "tür/x", payload }));
    const { texts, broken, log } = await run({ duration: "11s", nodes, inputs, interpreter });
    expect([texts, broken]).toEqual([Array(14).fill("true true false"), []]);
    const sent = log.filter((record) => record.payload && ["a", "b"].includes(record.node));
    expect(sent.map(({ payload }) => JSON.parse(payload!).data)).toEqual(Array(4).fill(text));
  });

  check("a long message reaches stamped and plain handlers whole, alone or together", async () => {
    const board = node(
      "js",
      `var data = "é".repeat(300);
      order.subscribe("+/x", function (got, stamp, topic) { print("stamped", topic, got === data, stamp.node); });
      clock.subscribe("both/x", function (text, topic) { print("plain", topic, JSON.parse(text).data === data); });
      setTimeout(function () { order.publish("alone/x", data); order.publish("both/x", data); }, 4000);`,
    );
    const { texts, broken } = await run({ duration: "6s", nodes: [board], interpreter });
    expect([texts, broken]).toEqual([
      ["stamped alone/x true a", "stamped both/x true a", "plain both/x true"],
      [],
    ]);
  });

  check("twelve ESP8266s that hear each other leave 150 variables spare", async () => {
    const lamp = node(
      "js",
      'setInterval(function () { order.publish("buzz", 1); }, 5000); order.subscribe("buzz", function () {});',
      { id: "lamp-0", count: 12, board: "ESP8266_4MB", handlerTime: undefined },
    );
    const { nodes, broken } = await runWithPeak({ duration: "13s", nodes: [lamp], interpreter });
    expect(broken).toEqual([]);
    expect(Math.max(...nodes.map(({ variablesPeak }) => variablesPeak!))).toBeLessThanOrEqual(1450);
  });
});

test.each([
  ["nil", ["a unknown", "b unknown"]],
  ["{ at = when }", ["a before", "b after"]],
])("nor does a NodeMCU's, with the options %s", async (options, said) => {
  const { texts, broken } = await race(luaBuzzer(options));
  expect([texts.sort(), broken]).toEqual([said, []]);
});

test.each([
  ["dates the handler", "undefined", "driftlock-edges", "0"],
  [
    "ignores `at`",
    "{ at: e.time }",
    "driftlock-order",
    loadModule("driftlock-order").replace(/\.at\b/, ".never"),
  ],
])("a build that %s is caught", async (_, options, name, code) => {
  const modules = { "driftlock-edges": "0", [name]: code };
  const { broken } = await race(buzzer(options), {}, { modules });
  expect(broken).toEqual(expect.arrayContaining(["bounds", "causality"]));
});

test("a blank board that takes over an id has every message delivered", async () => {
  const nodes = [
    node(
      "js",
      `var store = require("Storage"), age = store.read("swapped") || "old";
      clock.every(2000, function () { if (order.publish("press", age)) print("sent", age); });
      clock.subscribe("swap", function () {
        store.erase("driftlock.order0"); store.erase("driftlock.order1"); store.write("swapped", "new");
        E.reboot();
      });`,
    ),
    node(
      "js",
      'order.subscribe("press", function (age) { print("got", age); }, { causal: true });',
    ),
  ];
  const inputs = [{ at: "21s", topic: "swap", payload: "now" }];
  const { texts, broken } = await run({ duration: "35s", nodes, inputs });
  const count = (text: string) => texts.filter((each) => each === text).length;
  expect(count("sent new")).toBeGreaterThan(3);
  expect([count("got new"), broken]).toEqual([count("sent new"), []]);
});

test.each([
  [
    "js",
    `function got(data, stamp, topic, missed, isRetained) { print(data + " " + isRetained); }
    clock.on("connect", function () {
      order.subscribe("named", got);
      order.subscribe("fresh", function (data) { print(data); });
    });
    order.subscribe("never", got)();`,
  ],
  [
    "lua",
    `local function got(data, _, _, _, isRetained) print(data .. " " .. tostring(isRetained)) end
    clock.on("connect", function()
      order.subscribe("named", got)
      order.subscribe("fresh", function(data) print(data) end)
    end)
    order.subscribe("never", got)()`,
  ],
] as const)(
  "in %s, a subscription in a connect handler gets each message once",
  async (language, code) => {
    const sender = node(
      "js",
      `order.publish("named", "kept", { qos: 1, retain: true }, function (error) { print("acked " + !error); });
    setTimeout(function () { ["named", "fresh", "never"].forEach(function (topic) { order.publish(topic, topic); }); }, 70000);`,
    );
    const faults = [
      { at: "0s", kind: "outage", node: "b", for: "5s" },
      { at: "40s", kind: "gateway-restart", for: "1s" },
    ];
    const { texts, broken } = await run({
      duration: "72s",
      nodes: [sender, node(language, code)],
      faults,
    });
    expect([texts, broken]).toEqual([["acked true", "kept true", "named false", "fresh"], []]);
  },
);

test("past the limit of ids the check allows a forgotten order, and still no false one", async () => {
  const nodes = [
    node("js", 'order.subscribe("t", function () {});'),
    node("js", 'setTimeout(function () { order.publish("t", 1); }, 3000);'),
  ];
  const inputs = Array.from({ length: 70 }, (_, index) => ({
    at: `${5000 + 20 * index}ms`,
    topic: "t",
    payload: { data: 1, stamp: { node: `n${index}`, lamport: 1, vector: { [`n${index}`]: 1 } } },
  }));
  const records: OrderRecord[] = [];
  const { broken } = await run({ nodes, inputs }, { onOrder: (each) => records.push(each) });
  expect([records.length, records.at(-1)!.stamp.vector.b, broken]).toEqual([72, undefined, []]);
  const eager = `${loadModule("driftlock-order")}; (function (attach) { exports.attach = function (clock) {
    var order = attach(clock), compare = order.compare;
    order.compare = (a, b) => (a.node === "b" && b.vector.n69 ? "after" : compare(a, b));
    return order; }; })(exports.attach);`;
  expect((await run({ nodes, inputs }, { modules: { "driftlock-order": eager } })).broken).toEqual([
    "causality",
  ]);
});

test.each(["ESP32C3", "ESP8266_4MB"])(
  "%s stops holding causal messages before they fill its memory, and marks them",
  async (board) => {
    const app = `order.quiet = true;
      order.subscribe("a", function (_d, _s, _t, missedCause) { print(missedCause); }, { causal: true });`;
    const stamp = { node: "c", vector: { c: 1 }, causes: { "c/a": 1 } };
    const data = "x".repeat(board === "ESP32C3" ? 3000 : 300);
    const inputs = Array.from({ length: 16 }, (_, at) => ({
      at: `${3000 + 100 * at}ms`,
      topic: "a",
      payload: JSON.stringify({ data, stamp: { ...stamp, lamport: at + 2 } }),
    }));
    const nodes = [{ id: "a", ...node("js", app, { board, handlerTime: "0s" }) }];
    const { violations, texts: lines } = await run({ duration: "8s", nodes, inputs });
    expect(violations).toEqual([]);
    expect([lines.length, lines[0]]).toEqual([16, "true"]);
  },
);
