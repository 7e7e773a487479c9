import { expect, test } from "vitest";
import type { LogRecord } from "../../../../sim/results/result.js";
import { resolveScenario } from "../../../../sim/scenario/resolve.js";
import { simulate } from "../../../../sim/campaign/simulate.js";
import { temporaryFolder } from "../../../support/espruino.js";
import { ATTACH, CONNECT, luaApp } from "../../../firmware/nodemcu/rig.js";

const LUA = { id: "lua", board: "NODEMCU_LUA" };
const load = (written: object, files = {}) =>
  resolveScenario({ duration: "10s", ...written }, temporaryFolder(files));

test("it keeps the promises across a wrap, and blinks with an Espruino board", async () => {
  const scenario = await load(
    {
      duration: "40min",
      warmup: "2min",
      nodes: [
        { ...LUA, app: "a.lua" },
        { id: "js", app: "a.js" },
      ],
      expect: { errorP99: "2ms", boundMax: "10ms", pinSkew: { pin: "D4", max: "3ms" } },
    },
    {
      "a.lua": `${CONNECT} clock.every(10000, function() gpio.write(4, 1) tmr.delay(100) gpio.write(4, 0) end)`,
      "a.js":
        'require("driftlock").connect().every(10000, function () { digitalPulse(D4, 1, 0.1); });',
    },
  );
  const { violations, expectations } = simulate(scenario, { wantsPeak: false });
  expect([...violations, ...expectations.filter(({ ok }) => !ok)]).toEqual([]);
});

test.each([1, 2, 3])("it keeps the promises under chaos, seed %i", async (seed) => {
  const result = simulate(await load({ duration: "20min", chaos: true, nodes: [LUA] }), {
    seed,
    wantsPeak: false,
  });
  expect(result.faults.length).toBeGreaterThan(0);
  expect(result.violations).toEqual([]);
});

test("the checks see a Lua board: one that lies about its bounds is caught", async () => {
  const liar = `${CONNECT} local real = clock.bounds
    clock.bounds = function() local b = real() if b then b.latest = b.earliest end return b end`;
  const result = simulate(await load({ nodes: [{ ...LUA, app: "a.lua" }] }, { "a.lua": liar }));
  expect(result.violations[0].promise).toBe("bounds");
});

test.each([
  ["\nlocal missing\nmissing.call()", "app.lua:3:"],
  ["i2c.setup()", "not emulated: i2c"],
  ["while true do pcall(function() while true do end end) end", "never returns"],
])("the app %j fails the run", async (code, message) => {
  const scenario = await load(
    { duration: "1500ms", nodes: [{ ...LUA, app: "a.lua" }] },
    { "a.lua": code },
  );
  expect(simulate(scenario).violations[0].message).toContain(message);
});

test("the loader refuses a Lua board as a peer", async () => {
  await expect(load({ sync: "peer", nodes: [{ ...LUA, count: 2 }] })).rejects.toThrow(
    "cannot be a peer",
  );
});

test("two Lua boards never hold a lock together through faults, and end on one state", async () => {
  const scenario = await load({
    duration: "6min",
    nodes: [{ ...LUA, count: 2 }],
    faults: [
      { at: "30s", kind: "half-open", node: "lua1", for: "40s" },
      { at: "100s", kind: "reboot", node: "lua2" },
      { at: "140s", kind: "gateway-restart", for: "5s" },
    ],
    expect: { pinExclusive: "D4" },
  });
  const code = `${ATTACH}
    local group = require("driftlock-group").join(order, "g")
    local runs = group.replicate("runs", {}, function(counts, id) counts[id] = (counts[id] or 0) + 1 end)
    runs.on("change", function(counts) print(json.toJson(counts)) end)
    local function take()
      if tmr.time() > 220 then return end
      group.lock("bus", function(grant)
        local timer = tmr.create()
        local function finish() timer:stop() gpio.write(4, 0) grant.release() take() end
        gpio.write(4, 1)
        runs.submit(clock.id)
        grant.on("lost", finish)
        timer:alarm(1000, tmr.ALARM_SINGLE, finish)
      end)
    end
    take()`;
  for (const node of scenario.nodes) node.app = { ...luaApp(code), path: "a.lua", sourceMap: "" };
  const last = new Map<string, string>();
  const onLog = (record: LogRecord) => "text" in record && last.set(record.node, record.text);
  const { violations, expectations } = simulate(scenario, { onLog, wantsPeak: false });
  expect([...violations, ...expectations.filter(({ ok }) => !ok)]).toEqual([]);
  expect(last.get("lua1")).toBe(last.get("lua2"));
  expect(Math.min(...Object.values<number>(JSON.parse(last.get("lua1")!)))).toBeGreaterThan(40);
});
