-- NodeMCU's Lua API, as in its release 3.0.0 for the ESP8266. docs/internals/nodemcu-emulation.md lists the quirks.
local G, events, emit, module = host.globals, host.events, host.emit, host.module
local floor = math.floor
local WRAP_US, DELAY_MS_MAX, PACKET_BYTES_MAX, NAME_LENGTH_MAX = 2 ^ 31, 6870947, 1460, 31
-- A list this short sorts in too little time to count.
local SORTED_FREE_MAX = 8
local BYTECODE_MARK = 27
local ABSENT = "adc bit dht i2c net ow spi uart"

local files, capacityBytes, bootReason, seed = {}, 0, 0, 1
local stripLevel, lfs = 2, {}
-- As on a board, the globals that are built in lie behind the table, and take no heap.
local ROM = {}

local function held(name)
  host.registry[name] = {}
  return host.registry[name]
end

local function check(isFine, cause)
  if not isFine then error(cause, 3) end
end

-- Lua itself

for name in ("assert error getmetatable ipairs next pairs pcall rawequal rawget rawset select "
  .. "setmetatable tonumber tostring type unpack xpcall string table coroutine"):gmatch("%S+") do
  ROM[name] = _G[name]
end
ROM._G, ROM._VERSION, ROM.debug = G, _VERSION, { traceback = debug.traceback }
setmetatable(G, { __index = ROM })
setmetatable(ROM, {
  __index = function(_, name)
    if (" " .. ABSENT .. " "):find(" " .. tostring(name) .. " ", 1, true) then error("not emulated: " .. name, 2) end
  end,
})

local function random(low, high)
  seed = seed * 16807 % 2147483647
  local fraction = (seed - 1) / 2147483646
  if not low then return fraction end
  if not high then low, high = 1, low end
  check(low <= high and high < WRAP_US, "interval is empty")
  return floor(low + fraction * (high - low + 1))
end

function ROM.collectgarbage(option, ...)
  if option == "count" then return emit("usedBytes") / 1024 end
  return collectgarbage(option, ...)
end

ROM.math = { random = random, randomseed = function() end }
for name in ("abs ceil huge max min pi pow sqrt"):gmatch("%S+") do ROM.math[name] = math[name] end
function ROM.math.floor(value)
  return math.max(math.min(floor(value), WRAP_US - 1), -WRAP_US)
end

local sort = table.sort
function table.sort(list, ...)
  check(type(list) == "table", "bad argument #1 to 'sort' (table expected)")
  if #list > SORTED_FREE_MAX then emit("sorting", #list) end
  local isFine, cause = pcall(sort, list, ...)
  -- The sort's own errors are for the caller's line.
  if not isFine then error(cause, tostring(cause):find(":%d+:") and 0 or 2) end
end

function ROM.print(...)
  local values = { ... }
  for index = 1, select("#", ...) do values[index] = tostring(values[index]) end
  emit("print", table.concat(values, "\t"))
end

