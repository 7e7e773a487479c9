-- The twin of on-board.js, for a NodeMCU.
local tell, weakly, freely = ...
local exports = {}
local clock, outbox
-- The outbox gets a clock of its own, so that its publishes are not taken for the app's.
local outboxClock
local lastSerial = 0
local handlers = {}

-- A number must arrive in the fewest digits that give it back, which `tostring` may not reach.
local function digitsOf(number)
  for digits = 15, 16 do
    local text = ("%." .. digits .. "g"):format(number)
    if tonumber(text) == number then return text end
  end
  return ("%.17g"):format(number)
end

local function bytesOf(data)
  if type(data) == "number" then return digitsOf(data) end
  if type(data) ~= "table" then return tostring(data) end
  local bytes = {}
  for index, byte in ipairs(data) do bytes[index] = string.char(math.floor(tonumber(byte) or 0) % 256) end
  return table.concat(bytes)
end

local function offer(to, topic, data, hasCallback)
  lastSerial = lastSerial + 1
  tell({
    kind = "offered", serial = lastSerial, to = to, hasCallback = hasCallback,
    topic = tostring(topic), payload = freely(bytesOf, data),
  })
  return lastSerial
end

local function returned(serial, result, ...)
  tell({ kind = "returned", serial = serial, isTaken = not not result })
  return result, ...
end

local function watchedCallback(serial, fn)
  if type(fn) ~= "function" then return fn end
  return function(...)
    local problem = ...
    tell({ kind = "answered", serial = serial, error = problem and tostring(problem) or nil })
    return fn(...)
  end
end

local function watchedOnClosed(fn)
  if type(fn) ~= "function" then return fn end
  return function(...)
    tell({ kind = "closed" })
    return fn(...)
  end
end

local function watchClock()
  local publish, close = clock.publish, clock.close
  outboxClock = setmetatable({ publish = publish }, { __index = clock, __newindex = clock })
  function clock.publish(...)
    local topic, data, options, fn = ...
    if type(options) == "function" then
      local serial = offer("publish", topic, data, true)
      return returned(serial, publish(topic, data, watchedCallback(serial, options), select(4, ...)))
    end
    local hasCallback = type(fn) == "function"
    if not hasCallback and not (type(options) == "table" and options.qos == 1) then return publish(...) end
    local serial = offer("publish", topic, data, hasCallback)
    return returned(serial, publish(topic, data, options, watchedCallback(serial, fn), select(5, ...)))
  end
  function clock.close(options, fn, ...)
    tell({ kind = "closing" })
    return close(options, watchedOnClosed(fn), ...)
  end
end

local function watchedHandler(fn)
  return function(...)
    local text, topic = ...
    tell({ kind = "handled", topic = topic, payload = text })
    return fn(...)
  end
end

local function watchedCancel(filter, cancel)
  return function(...)
    tell({ kind = "cancelled", filter = filter })
    return cancel(...)
  end
end

-- One wrapper for each function, so that a pair given twice still counts once. The module may let a
-- handler go with no cancel, and then so must this.
local function handlerOf(fn)
  for _, known in ipairs(handlers) do
    if known.fn() == fn then return known.wrapper() end
  end
  local wrapper = watchedHandler(fn)
  handlers[#handlers + 1] = { fn = weakly(fn), wrapper = weakly(wrapper) }
  return wrapper
end

function exports.watchHandlers()
  local subscribe = clock.subscribe
  function clock.subscribe(...)
    local filter, fn, mark = ...
    -- A third argument marks a module's subscription.
    if type(fn) ~= "function" or mark then return subscribe(...) end
    local cancel = subscribe(filter, freely(handlerOf, fn))
    tell({ kind = "subscribed", filter = filter })
    return cancel and watchedCancel(filter, cancel)
  end
end

function exports.driftlock(library)
  local connect = library.connect
  function library.connect(...)
    if clock then return clock end
    clock = connect(...)
    -- What only the start needs must be as free to go as without the probe.
    connect = nil
    freely(watchClock)
    tell({ kind = "connected" })
    return clock
  end
end

local function watchOutbox()
  local send = outbox.send
  function outbox.send(...)
    local topic, data = ...
    return returned(offer("outbox", topic, data, false), send(...))
  end
end

exports["driftlock-outbox"] = function(library)
  local open = library.open
  function library.open(given, ...)
    local opened = open(given == clock and outboxClock or given, ...)
    if opened == outbox then return opened end
    outbox = opened
    freely(watchOutbox)
    tell({ kind = "outboxOpened" })
    return outbox
  end
end

return exports
