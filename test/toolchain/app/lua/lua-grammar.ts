/** Small Lua programs that return a log of what they did. */
import { Grammar } from "./grammar.js";

const RULES = {
  n: {
    leaves:
      "a b c K L 0 1 2 3 0.1 .5 5. 1e308 1e999 4e-21 5e-324 0x1F 3E2 9007199254740993 123456.789e-30".split(
        " ",
      ),
    forms: [
      ...["+", "-", "*", "/", "^"].flatMap((operator) => [
        `<n> ${operator} <n>`,
        `(<n> ${operator} <n>)`,
      ]),
      ..."- <n>;(- <n>);(#(<s>));((<b>) and <n> or <n>);note(<n>);bump();select('#', <list>);(#{ <list> })".split(
        ";",
      ),
      "(#{ 1; <many>, })",
      "({ <n>, k = <n>, [2] = <n> })[2]",
      "(function(...) return select('#', <list>) end)(<list>)",
      "t:get(<n>)",
    ],
  },
  s: {
    leaves: ['""', "'a\"'", '"\\0001\\255\\n\\\\"', "[[\nx]]", "[==[]]\\n]==]", '"\\\n"', "S"],
    forms: ["<s> .. <s>", "(<s> .. <s>) .. <s>", "1 .. <s> .. 2", "(<s>):rep(2)", "tostring(<b>)"],
  },
  b: {
    leaves: ["true", "false", "nil", "unset"],
    forms: [
      "<n> < <n>",
      "<s> == <s>",
      "not unset == unset",
      "not (<b>)",
      "<b> and <b>",
      "<b> or <b>",
      "(<b> or <b>) and <b>",
      "(<b>) ~= (<b>)",
    ],
  },
  many: {
    leaves: ["...", "(...)"],
    forms: [
      "...",
      "(...)",
      "((...))",
      "<call>",
      "(<call>)",
      "<call> --[[ ) ]]",
      "( --(\n<call> --)\n)",
      "(<b> or <call>)",
    ],
  },
  call: {
    leaves: ["two()"],
    forms: ["two()", "none()", "two'x'", "two{}", "(two)()", "pass(<list>)", "t:pair()"],
  },
  list: { leaves: ["<many>"], forms: ["<many>", "<n>, <many>", "<many>, <many>", "<s>", "<b>"] },
  do: {
    leaves: ["show(<list>);", "a = <n>;"],
    forms: [
      "show(<list>);",
      "show(<n>, <s>, <b>);",
      "b, c = <n>, <n>;",
      "do local p, q = <list>; show(p, q) end",
      "do local p, q; p, q = <list>; show(p, q) end",
      "do local a = <n>; <do> end",
      "if <b> then <do> elseif <b> then <do> else <do> end",
      "for a = 1, 2 do <do> if <b> then break end end",
      "for key in (function() return next, { 1 } end)() do show(key) end",
      "show((pcall(function() for key in (pairs({ 1 })) do show(key) end end)));",
      "repeat local a = 1; <do> until a",
      "show((function(...) return <list> end)(<list>));",
      "(show)(<n>);",
    ],
  },
  top: {
    leaves: ["<do>"],
    forms: [
      "<do>",
      "local K = <n>;",
      "local L = a; a = <n>; show(L);",
      "local unused = <n>;",
      "local unused = { note(<n>) };",
      "local unused = 1, note(<n>);",
      "local unused = two'x' + note(1);",
      "local late; show(late); late = 5; show(late);",
      "local late; local function read() return late end show(read()); late = 'x'; show(read());",
      "local late; local early = late; late = two; show(early == nil);",
      "local p, q = <list>; show(p, q);",
      "local function once(...) <do> return <list> end show(once(<list>));",
    ],
  },
};

export function luaProgram(seed: number): string {
  return new Grammar(RULES, seed).expand(
    `local log, t, unset = {}, {}
local a, b, c, K, L, S = 1, 2, 3, 4, -2, "s"
local function show(...)
  for at = 1, select("#", ...) do
    local value = select(at, ...)
    if type(value) == "number" then value = value ~= value and "nan" or ("%.17g"):format(value) end
    log[#log + 1] = ("%q"):format(tostring(value)):gsub("[\\128-\\255]", string.byte)
  end
  log[#log + 1] = ";"
end
local function note(value) show(value) return value end
local function bump() c = c + 1 return c end
local function two() return 1, 2 end
local function none() end
local function pass(...) return ... end
function t:get(value) return self == t and value end
function t:pair() return 3, 4 end
<top> <top> <top> <top> <top>
show(a, b, c)
return table.concat(log, " ")`,
    5,
  );
}
