import { expect, test } from "vitest";
import { printLua } from "../../../../toolchain/app/lua/print.js";
import { numeral } from "../../../../toolchain/app/lua/syntax.js";
import { runLua } from "../../../support/lua.js";
import { relink } from "./compare.js";

const TWO = "local function two() return 1, 2 end";

test.each([
  [
    "(...) is one value",
    "return (function(...) return select('#', (...)) .. #{ (...) } end)(1, 2)",
    "11",
  ],
  [
    "so is a call without brackets",
    `${TWO} return select('#', (two'x')) .. select('#', (two{}))`,
    "11",
  ],
  ["a comment's bracket cuts nothing", `${TWO} return '' .. select('#', two() --[[ ) ]])`, "2"],
  [
    "a loop's iterator is cut too",
    "return tostring(pcall(function() for _ in (pairs({})) do end end))",
    "false",
  ],
  ["... fills several locals", "local a, b = 0, ... local c, d = ..., 1 return a .. d", "01"],
  ["a copy keeps the old value", "local a = 1 local b = a a = 2 return a .. b", "21"],
  [
    "a constant is nil until it is set",
    "local a local function f() return a end local b = f() a = 5 return tostring(b) .. a",
    "nil5",
  ],
  [
    "an unused value still makes its calls",
    "local n = 0 local function f() n = n + 1 return n end local a = { f() } local b = f() + 1 local c = 1, f() return '' .. n",
    "3",
  ],
  ["a local that is never set is nil", "local a return tostring(a)", "nil"],
  ["infinity keeps its sign beside -0", "return (function(x) return x .. 1e999 end)(-0)", "-0inf"],
])("%s", (_name, source, value) => {
  expect([runLua(source), runLua(relink(source))]).toEqual([value, value]);
});

test.each([
  "1 + true",
  "-'x'",
  "#5",
  "1 < 'a'",
  "true .. 'a'",
  "missing.field",
  "missing + 1",
  "{ [missing] = 1 }",
  "{ missing[1] }",
  "missing or -missing",
])("an unused %s still throws", (value) => {
  const run = (code: string) => runLua(`return tostring((pcall(function() ${code} end)))`);
  const source = `local unused = ${value}`;
  expect([run(source), run(relink(source))]).toEqual(["false", "false"]);
});

test("what is unused and cannot throw is dropped", () => {
  const source = "local a, b = 1, 2 local c = { a + b, k = string.sub, [1] = function() a() end }";
  expect(relink(source)).toBe("");
});

test("a negative constant keeps its zeros", () => {
  expect(runLua(printLua([{ type: "ReturnStatement", arguments: [numeral(-500)] }]))).toBe("-500");
});
