/**
 * What NodeMCU's own Lua held for these apps after a minute, and at its peak.
 * docs/internals/calibration.md has the method. The modules beside this file are the build that was
 * measured, so later ones change nothing.
 */
import { everySecond } from "../scenario.js";

const CLOCK = 'local clock = require("driftlock").connect() ';

type Bytes = [rest: number, peak: number];

/** The first has no app to speak of, so that the others' shares can be taken against it. */
export const MEASURED: { name: string; code: string; files: Bytes; lfs: Bytes }[] = [
  {
    name: "the clock",
    code: CLOCK,
    files: [18568, 42312],
    lfs: [6496, 10120],
  },
  {
    name: "an alarm and a subscription",
    code: `${CLOCK} clock.every(1000, function(atMs) gpio.write(4, atMs / 1000 % 2) end) clock.subscribe("a", print)`,
    files: [23208, 42312],
    lfs: [8424, 13432],
  },
  {
    name: "order",
    code: `${CLOCK} local order = require("driftlock-order").attach(clock) ${everySecond('order.publish("a", { n = 1 })')}`,
    files: [42336, 81696],
    lfs: [11864, 16016],
  },
  {
    name: "a group",
    code: `${CLOCK} local order = require("driftlock-order").attach(clock) group = require("driftlock-group").join(order, "g") group.lock("a", print)`,
    files: [70680, 116600],
    lfs: [17232, 21304],
  },
  {
    name: "numbers",
    code: `${CLOCK} list = {} ${everySecond("for _ = 1, 8 do list[#list + 1] = tmr.now() end")}`,
    files: [25360, 42312],
    lfs: [13304, 18288],
  },
  {
    name: "records",
    code: `${CLOCK} list = {} ${everySecond("list[#list + 1] = { at = tmr.now(), pin = 4, level = 1 }")}`,
    files: [30448, 42312],
    lfs: [18312, 20824],
  },
  {
    name: "a map of names",
    code: `${CLOCK} local counts = {} ${everySecond('for n = 1, 2 do counts["sensor/" .. n .. "/" .. tmr.now()] = n end')}`,
    files: [29056, 42312],
    lfs: [17528, 21048],
  },
  {
    name: "a growing text",
    code: `${CLOCK} local log = "" ${everySecond('log = log .. ("%060d"):format(tmr.now())')}`,
    files: [22840, 42312],
    lfs: [10808, 20184],
  },
  {
    name: "closures",
    code: `${CLOCK} list = {} ${everySecond("local a, b = tmr.now(), 0 list[#list + 1] = function() b = b + 1 return a + b end")}`,
    files: [26296, 42312],
    lfs: [14288, 15680],
  },
  {
    name: "timers",
    code: `${CLOCK} ${everySecond("local at = tmr.now() tmr.create():alarm(600000, tmr.ALARM_SINGLE, function() print(at) end)")}`,
    files: [30104, 42312],
    lfs: [17840, 19776],
  },
  {
    name: "a linked list",
    code: `${CLOCK} local head ${everySecond("for n = 1, 2 do head = { n, head } end")}`,
    files: [27712, 42312],
    lfs: [15336, 18704],
  },
  {
    name: "objects",
    code: `${CLOCK} local Lamp = {} Lamp.__index = Lamp function Lamp:toggle() self.on = not self.on end lamps = {} ${everySecond("lamps[#lamps + 1] = setmetatable({ on = false }, Lamp)")}`,
    files: [25072, 42312],
    lfs: [13088, 16968],
  },
  {
    name: "coroutines",
    code: `${CLOCK} list = {} for n = 1, 8 do list[n] = coroutine.wrap(function() while true do coroutine.yield(n) end end) end ${everySecond("for _, step in ipairs(list) do step() end")}`,
    files: [27296, 42312],
    lfs: [15288, 16760],
  },
  {
    name: "a large program",
    code: `${CLOCK}\n${Array.from({ length: 40 }, (_, n) => `function step${n}(level)\n  local limit = level * ${n}.5\n  if limit > 100 then print("step ${n} is over") end\n  return limit\nend`).join("\n")}`,
    files: [33008, 47728],
    lfs: [20680, 32104],
  },
  {
    name: "a passing table",
    code: `${CLOCK} ${everySecond("local rows = {} for n = 1, 200 do rows[n] = { n, n } end")}`,
    files: [19288, 42312],
    lfs: [6920, 26352],
  },
  {
    name: "a passing text",
    code: `${CLOCK} ${everySecond('local rows = {} for n = 1, 100 do rows[n] = ("%050d"):format(n) end local text = table.concat(rows)')}`,
    files: [19640, 46552],
    lfs: [7552, 35112],
  },
  {
    name: "recursion",
    code: `${CLOCK} local function depth(n) if n == 0 then return 0 end return 1 + depth(n - 1) end ${everySecond("depth(100)")}`,
    files: [19144, 42312],
    lfs: [6880, 15920],
  },
];
