-- The part `driftlock-edges`, which init.lua loads for an app that has order and `gpio.trig`. While a
-- trigger's handler runs, order can read the time of its edge.
local firmwareGpio = gpio

local function withEdge(fn)
  return function(level, whenUs, ...)
    _G.driftlock_edge = whenUs
    -- An error here restarts the board, so it leaves no stale edge.
    fn(level, whenUs, ...)
    _G.driftlock_edge = nil
  end
end

-- The firmware's own table is in ROM.
_G.gpio = setmetatable({
  trig = function(pin, edge, fn)
    if type(fn) == "function" then return firmwareGpio.trig(pin, edge, withEdge(fn)) end
    return firmwareGpio.trig(pin, edge, fn)
  end,
}, { __index = firmwareGpio })

return {}
