-- The twin of on-board.js, for a NodeMCU, which has no mutex.
local tell, weakly, freely = ...
local exports = {}
local isClockWatched = false
local lastSerial = 0
-- For each grant's serial, a function that gives the module's own `held`.
local grants = {}

local function say(kind, about, event)
  event = event or {}
  for key, value in pairs(about) do event[key] = value end
  event.kind = kind
  tell(event)
end

local function within(about, name)
  lastSerial = lastSerial + 1
  return { module = about.module, group = about.group, name = name, serial = lastSerial }
end

local function told(cause)
  if cause == nil or type(cause) == "string" then return cause end
  return true
end

local DEPTH_MAX = 16
local isOdd, isTooDeep

local function quote(text)
  return '"' .. text:gsub('[%c"\\\128-\255]', function(byte) return ("\\u%04x"):format(byte:byte()) end) .. '"'
end

local function write(value, depth)
  local kind = type(value)
  if kind == "string" then return quote(value) end
  if kind == "boolean" then return tostring(value) end
  if kind == "number" and value - value == 0 then return ("%.17g"):format(value) end
  -- It may hold itself, and many times over.
  isTooDeep = isTooDeep or kind == "table" and depth >= DEPTH_MAX
  if kind ~= "table" or isTooDeep then
    isOdd = isOdd or value ~= nil
    return "null"
  end
  if getmetatable(value) and tostring(value) == "null" then return "null" end
  local parts, length = {}, #value
  for at = 1, length do parts[at] = write(value[at], depth + 1) end
  for key, item in next, value do
    if length == 0 then parts[#parts + 1] = quote(tostring(key)) .. ":" .. write(item, depth + 1) end
    local isItem = type(key) == "number" and key >= 1 and key <= length
    isOdd = isOdd or not (isItem or length == 0 and type(key) == "string")
  end
  return (length > 0 and "[" or "{") .. table.concat(parts, ",") .. (length > 0 and "]" or "}")
end

-- As spelling.ts reads it.
local function listText(value)
  isOdd, isTooDeep = false, false
  local text = write(value, 0)
  return "[" .. text .. (isOdd and ",1]" or "]")
end

local function textOf(value)
  return freely(listText, value)
end

local function telling(kind, about, fn)
  return function(...)
    say(kind, about)
    if fn then return fn(...) end
  end
end

local function tellingError(kind, about, fn)
  if type(fn) ~= "function" then return fn end
  return function(...)
    say(kind, about, { error = told((...)) })
    return fn(...)
  end
end

local function watchedOnGrant(about, fn, holdMsMax)
  if type(fn) ~= "function" then return fn end
  return function(grant, ...)
    local held, release = grant.held, grant.release
    grants[about.serial] = function() return held end
    function grant.held(...)
      local isHeld = held(...)
      say("asked", about, { isHeld = isHeld })
      return isHeld
    end
    function grant.release(...)
      say("releasing", about)
      local result = release(...)
      say("released", about)
      return result
    end
    freely(function() grant.on("lost", telling("lost", about)) end)
    say("granted", about, { token = grant.token, holdMsMax = holdMsMax })
    fn(grant, ...)
    say("returned", about)
  end
end

local function watchedLock(member, lock)
  return function(name, fn, options, ...)
    local about = within(member, name)
    local given = type(options) == "table" and options or {}
    if given.onFail then
      options = setmetatable({}, { __index = given })
      for key, value in pairs(given) do options[key] = value end
      options.onFail = tellingError("failed", about, given.onFail)
    end
    local cancel = lock(name, watchedOnGrant(about, fn, given.holdMsMax), options, ...)
    say("requested", about, { timeoutMs = given.timeoutMs, hasCallback = not not given.onFail })
    return telling("cancelled", about, cancel)
  end
end

local function watchedReducer(about, reducer)
  if type(reducer) ~= "function" then return reducer end
  local function apply(state, command, ...)
    local result = reducer(state, command, ...)
    if result ~= nil then state = result end
    say("applied", about, { state = textOf(state) })
    return result
  end
  return function(state, command, ...)
    say("applying", about, { state = textOf(state), command = textOf(command) })
    local isFine, result = pcall(apply, state, command, ...)
    if isFine then return result end
    say("threw", about, { error = told(result) })
    error(result, 0)
  end
end

local function watchedSubmit(replica, submit)
  return function(command, fn, ...)
    local about = within(replica, replica.name)
    local isTaken = submit(command, tellingError("answered", about, fn), ...)
    say("submitted", about, { command = textOf(command), isTaken = isTaken, hasCallback = not not fn })
    return isTaken
  end
end

-- A listener of the probe's own would keep the module from printing.
local function watchedOn(about, on)
  local isListening = false
  return function(event, ...)
    if event == "error" and not isListening then
      isListening = true
      freely(function() on("error", function(cause) say("erred", about, { error = tostring(cause) }) end) end)
    end
    return on(event, ...)
  end
end

local function watchedReplicate(member, replicate)
  return function(name, initial, reducer, ...)
    local about = within(member, name)
    local replica = replicate(name, initial, watchedReducer(about, reducer), ...)
    freely(function() replica.on("change", function(state) say("changed", about, { state = textOf(state) }) end) end)
    replica.submit = watchedSubmit(about, replica.submit)
    replica.on = watchedOn(about, replica.on)
    say("replicated", about, { state = textOf(initial), version = ((...) or {}).version })
    return replica
  end
end

-- Most of a member's messages carry no operation.
local function watchClock(clock)
  local publish = clock.publish
  isClockWatched = true
  clock.close = telling("closing", {}, clock.close)
  function clock.publish(...)
    local topic, text = ...
    local isSent = publish(...)
    if topic == clock.prefix .. "/member/" .. clock.id and text:sub(-2) == "]]" then
      tell({ kind = "operation", text = text, isSent = not not isSent })
    end
    return isSent
  end
end

local clock

exports["driftlock-order"] = function(library)
  local attach = library.attach
  function library.attach(...)
    clock = clock or ...
    return attach(...)
  end
end

exports["driftlock-group"] = function(library)
  local join = library.join
  function library.join(...)
    local _, name, options = ...
    local api, member = join(...), { module = "group", group = name }
    options = options or {}
    if not isClockWatched then watchClock(clock) end
    api.lock = watchedLock(member, api.lock)
    api.replicate = watchedReplicate(member, api.replicate)
    say("joined", member, { id = clock.id, leaseMs = options.leaseMs, guardMs = options.guardMs })
    return api
  end
end

function exports.held(serial)
  local held = grants[serial]()
  return held ~= nil and held()
end

function exports.loosen(serial)
  grants[serial] = weakly(grants[serial]())
end

function exports.forget(serial)
  grants[serial] = nil
end

return exports
