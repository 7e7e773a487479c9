-- What waits to be sent. The firmware sends one packet at a time, queues the rest where they cannot be
-- timed, and does not say which packet an answer is for. So the queue is kept here, and the firmware
-- is given a packet only when it has none: each answer is then for the first in the queue.
local wire = require("../core/wire")
local rawMs = require("./raw-clock").rawMs
local scheduling = require("./scheduling")
local exports = {}

-- A packet takes three slots of the queue: its topic, its text and its terms.
exports.PACKET_SLOTS = 3
-- In place of a text.
exports.SUBSCRIPTION = false
-- The slots of the terms, which a plain message at QoS 0 does without.
exports.QOS = 1
exports.ON_ANSWER = 2
local RETAIN = 3
local CLOSES = 4
-- In place of a subscription's QoS.
exports.UNSUBSCRIBE = false

-- A broker's only way to refuse a message is to close the connection. This often running, it has.
local CLOSES_MAX = 5

local state
exports.queue = {}
exports.client = false
exports.isOnline = false
exports.hasSent = false
-- From `close` on, and from its end on.
exports.isClosing = false
exports.isClosed = false
local isSending

function exports.startSending(clockState, bytesMax)
  state = clockState
  exports.bytesMax = bytesMax
end

-- Adds a packet, if given one. Returns a raw time no later than its departure.
-- `isNext` is for when none is on its way: at a connect, or on an answer.
function exports.send(topic, text, terms, isNext)
  local queue = exports.queue
  local requestTopic = state.prefix .. wire.REQUEST_TOPIC .. state.id
  if topic then
    local at = isNext and 1 or #queue + 1
    if topic == requestTopic then
      -- It goes before a backlog, which must not keep the board from the time.
      at = isSending and 1 + exports.PACKET_SLOTS or 1
      -- It takes the place of one that still waits, whose later departure would pass for its own.
      for other = at, #queue, exports.PACKET_SLOTS do
        if queue[other] == topic then
          queue[other + 1] = text
          return rawMs()
        end
      end
    end
    table.insert(queue, at, terms or false)
    table.insert(queue, at, text)
    table.insert(queue, at, topic)
  end
  if isSending or not exports.isOnline then return rawMs() end
  local client = exports.client
  topic, text, terms = queue[1], queue[2], queue[3]
  if not topic then
    -- What comes after this is never acknowledged, so the broker keeps it for the next wake.
    exports.isOnline = not exports.isClosing
    return exports.isClosing and client:close()
  end
  isSending, exports.hasSent = true, true
  local qos = terms and terms[exports.QOS]
  local isRequest = topic == requestTopic
  local sentRawMs = rawMs()
  -- A request that has waited here is timed from now.
  if isRequest and state.sentRawMs then state.sentRawMs = sentRawMs end
  -- If the firmware fails to send, nothing more is heard, and the deadline ends the connection.
  if text then
    client:publish(topic, text, qos or 0, terms and terms[RETAIN] or 0)
  elseif qos then
    client:subscribe(topic, qos)
  else
    client:unsubscribe(topic)
  end
  if qos ~= 1 then queue[2] = "" end
  return sentRawMs
end

function exports.takeAnswer(source)
  if source ~= exports.client then return end
  local terms
  for _ = 1, exports.PACKET_SLOTS do terms = table.remove(exports.queue, 1) end
  if terms and terms[exports.ON_ANSWER] then scheduling.callApp(terms[exports.ON_ANSWER]) end
  isSending = false
  exports.send()
end

-- Ends the connection, and keeps only the messages at QoS 1. `wasClosed` if the broker ended it.
function exports.abandon(wasClosed)
  -- The firmware cannot abort a socket. This one ends by itself, and its events are ignored.
  if exports.client then exports.client:close() end
  local old, kept = exports.queue, {}
  local suspect = wasClosed and isSending and old[3]
  exports.client, exports.isOnline, exports.queue, isSending = false, false, kept, false
  local refused
  for at = 1, #old, exports.PACKET_SLOTS do
    local terms = old[at + 2]
    if old[at + 1] and terms and terms[exports.QOS] == 1 then
      if terms == suspect then terms[CLOSES] = terms[CLOSES] + 1 end
      if exports.isClosed or terms[CLOSES] == CLOSES_MAX then
        refused = refused or {}
        refused[#refused + 1] = at
      else
        for slot = at, at + 2 do kept[#kept + 1] = old[slot] end
      end
    end
  end
  for index = 1, refused and #refused or 0 do
    local at = refused[index]
    local cause = exports.isClosed and "closed before the broker had a message on " or "refused a message on "
    scheduling.callApp(old[at + 2][exports.ON_ANSWER] or print, "driftlock: " .. cause .. old[at])
  end
end

return exports
