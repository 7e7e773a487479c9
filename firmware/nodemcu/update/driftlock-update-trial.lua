-- Starts the new app, and watches its first moments. The modules know only the global `driftlock_trial`.
local deskWire = require("../../core/desk-wire")
local names = require("../../core/update/nodemcu-files")
local wire = require("../../core/update/wire")
local notes = require("./notes")

-- The longest that a timer takes.
local WAIT_MS_MAX = 6870947

local counter = notes.highestCounter()
local syncMs, steadyMs = notes.read(counter, notes.WRITTEN):match("(.*),(.*)")
local timer = tmr.create()

-- The first cause stands. Without room for one, the restart alone sends the app back.
local function fail(cause)
  if not notes.hasFailed(counter) then notes.write(counter, notes.CAUSE, cause:sub(1, wire.CAUSE_BYTES_MAX)) end
  node.restart()
end

local function after(waitMs, fn, cause)
  timer:alarm(math.min(tonumber(waitMs), WAIT_MS_MAX), tmr.ALARM_SINGLE, function() fn(cause) end)
end

local function watch(clock)
  local close, stopListening = clock.close, nil
  local function keep()
    collectgarbage()
    -- Such an app could take no further update.
    if node.heap() < names.ANSWER_HEAP_BYTES then return fail(wire.NO_MEMORY) end
    -- An UNDO has dropped the notes, and is about to restart the board.
    if not notes.read(counter, notes.TRIED) then return end
    if not (notes.read(counter, notes.KEPT) or notes.write(counter, notes.KEPT)) then return fail(wire.NO_ROOM) end
    file.remove(names.UPDATING_FILE)
    driftlock_trial, clock.close = nil, close
  end
  stopListening = clock.on("sync", function()
    stopListening()
    stopListening = nil
    notes.write(counter, notes.SYNCED)
    after(steadyMs, keep)
  end)
  -- An app that is leaving stays watched, since an error would leave it awake and out of reach.
  function clock.close(options, fn)
    if driftlock_trial and not stopListening then notes.write(counter, notes.KEPT) end
    return close(options, fn)
  end
  after(syncMs, fail, wire.NEVER_SYNCED)
end

-- Before the app's first line.
local function start(library)
  local connect = library.connect
  function library.connect(overrides)
    local clock = connect(overrides)
    watch(clock)
    return clock
  end
end

-- `detail` is the end of a report: the error's places and its text.
local function takeError(detail)
  local build = file.getcontents(deskWire.BUILD_FILE) or ""
  fail(wire.THREW .. deskWire.REPORT .. deskWire.REPORT_FORMAT .. ",0," .. build .. ",1,0,0," .. detail)
end

driftlock_trial = { start = start, takeError = takeError }
after(syncMs, fail, wire.NEVER_CONNECTED)
return dofile(names.START_FILE)
