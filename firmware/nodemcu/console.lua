-- Forwards what the app prints while a watch is renewed. It covers `print`, since `node.output` has room
-- for one reader, which may be the app's, and would forward what is typed at the prompt too.
local deskWire = require("../core/desk-wire")
local desk = require("./desk")
local sending = require("./sending")
local exports = {}

local SECOND_MS = 1000
-- Lines leave one at a time, and a slow link must not let them fill the heap.
local WAITING_BYTES_MAX = 600

-- The slots of `watch`. COVERED is what the global `print` was, apart from the built-in.
local SECONDS_LEFT, LINES_LEFT, DROPPED_COUNT, FORWARD, COVERED = 1, 2, 3, 4, 5

local watch = false

-- @build part console
local function tellDropped()
  if not sending.isOnline then return end
  sending.send(desk.topic, deskWire.DROPPED_LINES .. watch[DROPPED_COUNT], 0)
  watch[DROPPED_COUNT] = 0
end

-- @build part console
local function endSecond(timer)
  watch[SECONDS_LEFT], watch[LINES_LEFT] = watch[SECONDS_LEFT] - 1, deskWire.LINES_PER_SECOND_MAX
  if watch[DROPPED_COUNT] > 0 and not sending.queue[1] then tellDropped() end
  if watch[SECONDS_LEFT] > 0 then return end
  timer:unregister()
  if print == watch[FORWARD] then _G.print = watch[COVERED] or nil end
  watch = false
end

-- @build part console
local function startWatch(forMs)
  local own, printLocally = { 0, deskWire.LINES_PER_SECOND_MAX, 0, false, rawget(_G, "print") or false }, print
  -- It reads no part, which would slow an app that prints much. The app may keep it beyond the watch.
  own[FORWARD] = function(...)
    printLocally(...)
    local texts, queue, waitingBytes = { ... }, sending.queue, 0
    -- A report carries that.
    if type(texts[1]) == "string" and texts[1]:find("^Uncaught ") then return end
    for at = 1, #queue, sending.PACKET_SLOTS do
      if queue[at] == desk.topic then waitingBytes = waitingBytes + #(queue[at + 1] or "") end
    end
    if own[LINES_LEFT] == 0 or own[SECONDS_LEFT] <= 0 or waitingBytes > WAITING_BYTES_MAX or not sending.isOnline then
      own[DROPPED_COUNT] = own[DROPPED_COUNT] + 1
      return
    end
    own[LINES_LEFT] = own[LINES_LEFT] - 1
    for at = 1, select("#", ...) do texts[at] = tostring(texts[at]):sub(1, deskWire.LINE_CHARS_MAX) end
    sending.send(desk.topic, deskWire.LINE .. table.concat(texts, "\t"):sub(1, deskWire.LINE_CHARS_MAX), 0)
  end
  watch, _G.print = own, own[FORWARD]
  tmr.create():alarm(SECOND_MS, tmr.ALARM_AUTO, endSecond)
  return exports.renew(forMs)
end

-- @build part console
function exports.renew(forMs)
  if not watch then return startWatch(forMs) end
  watch[SECONDS_LEFT] = math.ceil(math.min(forMs, deskWire.WATCH_MS_MAX) / SECOND_MS)
  return tellDropped()
end

return exports
