import { join } from "node:path";
import { expect, test } from "vitest";
import { run } from "../../sim/run.js";
import { temporaryFolder } from "../../support/espruino.js";

const ESPRUINO = `var clock = require("driftlock").connect();
var group = require("driftlock-group").join(require("driftlock-order").attach(clock), "shop");
var till = group.replicate("till", { total: 0, names: [], owner: null }, function (state, sale) {
  state.total += sale.price;
  state.names.push(sale.name);
});
till.on("error", print);
setTimeout(function () { till.submit({ price: 0.1, name: "café" }); }, 2000);
setTimeout(function () { print(till.state.total === 0.1 + 0.2 + 0.2, till.state.names.join(), till.state.owner); }, 25000);`;

const LUA = `local clock = require("driftlock").connect()
local group = require("driftlock-group").join(require("driftlock-order").attach(clock), "shop")
local values = require("driftlock-values")
local initial = { total = 0, names = values.list(), owner = values.null }
local till = group.replicate("till", initial, function(state, sale)
  state.total = state.total + sale.price
  table.insert(state.names, sale.name)
end)
till.on("error", print)
tmr.create():alarm(5000, tmr.ALARM_SINGLE, function() till.submit({ price = 0.2, name = "€😀" }) end)
tmr.create():alarm(12000, tmr.ALARM_SINGLE, function()
  print(till.state.total == 0.1 + 0.2 + 0.2, table.concat(till.state.names, ","), till.state.owner)
end)`;

test("Espruino and Lua agree on fractions, null and Unicode, through a reboot", async () => {
  const folder = temporaryFolder({ "app.js": ESPRUINO, "app.lua": LUA });
  const { texts, violations } = await run({
    duration: "30s",
    nodes: [
      { id: "js", board: "ESP32C3", app: join(folder, "app.js") },
      { id: "lua", board: "NODEMCU_LUA", app: join(folder, "app.lua") },
    ],
    faults: [{ kind: "reboot", node: "lua", at: "9s" }],
  });
  expect(violations).toEqual([]);
  expect(texts).toEqual(["true\tcafé,€😀,€😀\tnil", "true café,€😀,€😀 null"]);
});
