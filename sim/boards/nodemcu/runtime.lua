-- How the emulator enters a board's Lua: an event goes in, and a JSON list of actions comes out.
host = { events = {}, globals = {}, spentUs = 0 }

local INSTRUCTIONS_MAX = 2e7
local actions

local function toJson(value)
  if type(value) == "string" then
    return '"' .. value:gsub('[%c"\\]', function(c) return ("\\u%04x"):format(c:byte()) end) .. '"'
  end
  if type(value) == "number" then return value - value == 0 and ("%.17g"):format(value) or "null" end
  return value == nil and "null" or tostring(value)
end

function host.emit(...)
  local values = { ... }
  for index = 1, select("#", ...) do values[index] = toJson(values[index]) end
  actions[#actions + 1] = "[" .. table.concat(values, ",") .. "]"
end

local function bite()
  -- From now on it throws at every step, so that no `pcall` can keep a loop going.
  debug.sethook(function()
    if debug.getinfo(2, "f").func ~= host.enter then error("the watchdog restarted a script that never returns", 2) end
  end, "", 1)
end

function host.enter(uptimeUs, wifiStatus, event, ...)
  actions, host.uptimeUs, host.wifiStatus, host.spentUs, host.clockReads = {}, uptimeUs, wifiStatus, 0, 0
  debug.sethook(bite, "", INSTRUCTIONS_MAX)
  local isFine, cause = pcall(host.events[event], ...)
  debug.sethook()
  if host.spentUs > 0 then host.emit("spent", host.spentUs) end
  if not isFine then host.emit("panic", tostring(cause)) end
  local text = "[" .. table.concat(actions, ",") .. "]"
  actions = nil
  return text
end

-- Anything that a real module has and this one lacks fails by name.
function host.module(name, members)
  return setmetatable(members, {
    __index = function(_, key) error("not emulated: " .. name .. "." .. tostring(key), 2) end,
  })
end

-- What `node.stripdebug(3)` leaves of a function: its bytecode, without lines or names.
function host.strip(fn)
  local dump, at, kept = string.dump(fn), 1, {}
  local function skip(bytes) at = at + bytes end
  local function keep(bytes)
    kept[#kept + 1] = dump:sub(at, at + bytes - 1)
    skip(bytes)
  end
  local function count(pass)
    local a, b, c = dump:byte(at, at + 2)
    pass(4)
    return a + 256 * b + 65536 * c
  end
  local function prototype()
    keep(count(keep))
    keep(12)
    keep(4 * count(keep))
    for _ = 1, count(keep) do
      local kind = dump:byte(at)
      keep(1)
      keep(kind == 1 and 1 or kind == 3 and 8 or kind == 4 and count(keep) or 0)
    end
    for _ = 1, count(keep) do prototype() end
    skip(4 * count(skip))
    for _ = 1, count(skip) do skip(count(skip) + 8) end
    for _ = 1, count(skip) do skip(count(skip)) end
    kept[#kept + 1] = ("\0"):rep(12)
  end
  keep(12)
  prototype()
  return assert(loadstring(table.concat(kept)))
end

-- The simulator's view of the clock.
function host.watchClock(library)
  local connect = library.connect
  library.connect = function(overrides)
    local clock = connect(overrides)
    if host.clock then return clock end
    host.clock = clock
    local rating = overrides and overrides.rating or {}
    host.emit("clock", rating.tolerancePpm, rating.stabilityPpm, overrides and overrides.intervalMs)
    if not host.isObserved then return clock end
    for _, event in ipairs({ "step", "sync" }) do
      clock.on(event, function(value) host.emit("clockEvent", event, value) end)
    end
    local close = clock.close
    clock.close = function(...)
      host.emit("clockClosed")
      close(...)
    end
    return clock
  end
end

function host.events.readClock()
  local bounds = host.clock.bounds() or {}
  host.emit(host.clock.status(), host.clock.now(), bounds.earliest, bounds.latest, bounds.era)
end

function host.events.measureHeap()
  -- Each cycle halves Lua's own spare buffers.
  for _ = 1, 12 do collectgarbage() end
  host.emit(collectgarbage("count") * 1024)
end
