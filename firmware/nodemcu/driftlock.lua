-- The module `driftlock`: the core on NodeMCU's `tmr`, `wifi`, `mqtt` and `file`.
local core = require("../core/clock")
local steeredAt = require("../core/steering").steeredAt
local connection = require("./connection")
local errors = require("./errors")
local port = require("./port")
local rawClock = require("./raw-clock")
local readSettings = require("./settings").readSettings
local scheduling = require("./scheduling")
local sending = require("./sending")
local topics = require("./topics")

local library = { floor = math.floor, stamp = rawClock.stamp }
-- init.lua takes these away.
library.guards = { scheduling.callApp, errors.takeCrash }
local state, clock

-- Returns what waits to be sent, and the heap that a backlog must leave, which `spareBytes` may raise for good.
-- @build part rare
local function backlog(spareBytes)
  sending.spareBytes = math.max(sending.spareBytes, spareBytes or 0)
  return sending.queue, sending.spareBytes
end

-- For the other modules, which would otherwise each hold a copy. It also keeps `clock` to 16
-- fields, since the 17th would double its size. `clock` gains here the methods that only they use.
-- @build part rare
local function lend()
  if not clock.timeAt then
    errors.lentClock = clock
    clock.readRawMs, clock.timeAt = port.rawMs, function(rawMs) return steeredAt(state, rawMs) end
  end
  return scheduling.setTimer, scheduling.callApp, scheduling.warn, topics.matches, state.tolerance, backlog, sending.bytesMax
end

function library.connect(overrides)
  local settings = readSettings(overrides)
  state = core.createClock(port)
  clock = core.clockMethods(state)
  clock.id, clock.prefix, clock.config = settings.id, settings.prefix, settings.config
  core.startClock(state, settings)
  clock.shared, clock.readRawMs, clock.timeAt = lend, nil, nil
  connection.startConnection(state, settings)
  -- This also frees the code that only the start needs.
  library.connect = function() return clock end
  return clock
end

return library
