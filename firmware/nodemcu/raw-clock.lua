-- `tmr.now()` wraps every 35.8 minutes. This makes a monotonic count of it.
local exports = {}

local WRAP_US = 2147483648
-- Added to a count, it sets that apart from any `tmr.now()`.
local LASTING_US = 2 * WRAP_US

local totalUs = tmr.now()
local lastS = tmr.time()

-- `stampUs` is a `tmr.now()` or `gpio.trig` time from within the last wrap, or what `stamp` made of one.
function exports.rawMs(stampUs)
  if stampUs and stampUs >= WRAP_US then return (stampUs - LASTING_US) / 1000 end
  local nowUs, nowS = tmr.now(), tmr.time()
  local stepUs = (nowUs - totalUs) % WRAP_US
  -- `tmr.time()` runs on an RC oscillator, so it is trusted only to count whole wraps. Over hours its
  -- error would add up to one, so the connection always has a timer pending, which reads this clock.
  local missedWraps = math.floor(((nowS - lastS) * 1e6 - stepUs) / WRAP_US + 0.5)
  totalUs = totalUs + stepUs + math.max(missedWraps, 0) * WRAP_US
  lastS = nowS
  return (totalUs - (nowUs - (stampUs or nowUs)) % WRAP_US) / 1000
end

-- Nothing in a `tmr.now()` time tells one wrap from the next. This does, for the rest of the boot.
function exports.stamp(stampUs)
  return exports.rawMs(stampUs) * 1000 + LASTING_US
end

return exports
