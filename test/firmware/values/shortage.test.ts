import { expect, test } from "vitest";
import { values } from "../../../firmware/core/values/host.js";
import { onLua, runOnEspruino, testInJavaScript, testInLua } from "./platforms.js";

testInJavaScript(
  "a reducer's own throw rejects the command, whatever it throws",
  `[0, undefined, new Error("too hot")].forEach(function (thrown) {
    var outcome = values.step(function () { throw thrown; }, "1", "2");
    print(outcome.text === undefined && outcome.error === thrown);
  });`,
  ["true", "true", "true"],
);

test("Node's stack running out is a shortage", () => {
  const endless = (): number => endless() + 1;
  expect(values.step(endless, "1", "2")).toBeUndefined();
});

testInLua(
  "a shortage is seen even if the reducer catches it",
  `local function short() error("not enough memory", 0) end
  print(values.step(short, "1", "2"))
  print(values.step(function(state) pcall(short) return state end, "1", "2"))
  print(values.step(function(state) pcall(error, "own") return state end, "1", "2").text)`,
  ["nil", "nil", "1"],
);

const LIST = JSON.stringify(Array.from({ length: 100 }, (_, at) => 1000 + at));

test("Espruino starts no step that its free variables cannot hold", async () => {
  const { texts, violations } = await runOnEspruino(
    `function step() { print(!!values.step(function (state) { state.push(1); }, "${LIST}", "0")); }
    var ballast = new Array(process.memory().free - 500).fill(0);
    setTimeout(step, 100);
    setTimeout(function () { ballast = 0; }, 200);
    setTimeout(step, 300);`,
    { board: "ESP32C3" },
  );
  expect({ texts, violations }).toEqual({ texts: ["false", "true"], violations: [] });
});

test("Lua starts no step that its heap cannot hold", () => {
  const lines = onLua(
    `local function step() print(values.step(function() end, "${LIST}", "0") ~= nil) end
    local ballast = {}
    tmr.create():alarm(100, tmr.ALARM_SINGLE, function()
      while node.heap() > 9000 do ballast = { ballast, ("x"):rep(500) .. node.heap() } end
      step()
      ballast = nil
      step()
    end)`,
    45_056,
  );
  expect(lines).toEqual(["false", "true"]);
});

test.each([
  ["one text", `'["' .. ("x"):rep(values.stateBytesMax - 20) .. '"]'`],
  ["escapes", `'["' .. ("\\\\n"):rep(values.stateBytesMax / 2 - 10) .. '"]'`],
  ["names", `"[" .. ('"name",'):rep(math.floor(values.stateBytesMax / 23) - 1) .. '"name"]'`],
])("however little heap Lua has, a full state of %s is stepped or waits", (_, state) => {
  const lines = onLua(
    `local state, ballast = ${state}, {}
    tmr.create():alarm(100, tmr.ALARM_SINGLE, function()
      while node.heap() > 6000 do
        ballast = { ballast, ("x"):rep(node.heap() > 11000 and 1000 or 200) .. node.heap() }
        if node.heap() < 11000 then print(values.step(function(list) list[#list + 1] = 1 end, state, "0") ~= nil) end
      end
    end)`,
    45_056,
  );
  expect([...new Set(lines)]).toEqual(["true", "false"]);
});

test.each(["ESP8266_4MB", "ESP32C3"])("the limit follows the pool of an %s", async (board) => {
  const { texts } = await runOnEspruino("print(values.stateBytesMax);", { board });
  expect(texts).toEqual([{ ESP8266_4MB: "400", ESP32C3: "3142" }[board]]);
});