local function loadBytecode(text, name)
  local fn, cause = host.loadBytecode(text, name or "=binary string")
  if fn then emit("loaded", setfenv(fn, G), #text) end
  return fn, cause
end

function ROM.loadstring(text, name)
  if text:byte() == BYTECODE_MARK then return loadBytecode(text, name) end
  local fn, cause = loadstring(text, name)
  if not fn then return nil, cause end
  local kept = setfenv(stripLevel == 3 and host.strip(fn) or fn, G)
  emit("compiled", fn, kept, #text, stripLevel == 1)
  return kept
end

function ROM.loadfile(name)
  if not files[name] then return nil, "cannot open " .. name end
  -- No tail call, which would leave the file's text in the caller's registers.
  local fn, cause = ROM.loadstring(files[name], "@" .. name)
  return fn, cause
end

function ROM.dofile(name)
  local fn, cause = ROM.loadfile(name)
  return (fn or error(cause, 0))()
end

ROM.package = { loaded = held("loaded modules"), preload = held("package.preload") }
function ROM.require(name)
  if ROM.package.loaded[name] then return ROM.package.loaded[name] end
  local path = name .. (files[name .. ".lc"] and ".lc" or ".lua")
  check(ROM.package.preload[name] or files[path], "module '" .. name .. "' not found")
  local library = ROM.package.preload[name] and ROM.package.preload[name](name) or ROM.dofile(path) or true
  ROM.package.loaded[name] = library
  if name == "driftlock" then host.watchClock(library) end
  emit("moduleLoaded", name)
  return library
end

-- tmr

local armed, lastTimerId, Timer = held("timers"), 0, {}
local timerMeta = { __index = module("tmr.timer", Timer) }
local SINGLE, AUTO, SEMI = 0, 1, 2
-- Its RC oscillator is a few percent off.
local RTC_RATE = 1.03

-- A timer is { id, intervalMs, mode, fn }, which is about as large as the firmware's.
function Timer:register(intervalMs, mode, fn)
  check(intervalMs >= 1 and intervalMs <= DELAY_MS_MAX, "Range: 1-0x68D7A3")
  check(mode == SINGLE or mode == AUTO or mode == SEMI, "Invalid mode")
  check(type(fn) == "function", "Must be function")
  self:stop()
  self[2], self[3], self[4] = floor(intervalMs), mode, fn
end

function Timer:start(restarts)
  if not self[4] or (armed[self[1]] and not restarts) then return false end
  armed[self[1]] = self
  -- driftlock asks for the shortest wait when it wants none.
  emit("setTimer", self[1], self[2], self[2] == 1 and debug.getinfo(self[4], "S").source:find("^@driftlock") ~= nil)
  return true
end

function Timer:alarm(...)
  self:register(...)
  return self:start()
end

function Timer:stop()
  if not armed[self[1]] then return false end
  armed[self[1]] = nil
  emit("setTimer", self[1])
  return true
end

function Timer:unregister()
  self:stop()
  self[4] = false
end

function events.timer(id)
  local timer = armed[id]
  if not timer then return end
  local fn = timer[4]
  armed[id] = nil
  if timer[3] == AUTO then timer:start() elseif timer[3] == SINGLE then timer[4] = false end
  fn(timer)
end

ROM.tmr = module("tmr", {
  ALARM_SINGLE = SINGLE, ALARM_AUTO = AUTO, ALARM_SEMI = SEMI,
  create = function()
    lastTimerId = lastTimerId + 1
    return setmetatable({ lastTimerId, 0, SINGLE, false }, timerMeta)
  end,
  now = function() return emit("uptimeUs") % WRAP_US end,
  time = function() return floor(emit("uptimeUs") * RTC_RATE / 1e6) end,
  delay = function(durationUs)
    check(durationUs > 0, "wrong arg range")
    emit("delay", floor(durationUs))
  end,
  wdclr = function() emit("delay", 0) end,
})

-- file

local function usedBytes()
  local bytes = 0
  for _, text in pairs(files) do bytes = bytes + #text end
  return bytes
end

local function store(name, text)
  check(#name > 0 and #name <= NAME_LENGTH_MAX, "filename invalid")
  files[name] = text
  emit("store", name, text)
end

local function append(name, text)
  local room = math.max(capacityBytes - usedBytes(), 0)
  store(name, files[name] .. text:sub(1, room))
  return #text <= room or nil
end

local function open(name, mode)
  mode = mode or "r"
  if mode:find("w") or (mode:find("a") and not files[name]) then store(name, "") end
  local at = 1
  return files[name] and module("file.obj", {
    write = function(_, text) return append(name, text) end,
    read = function(_, bytes)
      local text = files[name]:sub(at, at + (bytes or 1024) - 1)
      at = at + #text
      return text ~= "" and text or nil
    end,
    seek = function(_, whence, offset)
      local to = ({ set = 0, cur = at - 1, ["end"] = #files[name] })[whence or "cur"] + (offset or 0)
      if to < 0 or to > #files[name] then return nil end
      at = to + 1
      return to
    end,
    close = function() end,
  })
end

ROM.file = module("file", {
  open = open,
  list = function(pattern)
    local sizes = {}
    for name, text in pairs(files) do
      if name:find(pattern or "") then sizes[name] = #text end
    end
    return sizes
  end,
  stat = function(name) return files[name] and { name = name, size = #files[name] } end,
  exists = function(name) return files[name] ~= nil end,
  getcontents = function(name)
    emit("copied", #(files[name] or ""))
    return files[name] ~= "" and files[name] or nil
  end,
  putcontents = function(name, text)
    files[name] = ""
    return append(name, text)
  end,
  remove = function(name)
    if files[name] then store(name, nil) end
  end,
  rename = function(old, new)
    -- SPIFFS does not replace a file.
    if not files[old] or files[new] then return false end
    store(new, files[old])
    store(old, nil)
    return true
  end,
  fsinfo = function() return capacityBytes - usedBytes(), usedBytes(), capacityBytes end,
})

-- crypto, which the default build lacks

local function digest(algorithm, text, key)
  check(algorithm:upper() == "SHA1", "not emulated: crypto with " .. algorithm)
  local digits, bytes = emit("sha1", text, key), {}
  for at = 1, #digits, 2 do bytes[#bytes + 1] = tonumber(digits:sub(at, at + 1), 16) end
  return string.char(unpack(bytes))
end

function events.addCrypto()
  ROM.crypto = module("crypto", {
    hmac = digest,
    hash = function(algorithm, text) return digest(algorithm, text) end,
    fhash = function(algorithm, name)
      check(files[name], "file does not exist")
      return digest(algorithm, files[name])
    end,
  })
end

-- node, wifi and gpio

-- 2^31 ticks of the sleep oscillator, whose period is 5 microseconds or more.
local SLEEP_US_MAX = 3 * 3600e6

-- It returns only to refuse. Otherwise the board spins until its watchdog restarts it.
local function reloadLfs(name)
  local refusal = emit("reloadLfs", files[name])
  if refusal then return refusal end
  emit = function() end
  host.emit = emit
  error("restarting")
end

local function listLfs()
  local names = {}
  for name in pairs(lfs) do names[#names + 1] = name end
  sort(names)
  return names[1] and names
end

ROM.node = module("node", {
  setonerror = function(fn) host.registry["node.setonerror"] = fn end,
  flashreload = reloadLfs,
  getpartitiontable = function() return module("node.getpartitiontable()", { lfs_size = emit("lfsBytes") }) end,
  random = random,
  heap = function() return emit("freeBytes") end,
  bootreason = function() return 1, bootReason end,
  restart = function() emit("restart") end,
  dsleepMax = function() return SLEEP_US_MAX end,
  dsleep = function(durationUs)
    check((durationUs or 0) >= 0 and (durationUs or 0) <= SLEEP_US_MAX,
      "NODEMCU_LUA sleeps for 0 to node.dsleepMax() microseconds, which is 3 hours. Wake sooner, and sleep again")
    emit("sleep", durationUs)
  end,
  stripdebug = function(level)
    if not level then return stripLevel end
    stripLevel = level
  end,
  -- Garbage is never counted, whatever the mode.
  egc = module("node.egc", { NOT_ACTIVE = 0, ON_ALLOC_FAILURE = 1, ON_MEM_LIMIT = 2, ALWAYS = 4, setmode = function() end }),
  LFS = module("node.LFS", { get = function(name) return lfs[name] end, list = listLfs, reload = reloadLfs }),
})

ROM.wifi = module("wifi", {
  STATION = 1, NONE_SLEEP = 0, LIGHT_SLEEP = 1, MODEM_SLEEP = 2,
  STA_IDLE = 0, STA_CONNECTING = 1, STA_WRONGPWD = 2, STA_APNOTFOUND = 3, STA_FAIL = 4, STA_GOTIP = 5,
  setmode = function(mode) return mode end,
  sta = module("wifi.sta", {
    status = function() return emit("wifiStatus") end,
    sleeptype = function(kind) emit("powerSave", kind ~= 0) end,
    config = function(options)
      check(#options.ssid <= 32 and #(options.pwd or "") <= 64, "ssid or pwd too long")
      emit("join")
      return true
    end,
  }),
})

local levels, triggers = {}, held("gpio.trig")

local function checkPin(pin, isWatched)
  if type(pin) ~= "number" or pin < 0 or pin >= 13 then
    error("NODEMCU_LUA has no pin " .. tostring(pin) .. ". Its pins are 0-12, by the board's labels", 3)
  end
  if isWatched and pin == 0 then error("On NODEMCU_LUA, pin 0 cannot be watched. These can: 1-12", 3) end
end

local sequence = held("gpio.serout")

-- There is one sequence at a time. Its toggles are the host's, since they do not wait for the script.
local function serout(pin, level, delaysUs, repeats, fn)
  checkPin(pin)
  check(pin > 0, "gpio.serout cannot drive pin 0")
  check(type(fn) == "function" and (repeats or 1) == 1, "not emulated: gpio.serout with repeats, or no callback")
  check(level == 0 or level == 1, "Wrong level type")
  check(#delaysUs > 0 and #delaysUs < 256, "Invalid delay_times")
  sequence.fn, levels[pin] = fn, 0
  emit("serout", pin, level, table.concat(delaysUs, ","))
end

function events.seroutDone()
  local fn = sequence.fn
  sequence.fn = nil
  fn()
end

ROM.gpio = module("gpio", {
  serout = serout,
  INPUT = 0, OUTPUT = 1, INT = 2, OPENDRAIN = 3, FLOAT = 0, PULLUP = 1, LOW = 0, HIGH = 1,
  mode = function(pin, mode) checkPin(pin, mode == ROM.gpio.INT) end,
  read = function(pin)
    checkPin(pin)
    return emit("outputLevel", pin) or levels[pin] or 0
  end,
  write = function(pin, level)
    checkPin(pin)
    check(level == 0 or level == 1, "wrong level type")
    emit("pin", pin, level)
    levels[pin] = level
  end,
  trig = function(pin, edge, fn)
    checkPin(pin, true)
    triggers[pin] = fn and { edge = edge, fn = fn }
  end,
})

function events.input(pin, level, whenUs)
  local trigger, hasChanged = triggers[pin], level ~= (levels[pin] or 0)
  levels[pin] = level
  if hasChanged and trigger and (trigger.edge == "both" or trigger.edge == (level == 1 and "up" or "down")) then
    trigger.fn(level, floor(whenUs) % WRAP_US, 1)
  end
end

-- mqtt. Its queue and its socket are in mqtt-client.ts.

local clients, lastClientId, Client = held("MQTT clients"), 0, {}
local clientMeta = { __index = module("mqtt.socket", Client) }
local ID, IS_CONNECTED = 1, 2
local SLOTS = { connect = 3, connfail = 4, offline = 5, message = 6, overflow = 7, puback = 8, suback = 9, unsuback = 10 }

function Client:on(event, fn)
  check(SLOTS[event], "invalid option")
  self[SLOTS[event]] = fn
end

function Client:lwt(topic, text)
  emit("mqtt", self[ID], "setWill", topic, text)
end

function Client:connect(address, port, isSecure, onConnect, onFail)
  check(not self[IS_CONNECTED], "already connected")
  check(isSecure == false, "not emulated: mqtt:connect without secure = false")
  clients[self[ID]] = self
  self[SLOTS.connect], self[SLOTS.connfail] = onConnect or self[SLOTS.connect], onFail or self[SLOTS.connfail]
  emit("mqtt", self[ID], "connect", address, port)
end

function Client:publish(topic, text, qos, retain)
  check(self[IS_CONNECTED], "not connected")
  check(type(text) == "string" or type(text) == "number", "bad argument #2 to 'publish' (string expected)")
  check(type(retain) == "number", "bad argument #4 to 'publish' (number expected)")
  check(qos == 0 or qos == 1, "not emulated: mqtt:publish above QoS 1")
  text = tostring(text)
  -- A packet id takes two bytes more.
  local fits = topic ~= "" and 5 + 2 * qos + #topic + #text <= PACKET_BYTES_MAX
  if fits then emit("mqtt", self[ID], "publish", topic, text, qos, retain ~= 0) end
  return fits
end

function Client:subscribe(filter, qos)
  check(self[IS_CONNECTED], "not connected")
  check(qos == 0 or qos == 1, "not emulated: mqtt:subscribe above QoS 1")
  emit("mqtt", self[ID], "subscribe", filter, qos)
  return true
end

function Client:unsubscribe(filter)
  check(self[IS_CONNECTED], "not connected")
  emit("mqtt", self[ID], "unsubscribe", filter)
  return true
end

function Client:close()
  if self[IS_CONNECTED] then emit("mqtt", self[ID], "close") end
end

ROM.mqtt = module("mqtt", {
  Client = function(...)
    -- Each argument is taken only if the one before was, and a number passes for text.
    local given, taken = { ... }, {}
    for index, kind in ipairs({ "string", "number", "string", "string", "number", "number" }) do
      if type(given[1]) == kind or type(given[1]) == "number" then taken[index] = table.remove(given, 1) end
    end
    lastClientId = lastClientId + 1
    emit("newClient", lastClientId, unpack(taken, 1, 6))
    return setmetatable({ lastClientId, false, false, false, false, false, false, false, false, false }, clientMeta)
  end,
})

function events.mqtt(id, event, ...)
  local client = clients[id]
  if event == "opened" then
    client[IS_CONNECTED] = true
    return
  end
  local fn = client[SLOTS[event]]
  if event == "offline" then
    fn = client[IS_CONNECTED] and fn
    clients[id], client[IS_CONNECTED] = nil, false
  end
  if fn then fn(client, ...) end
end

-- Power and the console

function events.addFile(name, text)
  files[name] = text
end

function events.addToLfs(name, text)
  local load = text:byte() == BYTECODE_MARK and host.loadBytecode or loadstring
  lfs[name] = setfenv(host.strip(assert(load(text, "@" .. name))), G)
end

function events.boot(...)
  capacityBytes, bootReason, seed, host.isObserved = ...
  if files["init.lua"] then ROM.dofile("init.lua") end
end

function events.line(text)
  local fn, cause = ROM.loadstring(text, "=stdin")
  local isFine = fn ~= nil
  if fn then isFine, cause = pcall(fn) end
  if not isFine then emit("print", "Lua error: \t" .. tostring(cause)) end
end
