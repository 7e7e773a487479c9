/** Publishing and subscribing, as an app sees them in the simulator. */
import { expect, test } from "vitest";
import { simulate } from "../../../sim/campaign/simulate.js";
import type { LogRecord } from "../../../sim/results/result.js";
import { resolveScenario } from "../../../sim/scenario/resolve.js";
import { temporaryFolder } from "../../support/espruino.js";
import { CONNECT, syncedBoard } from "./rig.js";

const after = (delayS: number, body: string) =>
  `tmr.create():alarm(${delayS * 1000}, tmr.ALARM_SINGLE, function() ${body} end)`;

const SLEEP_ON_SYNC = `clock.on("sync", function()
  clock.close({ sleepMs = 10000 }, function() node.dsleep(10e6) end) end)`;

async function run(code: string, written: object = {}, app = "app.lua") {
  const scenario = await resolveScenario(
    { duration: "20s", nodes: [{ id: "lua", board: "NODEMCU_LUA", app }], ...written },
    temporaryFolder({ [app]: app === "app.lua" ? CONNECT + code : code }),
  );
  const records: LogRecord[] = [];
  const { violations } = simulate(scenario, { onLog: (record) => records.push(record) });
  return {
    records,
    broken: violations.map(({ promise, message }) => `${promise}: ${message}`),
    lines: records.flatMap((each) => ("text" in each ? each.text.replaceAll("\t", " ") : [])),
    sent: (topic: string) =>
      records.flatMap((each) => ("topic" in each && each.topic === topic ? each.payload : [])),
  };
}

test("every reading that publish took arrives in order, and is acknowledged once", async () => {
  const { broken, lines, sent } = await run(
    `local count = 0
    tmr.create():alarm(1000, tmr.ALARM_AUTO, function()
      if count == 60 then return end
      count = count + 1
      local own = count
      assert(clock.publish("r", own, function(problem) print(problem or own) end))
    end)`,
    {
      duration: "90s",
      faults: [
        { at: "5s", kind: "half-open", for: "2s" },
        { at: "10s", kind: "outage", for: "8s" },
        { at: "45s", kind: "gateway-restart", for: "3s" },
      ],
    },
  );
  const all = Array.from({ length: 60 }, (_, index) => `${index + 1}`);
  expect({ broken, lines, arrived: [...new Set(sent("r"))] }).toEqual({
    broken: [],
    lines: all,
    arrived: all,
  });
});

test("close connects for a message that waits, and fails it after 10 s offline", async () => {
  const app = `clock.publish("r", 1, { qos = 1 }, function(problem) print(problem) end)
    clock.close(nil, function() print("closed", math.floor(tmr.now() / 1e6)) end)`;
  expect(await run(app)).toMatchObject({ lines: ["nil", "closed 1"], broken: [] });
  const offline = await run(app, { faults: [{ at: "0s", kind: "outage", for: "19s" }] });
  expect(offline.lines).toEqual([
    "driftlock: closed before the broker had a message on r",
    "closed 11",
  ]);
});

test("a message that the broker keeps refusing is given up, and the next gets through", async () => {
  const { lines } = await run('clock.publish("$SYS/a", 1, print) clock.publish("b", 1, print)');
  expect(lines).toEqual(["driftlock: refused a message on $SYS/a", ""]);
});

test("a handler that subscribes at each connect runs a command once", async () => {
  const { lines, broken } = await run(
    `local function named(text) print("named", text) end
    clock.on("connect", function()
      clock.subscribe("cmd", named)
      clock.subscribe("cmd", function(text) print("fresh", text) end)
    end)`,
    {
      faults: ["3s", "8s"].map((at) => ({ at, kind: "outage", for: "1s" })),
      inputs: [
        { at: "8500ms", topic: "cmd", payload: "away", qos: 1 },
        { at: "18s", topic: "cmd", payload: "go" },
      ],
    },
  );
  expect([...lines, ...broken]).toEqual(["named away", "fresh away", "named go", "fresh go"]);
});

test("a retained message is marked, and comes once through reconnects and other filters", async () => {
  const { lines } = await run(
    `clock.subscribe("a/+", print)
    ${after(5, 'clock.subscribe("a/#", function(...) print("late", ...) end)')}`,
    {
      inputs: [
        { at: "0s", topic: "a/x", payload: "old", retain: true },
        { at: "4s", topic: "a/y", payload: "new", retain: true },
        { at: "10500ms", topic: "a/x", payload: "missed", retain: true },
      ],
      faults: [{ at: "10s", kind: "outage", for: "1s" }],
    },
  );
  expect(lines).toEqual([
    "old a/x true",
    "new a/y false",
    "late old a/x true",
    "late new a/y true",
    "missed a/x true",
    "late missed a/x true",
  ]);
});

test("live messages that come while a filter is asked for stay live, whole and in order", async () => {
  const inputs = Array.from({ length: 40 }, (_, index) => ({
    at: `${4500 + 50 * index}ms`,
    topic: "a/live",
    payload: `${index}`,
  }));
  const { lines } = await run(
    `clock.subscribe("a/live", print)
    ${after(4, 'clock.subscribe("a/#", function(text, _, isRetained) if isRetained then print(text) end end)')}`,
    {
      duration: "9s",
      inputs: [{ at: "0s", topic: "a/kept", payload: "kept", retain: true }, ...inputs],
      faults: [{ at: "4s", kind: "delay", direction: "up", by: "150ms", for: "4s" }],
    },
  );
  expect(lines.filter((line) => line !== "kept")).toEqual(
    inputs.map(({ payload }) => `${payload} a/live false`),
  );
  expect(lines.filter((line) => line === "kept")).toHaveLength(1);
});

