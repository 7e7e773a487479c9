-- Starts the new app, and watches its first moments. The modules know only the global `driftlock_trial`.
local deskWire = require("../../core/desk-wire")
local names = require("../../core/update/nodemcu-files")
local wire = require("../../core/update/wire")
local notes = require("./notes")

-- The longest that a timer takes.
local WAIT_MS_MAX = 6870947
-- A timer is held up once `tmr.time()`, which is a few percent off, is this far past its time.
local OVERDUE_SHARE, OVERDUE_S = 1.1, 10

local counter = notes.highestCounter()
local syncMs, steadyMs = notes.read(counter, notes.WRITTEN):match("(.*),(.*)")
local timer = tmr.create()
local overdueS, hasFailed

-- The first cause stands. Without room for one, the restart alone sends the app back.
local function fail(cause)
  hasFailed = true
  if not notes.hasFailed(counter) then notes.write(counter, notes.CAUSE, cause:sub(1, wire.CAUSE_BYTES_MAX)) end
  node.restart()
end

local function after(waitMs, fn, cause)
  waitMs = math.min(tonumber(waitMs), WAIT_MS_MAX)
  overdueS = tmr.time() + OVERDUE_SHARE * waitMs / 1000 + OVERDUE_S
  -- The firmware runs on for a moment after `node.restart`.
  timer:alarm(waitMs, tmr.ALARM_SINGLE, function() return hasFailed or fn(cause) end)
end

-- A loop around `tmr.delay` or `tmr.wdclr` holds up every timer, and feeds the watchdog. This starves it.
local function unlessOverdue(feed)
  return function(durationUs)
    local isOverdue = driftlock_trial and tmr.time() > overdueS
    while isOverdue do end
    return feed(durationUs)
  end
end

-- With less, the app could take no further update.
local function hasHeap()
  collectgarbage()
  return node.heap() >= names.ANSWER_HEAP_BYTES
end

local function watch(clock)
  local close, stopListening = clock.close, nil
  local function keep()
    if not hasHeap() then return fail(wire.NO_MEMORY) end
    -- An UNDO has dropped the notes, and is about to restart the board.
    if not notes.read(counter, notes.TRIED) then return end
    if not (notes.read(counter, notes.KEPT) or notes.write(counter, notes.KEPT)) then return fail(wire.NO_ROOM) end
    file.remove(names.UPDATING_FILE)
    driftlock_trial, clock.close, tmr = nil, close, nil
  end
  stopListening = clock.on("sync", function()
    stopListening()
    stopListening = nil
    notes.write(counter, notes.SYNCED)
    after(steadyMs, keep)
  end)
  -- An app that is leaving stays watched, since an error would leave it awake and out of reach.
  function clock.close(options, fn)
    if not driftlock_trial or stopListening then return close(options, fn) end
    notes.write(counter, notes.KEPT)
    close(options, function()
      if driftlock_trial and not hasHeap() then return fail(wire.NO_MEMORY) end
      if fn then return fn() end
    end)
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
tmr = setmetatable({ delay = unlessOverdue(tmr.delay), wdclr = unlessOverdue(tmr.wdclr) }, { __index = tmr })
after(syncMs, fail, wire.NEVER_CONNECTED)
return dofile(names.START_FILE)
