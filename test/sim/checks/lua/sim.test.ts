/** The checks of order and groups, on NodeMCU boards and on a mix. */
import { afterEach, expect, test, vi } from "vitest";
import { simulate } from "../../../../sim/campaign/simulate.js";
import { VirtualNode } from "../../../../sim/engine/virtual-node.js";
import { loadScenario } from "../../../../sim/scenario/load.js";
import { resolveScenario } from "../../../../sim/scenario/resolve.js";
import { loadLua } from "../../../../toolchain/install/lua-modules.js";
import { packagePath } from "../../../../toolchain/package-path.js";
import { ATTACH, luaApp } from "../../../firmware/nodemcu/rig.js";

const mixed = await loadScenario(packagePath("test/sim/checks/lua/mixed.yaml"));
afterEach(() => vi.restoreAllMocks());

const JOIN = `${ATTACH} group = require("driftlock-group").join(order, "g")
  function after(delayMs, fn) tmr.create():alarm(delayMs, tmr.ALARM_SINGLE, fn) end `;

const breaches = ({ violations }) =>
  violations.map(({ promise, node, message }) => `${promise} on ${node}: ${message}`).join("\n");

async function play(code: string, written: object = {}, options = {}) {
  const nodes = ["a", "b"].map((id) => ({ id, board: "NODEMCU_LUA", handlerTime: "0s" }));
  const scenario = await resolveScenario({ duration: "15s", nodes, ...written });
  for (const node of scenario.nodes) {
    node.app = { ...luaApp(JOIN + code), path: "app.lua", sourceMap: "" };
  }
  const log = [];
  return {
    ...simulate(scenario, { ...options, wantsPeak: false, onLog: (record) => log.push(record) }),
    log,
  };
}

/** The built module, with `edit` run before its first call, and `after` on what that returns. */
function sabotaged(name: string, entry: string, edit: string, after = "") {
  const text = `local library = (function(...) ${loadLua(name)} end)(...)
    local sound = library.${entry}
    function library.${entry}(given, ...)
      ${edit}
      local api = sound(given, ...)
      ${after}
      return api
    end
    return library`;
  return { modules: { [`${name}.lua`]: text } };
}

test.each([1, 2])("Lua and Espruino boards are judged together, seed %i", (seed) => {
  const heard = new Set<string>();
  const onOrder = ({ stamp, received }) =>
    received?.id !== undefined && heard.add(`${received.stamp.node} to ${stamp.node}`);
  const result = simulate(mixed, { seed, onOrder, wantsPeak: false });
  expect(breaches(result)).toBe("");
  expect(result.faults.length).toBeGreaterThan(0);
  expect([...heard]).toEqual(expect.arrayContaining(["js to lua1", "lua2 to js"]));
});

test.each(["outage", "half-open"])(
  "a backlog is refused before it fills the heap: %s",
  async (kind) => {
    const app = `local names = group.replicate("names", { text = ("x"):rep(700) }, function() end)
    local count, seen = 0, {}
    local function note(problem)
      if problem and not seen[problem] then print(problem) end
      seen[problem or ""] = true
    end
    local ballast = { ("a"):rep(1500), ("b"):rep(1500), ("c"):rep(1500) }
    tmr.create():alarm(500, tmr.ALARM_AUTO, function()
      count = count + 1
      if count == 100 then names.submit(#ballast, function(problem) print(problem or "caught up") end) end
      if count < 10 or count > 60 then return end
      names.submit(count, note)
      clock.publish("r", count, note)
    end)`;
    const { log, violations } = await play(app, {
      duration: "55s",
      nodes: [{ id: "a", board: "NODEMCU_LUA", handlerTime: "0s" }],
      faults: [{ at: "5s", kind, for: "25s" }],
    });
    expect(breaches({ violations })).toBe("");
    expect(log.map(({ text }) => text)).toEqual(
      expect.arrayContaining(["queue full", "driftlock: too much is waiting", "caught up"]),
    );
  },
);

test("a board that is short of heap stops holding causal messages, and marks them", async () => {
  const { log, violations } = await play(
    `order.subscribe("a", function(_, _, _, missedCause) print(missedCause) end, { causal = true })
    after(2900, function()
      local publish = clock.publish
      clock.publish = function() return true end
      order.publish("a", "lost")
      clock.publish = publish
      while node.heap() > 12000 do ballast = { ballast } end
    end)
    for count = 1, 16 do
      after(3000 + 100 * count, function() order.publish("a", ("x"):rep(300) .. count) end)
    end`,
    { duration: "8s", nodes: [{ id: "a", board: "NODEMCU_LUA", handlerTime: "0s" }] },
  );
  expect(violations.filter(({ promise }) => promise === "memory")).toEqual([]);
  const lines = log.flatMap(({ text }) => text ?? []);
  expect([lines.length, lines[0]]).toEqual([16, "true"]);
});

const calm = { ...mixed, durationMs: 20_000, chaos: false };