test("a text that repeats while its filter is asked for comes each time, as live", async () => {
  const presses = Array.from({ length: 30 }, (_, index) => ({
    at: `${4500 + 50 * index}ms`,
    topic: "a",
    payload: "toggle",
  }));
  const { lines } = await run(
    `clock.subscribe("+", print) ${after(4, 'clock.subscribe("a", type)')}`,
    {
      duration: "8s",
      inputs: presses,
      faults: [{ at: "4s", kind: "delay", direction: "up", by: "150ms", for: "4s" }],
    },
  );
  expect(lines).toEqual(presses.map(() => "toggle a false"));
});

test("a broker that sends no notices has its retained messages told from live ones, even of one text", () => {
  const rig = syncedBoard();
  const kept = Array.from({ length: 40 }, (_, index) => `b/${index}`);
  rig.onSubscribe = (filter) => {
    if (filter === "a") for (let count = 0; count < 2; count++) rig.deliver("a", "on");
    if (filter === "b/+") for (const topic of kept) rig.deliver(topic, "x".repeat(100));
  };
  rig.board.type(
    'clock.subscribe("a", print) clock.subscribe("b/+", function(_, ...) print(...) end)',
  );
  rig.runFor(2000);
  expect(rig.lines).toEqual([
    ...[true, false, false].map((isRetained) => `on\ta\t${isRetained}`),
    ...kept.map((topic) => `${topic}\ttrue`),
  ]);
});

test("more retained messages than can be held all come once", async () => {
  const topics = Array.from({ length: 40 }, (_, index) => `a/${index}`);
  const { lines, broken } = await run('clock.subscribe("a/+", function(_, ...) print(...) end)', {
    inputs: topics.map((topic) => ({ at: "0s", topic, payload: "x".repeat(200), retain: true })),
  });
  expect([...lines, ...broken]).toEqual(topics.map((topic) => `${topic} true`));
});

test.each([
  ["at the start", `clock.subscribe("cmd/+", print) ${SLEEP_ON_SYNC}`],
  ["on sync", `clock.on("sync", function() clock.subscribe("cmd/+", print) end) ${SLEEP_ON_SYNC}`],
])("a sleeper that subscribes %s misses no command", async (_when, app) => {
  const { lines, broken } = await run(app, {
    duration: "40s",
    inputs: [
      { at: "0s", topic: "cmd/mode", payload: "eco", retain: true },
      { at: "6s", topic: "cmd/open", payload: "1", qos: 1 },
      { at: "7s", topic: "cmd/open", payload: "1", qos: 1 },
      { at: "17s", topic: "cmd/mode", payload: "full", qos: 1, retain: true },
    ],
  });
  expect([...lines, ...broken]).toEqual([
    "eco cmd/mode true",
    ...["1 cmd/open false", "1 cmd/open false", "eco cmd/mode true"],
    "full cmd/mode false",
    "full cmd/mode true",
  ]);
});

test("a cancel ends one handler, and the last one ends the broker's subscription", async () => {
  const { lines } = await run(
    `local one = clock.subscribe("a", function(text) print("one", text) end)
    local two = clock.subscribe("a", function(text) print("two", text) end)
    ${after(3, "one() one()")} ${after(5, "two()")}`,
    {
      duration: "70s",
      inputs: [3, 5, 7].map((atS) => ({ at: `${atS}s`, topic: "a", payload: `${atS}` })),
    },
  );
  expect(lines).toEqual(["one 3", "two 3", "two 5"]);
});

test("the filter of an earlier app is dropped, with a warning for what it brought", async () => {
  const { lines } = await run(
    `if not file.exists("ran") then file.putcontents("ran", "1") clock.subscribe("old/+/+", print) end
    clock.subscribe("new", print) ${SLEEP_ON_SYNC}`,
    { duration: "40s", inputs: [{ every: "6s", topic: "old/a/b", payload: "x", qos: 1 }] },
  );
  expect(new Set(lines)).toEqual(
    new Set(["driftlock: dropped a message on old/a/b: no subscription"]),
  );
  expect(lines.length).toBeLessThanOrEqual(2);
});

test("a refused subscription is reported", async () => {
  const { lines } = await run('clock.on("denied", print) clock.subscribe("$SYS/#", print)');
  expect(lines).toEqual(["driftlock: subscription refused: $SYS/#", "$SYS/#"]);
});

test("a TypeScript app has it all, in UTF-8", async () => {
  const { lines, broken } = await run(
    `import { connect } from "driftlock/board";
    const clock = connect();
    clock.publish("küche", "21 °C", { qos: 1, retain: true }, (error) => {
      print(error === undefined ? "taken" : \`\${error}\`);
      const cancel = clock.subscribe("küche", (text, topic, isRetained) => {
        print(\`\${topic} \${text} \${isRetained}\`);
        cancel();
        clock.publish("küche", 1700000000123.456);
      });
    });`,
    {},
    "app.ts",
  );
  expect([...lines, ...broken]).toEqual(["taken", "küche 21 °C true"]);
});
