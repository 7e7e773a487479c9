-- Counts uncaught errors and reports them, as core/desk-wire.ts has it.
local deskWire = require("../core/desk-wire")
local desk = require("./desk")
local rawMs = require("./raw-clock").rawMs
local sending = require("./sending")
local exports = {}

-- Holds a report that a restart or a sleep kept from the broker, for a later boot to send as its own.
local UNSENT_FILE = "driftlock.error"
-- The firmware restarts a board 2 s after a crash, which may be before it has joined its network.
local RESTART_WAIT_UPTIME_MS_MAX = 20000

-- The slots of `trouble`. DETAIL has the last error's places and text.
local COUNT, THROWN_RAW_MS, AT_START, DETAIL = 1, 2, 3, 4
-- The count that the broker has, the timer that runs until it has all, and the count at the first crash.
local SENT_COUNT, TIMER, CRASH_COUNT = 5, 6, 7

local setHook = node.setonerror
local state
exports.trouble = false
-- Set once another module is built on it, since a group follows its count of errors.
exports.lentClock = false

-- @build part start
function exports.startErrors(clockState)
  state = clockState
end

-- @build part desk
local function readUnsent()
  local format, build, count, ageMs, detail = (file.getcontents(UNSENT_FILE) or ""):match("^.(%d+),0,(%x*),(%d+),(%d+),%d,(.*)")
  local isOurs = format and tonumber(format) == deskWire.REPORT_FORMAT and build == (file.getcontents(deskWire.BUILD_FILE) or "")
  return isOurs and { tonumber(count), -ageMs, 0, detail, 0, false, false } or false
end

-- @build part desk
local function describe(bootId, count)
  local trouble = exports.trouble
  local start = deskWire.REPORT .. deskWire.REPORT_FORMAT .. "," .. bootId .. "," .. (file.getcontents(deskWire.BUILD_FILE) or "")
  if not trouble then return start .. ",0" end
  return ("%s,%d,%.0f,%d,%s"):format(start, count, rawMs() - trouble[THROWN_RAW_MS], trouble[AT_START], trouble[DETAIL])
end

-- @build part desk
function exports.report()
  if not desk.topic then return end
  exports.trouble = exports.trouble or readUnsent()
  local trouble = exports.trouble
  local count = trouble and trouble[COUNT]
  return desk.tell(describe(state.port.bootId, count), count and function()
    if trouble[SENT_COUNT] == 0 then file.remove(UNSENT_FILE) end
    trouble[SENT_COUNT] = count
  end)
end

-- @build part desk
function exports.keepUnsent()
  local trouble = exports.trouble
  local unsentCount = trouble[COUNT] - trouble[SENT_COUNT]
  if unsentCount > 0 then file.putcontents(UNSENT_FILE, describe(0, unsentCount)) end
end

-- @build part errors
local function followUp()
  local trouble = exports.trouble
  local crashCount, sentCount = trouble[CRASH_COUNT], trouble[SENT_COUNT]
  if crashCount and (crashCount <= sentCount or rawMs() > RESTART_WAIT_UPTIME_MS_MAX) then
    -- It takes effect once this handler has ended, even by an error.
    node.restart()
    return exports.keepUnsent()
  end
  if not crashCount and (sentCount == trouble[COUNT] or not desk.topic or sending.isClosed) then
    trouble[TIMER]:unregister()
    trouble[TIMER] = false
  end
  -- An app that died before it connected could not be seen.
  if not state then return pcall(require("driftlock").connect) end
  if sentCount < trouble[COUNT] then return exports.report() end
end

-- `trace` is an error and its traceback.
-- @build part errors
local function detailOf(trace)
  local places = {}
  for line in ("\t" .. trace):gmatch("\tapp%.lua:(%d+):") do
    if #places < deskWire.PLACES_MAX then places[#places + 1] = line .. ":" .. deskWire.NO_COLUMN end
  end
  local text = trace:gsub("\nstack traceback:.*", ""):gsub("^app%.lua:%d+: ", "")
  return table.concat(places, " ") .. "," .. text:sub(1, deskWire.ERROR_CHARS_MAX)
end

-- @build part errors
local function record(trace, isCrash)
  local trouble = exports.trouble
  trouble[COUNT], trouble[THROWN_RAW_MS], trouble[DETAIL] = trouble[COUNT] + 1, rawMs(), detailOf(tostring(trace))
  if exports.lentClock then exports.lentClock.uncaughtCount = trouble[COUNT] end
  if driftlock_trial then driftlock_trial.takeError(trouble[DETAIL]) end
  if not state or state.sequence == 0 then trouble[AT_START] = 1 end
  if isCrash and not trouble[CRASH_COUNT] then trouble[CRASH_COUNT] = trouble[COUNT] end
  if trouble[TIMER] then return end
  trouble[TIMER] = tmr.create()
  trouble[TIMER]:alarm(deskWire.REPORT_GAP_MS, tmr.ALARM_AUTO, followUp)
  return exports.report()
end

-- @build part desk
local function recordFirst(trace, isCrash)
  exports.trouble = readUnsent() or { 0, 0, 0, "", 0, false, false }
  return record(trace, isCrash)
end

-- After a crash, which is an error that has reached the firmware, the board restarts.
-- @build part errors
function exports.takeError(trace, isCrash)
  print("Uncaught " .. tostring(trace))
  if exports.trouble then return record(trace, isCrash) end
  return recordFirst(trace, isCrash)
end

-- @build part errors
local function recordCrash(trace)
  exports.takeError(trace, true)
  setHook(exports.takeCrash)
end

-- For `node.setonerror`. The firmware hands a hook its own errors, without end, and there may be no room
-- for a part. So meanwhile the firmware's own hook stands in, which restarts the board.
-- @build resident
function exports.takeCrash(trace)
  setHook()
  return recordCrash(trace)
end

return exports