test("a Lua order that forgets its mark in a reboot breaks causality", async () => {
  const faults = [{ at: "5s", kind: "reboot", node: "a" }];
  const code = "order.event() order.event() order.event()";
  const forgetful = sabotaged(
    "driftlock-order",
    "attach",
    // It keeps its life, since a blank board that drew another would break nothing.
    `for slot = 0, 1 do
      local name = "driftlock.order" .. slot
      local text = file.getcontents(name)
      if text then file.putcontents(name, (text:gsub(",%d+,", ",1,"))) end
    end`,
  );
  expect(breaches(await play(code, { faults }))).toBe("");
  expect(breaches(await play(code, { faults }, forgetful))).toMatch(/^causality on a: /);
});

test("a Lua order that misses what Espruino's stamps came before breaks causality", () => {
  const blind = sabotaged(
    "driftlock-order",
    "attach",
    "",
    `local compare = api.compare
    function api.compare(a, b) return a.node == "js" and "concurrent" or compare(a, b) end`,
  );
  expect(breaches(simulate(calm, blind))).toMatch(/causality on lua\d: js@\d+ happened before/);
});

test("a Lua group whose lease runs slow breaks exclusion", async () => {
  const code = 'after(clock.id == "a" and 1 or 2000, function() group.lock("pump", print) end)';
  const written = {
    duration: "25s",
    faults: [{ at: "6s", kind: "half-open", node: "a", for: "19s" }],
  };
  const slow = sabotaged(
    "driftlock-group",
    "join",
    `local clock = given.linkedClock
    local readRawMs = clock.readRawMs
    function clock.readRawMs() return readRawMs() / 2 end`,
  );
  expect(breaches(await play(code, written))).toBe("");
  expect(breaches(await play(code, written, slow))).toBe(
    "exclusion on b: pump was granted while held() was true on a",
  );
});

test("a Lua group that misreads a command breaks agreement", () => {
  const misreading = sabotaged(
    "driftlock-group",
    "join",
    `local clock = given.linkedClock
    local subscribe = clock.subscribe
    function clock.subscribe(filter, fn)
      subscribe(filter, function(text) fn((text:gsub('js\\\\",', 'sj\\\\",'))) end)
    end`,
  );
  expect(breaches(simulate(calm, misreading))).toMatch(/agreement on lua\d: ledger applied .*sj/);
});

test("a reducer that differs between the languages breaks agreement", () => {
  const nodes = calm.nodes.map(({ app, ...node }) => ({
    ...node,
    app: node.id === "js" ? app : { ...app, code: app.code.replace("31", "37") },
  }));
  expect(breaches(simulate({ ...calm, nodes }))).toMatch(/agreement .* gave another state/);
});

const NOSY = `
  local function show(...)
    local shown = { select("#", ...) }
    for index = 1, select("#", ...) do
      local value, keys = select(index, ...), {}
      if type(value) == "table" then for key in pairs(value) do keys[#keys + 1] = tostring(key) end end
      table.sort(keys)
      local isPlain = type(value) ~= "table" and type(value) ~= "function"
      shown[#shown + 1] = isPlain and tostring(value) or type(value) .. table.concat(keys, ",")
    end
    return table.concat(shown, " ")
  end
  local function spy(name) return function(...) print(name, show(...)) end end
  local function attempt(...) print(show(pcall(...))) end
  local replica = group.replicate("n", 0, spy("reducer"))
  local thrower = group.replicate("t", 0, function() error({ code = 7 }) end)
  print(show(json, require("driftlock-group"), clock, order, group, replica), json.attach() == order)
  order.subscribe("x", spy("handler"))
  after(3000, function()
    attempt(order.event, "e")
    attempt(order.publish, "x", 1)
    attempt(order.observe, {})
    attempt(group.replicate, "bad", 0, "no function")
    attempt(group.lock, "pump")
    attempt(replica.submit, nil, spy("outcome"))
    attempt(replica.submit, "\\200")
    attempt(replica.submit, ("x"):rep(900))
    attempt(thrower.submit, 1, spy("thrown"))
    attempt(group.lock("early", print))
    attempt(group.lock, "late", print, { timeoutMs = 0, onFail = spy("onFail") })
    attempt(group.lock, "later", print, { timeoutMs = 0 })
    attempt(group.lock, "pump", function(grant)
      print("grant", show(grant))
      for _, name in ipairs({ "held", "release", "held", "release" }) do attempt(grant[name]) end
    end)
  end)
  after(9000, function() attempt(clock.close, {}, spy("closed")) end)`;

test("a Lua app sees and does the same with the probes as without", async () => {
  const probed = await play(NOSY);
  vi.spyOn(VirtualNode.prototype, "probes").mockReturnValue([]);
  const bare = await play(NOSY);
  expect(breaches(probed)).toBe("");
  expect(probed.log).toEqual(bare.log);
  const lines = probed.log.map(({ text }) => text).join("\n");
  for (const name of "handler reducer outcome thrown onFail grant".split(" ")) {
    expect(lines).toContain(`\n${name}\t`);
  }
  expect(JSON.stringify(probed.warnings)).toMatch(/later: timeout/);
  expect(JSON.stringify(probed.warnings)).toMatch(/n: too large/);
});
