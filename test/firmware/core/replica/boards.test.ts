/** The built module, on the simulator's boards and under its checks. */
import { expect, test } from "vitest";
import { simulate } from "../../../../sim/campaign/simulate.js";
import { resolveScenario } from "../../../../sim/scenario/resolve.js";
import { blocksIn } from "../../../docs/manual.js";
import { temporaryFolder } from "../../../support/espruino.js";
import { JOIN } from "../group/apps.js";

async function run(files: Record<string, string>, written: object) {
  const scenario = await resolveScenario(written, temporaryFolder(files));
  const lines: string[] = [];
  const { violations } = simulate(scenario, {
    wantsPeak: false,
    onLog: (record) => "text" in record && lines.push(`${record.node} ${record.text}`),
  });
  return { violations, lines };
}

const LUA = `local clock = require("driftlock").connect()
local group = require("driftlock-group").join(require("driftlock-order").attach(clock), "g")
local list = group.replicate("list", "", function(state, item) return state .. item end)
list.on("error", print)
tmr.create():alarm(30000, tmr.ALARM_SINGLE, function() print(#list.state) end)`;

test("an ESP32-C3 and a NodeMCU that are short of memory for 4 s lose no command", async () => {
  const app = `${JOIN} var left = clock.id === "a" ? 45 : 0;
    var list = group.replicate("list", "", (state, item) => state + item);
    list.on("error", print);
    setInterval(() => left-- > 0 && list.submit("0123456789"), 300);
    setTimeout(() => print(list.state.length), 30000);`;
  const { violations, lines } = await run(
    { "app.js": app, "app.lua": LUA },
    {
      duration: "32s",
      nodes: [
        { id: "a", app: "app.js" },
        { id: "c3", app: "app.js", board: "ESP32C3" },
        { id: "lua", app: "app.lua", board: "NODEMCU_LUA" },
      ],
      faults: ["c3", "lua"].map((node) => ({ kind: "memory-shortage", node, at: "5s", for: "4s" })),
    },
  );
  expect(violations).toEqual([]);
  const said = lines.filter((line) => !/Execution Interrupted|over half of its limit/.test(line));
  expect(said.map((line) => line.replace(/:.*/, "")).sort()).toEqual([
    "a 450",
    "c3 450",
    "c3 out of memory",
    "lua 450",
    "lua out of memory",
  ]);
});

test("the manual's upgrade keeps every command, with members flashed one by one", async () => {
  const [[, recipe]] = blocksIn(["js"], (text) => text.includes("tenths"));
  // Each board's second boot has the new app.
  const app = `var storage = require("Storage"), isNew = storage.read("booted");
    storage.write("booted", "1");
    if (isNew) { ${recipe.text.replace("function reducer", "var reducer = function ")} }
    else { ${JOIN.replace('"g"', '"line1"')} var counter = group.replicate("counter", 0, (state, add) => state + add); }
    counter.on("error", (error) => print(error.split(":")[0]));
    counter.submit(isNew ? 5 : 1, (error, state) => print(error || JSON.stringify(state)));`;
  const { lines } = await run(
    { "app.js": app },
    {
      duration: "45s",
      nodes: ["a", "b"].map((id) => ({ id, app: "app.js" })),
      faults: [
        { kind: "reboot", node: "a", at: "5s" },
        { kind: "reboot", node: "b", at: "25s" },
      ],
    },
  );
  expect(lines.slice(2).sort()).toEqual(['a {"tenths":25}', "b old version", 'b {"tenths":30}']);
});
