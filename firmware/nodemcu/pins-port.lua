-- The `PinsPort` of core/pins/port.ts. The only hardware timing in a default build is `gpio.serout`,
-- which toggles one pin. It plays the edges of whichever pin is next, and the script waits for the rest.
local shared = require("./shared")
local port = {}

-- An edge this near is waited for. That is longer than `play` takes, and than a `tmr` is late.
local NEAR_MS = 8
local DELAY_US_MIN = 50
local WRAP_US = 2147483648
local PIN_MAX = 12

-- The armed edges, soonest first. The `handle` of each says whether the hardware plays it.
local queue = {}
local claimed = {}
local edgeTimer, wakeTimer = tmr.create(), tmr.create()
local readRawMs, serve
-- Until its callback, which frees the delays, a sequence may be replaced only while it has edges left.
local isPlaying = false

local function setTimer(timer, fn, delayMs)
  timer:unregister()
  if fn then timer:alarm(math.max(delayMs, 1), tmr.ALARM_SINGLE, fn) end
end

local function finish()
  isPlaying = false
  serve()
end

-- Starts the hardware on the pin's edges, in place of whatever it was playing.
local function play(pin)
  local first = gpio.read(pin)
  local level, delaysUs, fromUs = first, {}, tmr.now()
  local lastRawMs, isToggling = readRawMs(fromUs), true
  for _, edge in ipairs(queue) do
    local isOwn = edge.job.pin == pin
    if isOwn and edge.level == level then isToggling = false end
    edge.handle = isOwn and isToggling
    if edge.handle then
      delaysUs[#delaysUs + 1] = math.max((edge.dueRawMs - lastRawMs) * 1000, DELAY_US_MIN)
      level, lastRawMs = edge.level, edge.dueRawMs
    end
  end
  -- The last delay ends with no toggle.
  delaysUs[#delaysUs + 1] = DELAY_US_MIN
  isPlaying = true
  delaysUs[1] = math.max(delaysUs[1] - (tmr.now() - fromUs) % WRAP_US, DELAY_US_MIN)
  gpio.serout(pin, first, delaysUs, 1, finish)
end

local function passNearEdges()
  while queue[1] do
    local edge, fromUs = queue[1], tmr.now()
    local waitUs = (edge.dueRawMs - readRawMs(fromUs)) * 1000
    if waitUs > NEAR_MS * 1000 then return end
    table.remove(queue, 1)
    waitUs = waitUs - (tmr.now() - fromUs) % WRAP_US
    if waitUs > 0 then tmr.delay(waitUs + 1) end
    if not edge.handle then gpio.write(edge.job.pin, edge.level) end
  end
end

serve = function()
  passNearEdges()
  local isReplaceable, waiting = not isPlaying, nil
  for _, edge in ipairs(queue) do isReplaceable = isReplaceable or edge.handle end
  local pin = queue[1] and queue[1].job.pin
  -- `serout` cannot reach pin 0.
  local isPlayable = pin and pin > 0 and queue[1].level ~= gpio.read(pin)
  if isPlayable and isReplaceable then play(pin) end
  for _, edge in ipairs(queue) do waiting = waiting or (not edge.handle and edge) end
  setTimer(edgeTimer, waiting and serve, waiting and waiting.dueRawMs - readRawMs() - NEAR_MS / 2)
end

function port.arm(clock, edge, rawMs)
  readRawMs = clock.readRawMs
  edge.dueRawMs, edge.handle = rawMs, false
  local index = #queue
  while index > 0 and queue[index].dueRawMs > rawMs do index = index - 1 end
  table.insert(queue, index + 1, edge)
  serve()
end

function port.disarm(_, edge)
  passNearEdges()
  local count = #queue
  queue = shared.filter(queue, function(each) return each ~= edge end)
  local isStopped = #queue < count
  if isStopped and edge.handle then play(edge.job.pin) end
  setTimer(edgeTimer, serve, 0)
  return isStopped
end

function port.claim(pin, keepsLevel)
  if type(pin) ~= "number" or pin % 1 ~= 0 or pin < 0 or pin > PIN_MAX then
    error("driftlock: bad pin " .. tostring(pin), 0)
  end
  if not claimed[pin] then
    if keepsLevel then gpio.write(pin, gpio.read(pin)) end
    gpio.mode(pin, gpio.OUTPUT)
    claimed[pin] = true
  end
  return pin
end

function port.write(pin, level)
  gpio.write(pin, level)
end

function port.wake(fn, delayMs)
  setTimer(wakeTimer, fn, delayMs)
end

function port.insert(edges, index, edge)
  table.insert(edges, index + 1, edge)
end

function port.warn(text)
  print("driftlock: " .. text)
end

port.filter = shared.filter

return port
