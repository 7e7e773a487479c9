-- How the emulator enters a board's Lua: an event goes in, and `emit` calls an action in lua-boot.ts.
-- `registry` has what the firmware holds for the board, by a name that fits "the most is in ...".
host = { events = {}, globals = {}, registry = {}, emit = os.remove }

function host.enter(event, ...)
  local values, count = { ... }, select("#", ...)
  local isFine, trace = xpcall(function() host.events[event](unpack(values, 1, count)) end, debug.traceback)
  -- The watchdog and a full heap stop the hook too.
  if not (isFine or pcall(host.registry["node.setonerror"], trace)) then host.emit("panic", tostring(trace)) end
end

-- Anything that a real module has and this one lacks fails by name.
function host.module(name, members)
  return setmetatable(members, {
    __index = function(_, key) error("not emulated: " .. name .. "." .. tostring(key), 2) end,
  })
end

-- Stock bytecode without lines or names. NodeMCU's differs in that it aligns code and packs lines.
local function strip(dump, isNodemcus)
  local at, kept = 1, {}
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
  local function align(count)
    if isNodemcus then skip((1 - at) % 4) end
    return count
  end
  local function prototype()
    keep(count(keep))
    keep(12)
    keep(4 * align(count(keep)))
    for _ = 1, count(keep) do
      local kind = dump:byte(at)
      keep(1)
      keep(kind == 1 and 1 or kind == 3 and 8 or kind == 4 and count(keep) or 0)
    end
    for _ = 1, count(keep) do prototype() end
    skip((isNodemcus and 1 or 4) * align(count(skip)))
    for _ = 1, count(skip) do skip(count(skip) + 8) end
    for _ = 1, count(skip) do skip(count(skip)) end
    kept[#kept + 1] = ("\0"):rep(12)
  end
  keep(12)
  prototype()
  return table.concat(kept)
end

-- What `node.stripdebug(3)` leaves of a function.
function host.strip(fn)
  return assert(loadstring(strip(string.dump(fn))))
end

-- A part is loaded again and again.
local stockBytecode = {}

function host.loadBytecode(text, name)
  if not stockBytecode[text] then
    local isWhole, stock = pcall(strip, text, true)
    if not isWhole then return nil, name:sub(2) .. ": unexpected end in precompiled chunk" end
    stockBytecode[text] = stock
  end
  return loadstring(stockBytecode[text], name)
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
    host.emit("free", "listenToClock")
    local close = clock.close
    clock.close = function(...)
      host.emit("clockClosed")
      close(...)
    end
    return clock
  end
end

function host.listenToClock()
  for _, event in ipairs({ "step", "sync" }) do
    host.clock.on(event, function(value) host.emit("clockEvent", event, value) end)
  end
end

function host.readClock()
  local bounds = host.clock.bounds() or {}
  return host.clock.status(), host.clock.now(), bounds.earliest, bounds.latest, bounds.era
end
