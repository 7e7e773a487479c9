-- The twin of on-board.js, for a NodeMCU.
local tell, _, freely = ...
local exports = {}
local order, comparisons, readNow
local isSending = false

-- The module gets a clock of its own, so that the app's readings are not taken for the module's.
local function watchedClock(clock)
  local watched = {}
  function watched.bounds(...)
    local bounds = clock.bounds(...)
    tell({ kind = "clockRead" })
    return bounds
  end
  function watched.publish(...)
    local topic, text = ...
    if isSending and topic ~= clock.prefix .. "/event/" .. clock.id then
      tell({ kind = "payload", text = text })
    end
    return clock.publish(...)
  end
  return setmetatable(watched, { __index = clock, __newindex = clock })
end

-- The same function must stay the same, since a pair that is given twice counts once.
local handlers = setmetatable({}, { __mode = "v" })

local function makeHandler(fn)
  local handler = function(...)
    local _, sent, topic, _, _, stamp = ...
    if sent then tell({ kind = "received", sent = sent, topic = topic, stamp = stamp }) end
    return fn(...)
  end
  handlers[fn] = handler
  return handler
end

local function watchedHandler(fn)
  if type(fn) ~= "function" then return fn end
  return handlers[fn] or makeHandler(fn)
end

local function atOf(options)
  return type(options) == "table" and options.at or nil
end

local function watchOrder(event, publish, observe, subscribe)
  function order.event(...)
    local stamp = event(...)
    tell({ kind = "local", stamp = stamp, label = (...), at = atOf((select(2, ...))) })
    return stamp
  end
  function order.publish(...)
    isSending = true
    local stamp = publish(...)
    isSending = false
    if stamp then tell({ kind = "sent", stamp = stamp, topic = (...), at = atOf((select(3, ...))) }) end
    return stamp
  end
  function order.observe(...)
    local stamp = observe(...)
    if stamp then tell({ kind = "observed", sent = (...), stamp = stamp }) end
    return stamp
  end
  function order.subscribe(filter, fn, ...)
    return subscribe(filter, watchedHandler(fn), ...)
  end
end

exports["driftlock-order"] = function(library)
  local attach = library.attach
  function library.attach(clock, ...)
    if order or type(clock) ~= "table" or not clock.now then return attach(clock, ...) end
    order = attach(freely(watchedClock, clock), ...)
    readNow = clock.now
    comparisons = { compare = order.compare, compareTotal = order.compareTotal, compareTime = order.compareTime }
    watchOrder(order.event, order.publish, order.observe, order.subscribe)
    tell({ kind = "attached", id = clock.id })
    return order
  end
end

function exports.compare(method, a, b)
  return comparisons[method](a, b)
end

function exports.now()
  return readNow()
end

return exports
