-- The `CausalPort` of core/order/port.ts.
local json = require("driftlock-json")
local shared = require("./shared")
local port = {}

-- What the next message takes to read and stamp.
local SPARE_BYTES = 7000

port.toJson = json.toJson
port.filter = shared.filter
port.remove = shared.remove
port.lifeOf = shared.lifeOf

-- The time module has these already.
function port.borrowFrom(clock)
  local _
  port.setTimer, port.callApp, _, port.matches = clock.shared()
end

function port.isShortOfMemory()
  -- Garbage counts as used, and is slow to collect.
  if node.heap() < SPARE_BYTES then collectgarbage() end
  return node.heap() < SPARE_BYTES
end

local soon = {}

-- All at once, so that the end of `close` cannot come between them.
local function runSoon()
  while soon[1] do port.callApp(table.remove(soon, 1)) end
end

-- Causal delivery needs calls with no delay to keep their order, which timers do not promise.
function port.later(fn, delayMs)
  if delayMs > 0 then return port.setTimer({}, function() port.callApp(fn) end, delayMs) end
  soon[#soon + 1] = fn
  port.setTimer({}, runSoon, 0)
end

function port.sort(list, compare)
  table.sort(list, function(a, b) return compare(a, b) < 0 end)
  return list
end

return port
