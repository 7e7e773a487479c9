local rawMs = require("./raw-clock").rawMs
local exports = {}

-- Well under a wrap of `tmr.now()`, which is read at each wake.
local DELAY_MS_MAX = 600000
-- A slot is smaller than a named field.
local HANDLE = 1
-- Code that stays in the heap keeps each name that it looks up, so these are looked up once.
local traceback, ALARM_SINGLE = debug.traceback, tmr.ALARM_SINGLE

function exports.warn(text)
  print("driftlock: " .. text)
end

-- A timer takes whole milliseconds, from 1 to the limit, so it is set again until the time has come.
function exports.setTimer(timer, fn, delayRawMs)
  if timer[HANDLE] then timer[HANDLE]:unregister() end
  timer[HANDLE] = fn and tmr.create()
  if not fn then return end
  local dueRawMs = rawMs() + delayRawMs
  timer[HANDLE]:alarm(math.max(-math.floor(-math.min(delayRawMs, DELAY_MS_MAX)), 1), ALARM_SINGLE, function()
    local leftMs = dueRawMs - rawMs()
    if leftMs > 0 then return exports.setTimer(timer, fn, leftMs) end
    fn()
  end)
end

-- An error that reaches the firmware restarts the board.
function exports.callApp(fn, ...)
  local values, count = { ... }, select("#", ...)
  local isFine, trace = xpcall(function() return fn(unpack(values, 1, count)) end, traceback)
  -- Required this late because that file needs this one.
  if not isFine then return require("./errors").takeError(trace) end
end

return exports
