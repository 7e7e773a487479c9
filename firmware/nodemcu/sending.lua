-- What waits to be sent. The firmware sends one packet at a time, queues the rest where they cannot be
-- timed, and does not say which packet an answer is for. So the queue is kept here, and the firmware
-- is given a packet only when it has none: each answer is then for the first in the queue.
local wire = require("../core/wire")
local rawMs = require("./raw-clock").rawMs
local scheduling = require("./scheduling")
local exports = {}

-- A packet takes four slots of the queue, which are smaller than a table: its topic, its text, its mode
-- and what to call on its answer. The mode is its QoS, plus RETAINED.
exports.PACKET_SLOTS = 4
exports.RETAINED = 2
-- In place of a text.
exports.SUBSCRIPTION = false
-- In place of a subscription's mode.
exports.UNSUBSCRIBE = -1

-- A broker's only way to refuse a message is to close the connection. This often running, it has.
local CLOSES_MAX = 5

local insert, remove = table.insert, table.remove
local state
exports.queue = {}
-- A backlog leaves this much heap, which a new connection and a sync take. A replica raises it.
exports.spareBytes = 9000
exports.client = false
exports.isOnline = false
exports.hasSent = false
-- From `close` on, and from its end on.
exports.isClosing = false
exports.isClosed = false
local isSending
-- Whether the broker itself answers the packet on its way. Otherwise TCP does.
exports.isBrokersTurn = false
local closeCount = 0

function exports.startSending(clockState, bytesMax)
  state = clockState
  exports.bytesMax = bytesMax
end

-- Sends the first packet, unless one is on its way. Returns a raw time no later than its departure.
function exports.flush()
  if isSending or not exports.isOnline then return rawMs() end
  local queue, client = exports.queue, exports.client
  local topic, text, qos, retain = queue[1], queue[2], queue[3], 0
  if not topic then
    -- What comes after this is never acknowledged, so the broker keeps it for the next wake.
    exports.isOnline = not exports.isClosing
    return exports.isClosing and client:close()
  end
  if qos >= exports.RETAINED then
    qos = qos - exports.RETAINED
    retain = 1
  end
  isSending = true
  exports.hasSent = true
  exports.isBrokersTurn = true
  if text and qos == 0 then
    exports.isBrokersTurn = false
    -- Only a message at QoS 1 may be needed again.
    queue[2] = false
  end
  local requestTopic = state.prefix .. wire.REQUEST_TOPIC .. state.id
  local sentRawMs = rawMs()
  -- A request that has waited here is timed from now.
  if topic == requestTopic and state.sentRawMs then state.sentRawMs = sentRawMs end
  -- If the firmware fails to send, nothing more is heard, and the deadline ends the connection.
  if text then
    client:publish(topic, text, qos, retain)
  elseif qos == exports.UNSUBSCRIBE then
    client:unsubscribe(topic)
  else
    client:subscribe(topic, qos)
  end
  return sentRawMs
end

function exports.send(topic, text, mode, onAnswer)
  local queue = exports.queue
  local at = #queue + 1
  if topic == state.prefix .. wire.REQUEST_TOPIC .. state.id then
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
  insert(queue, at, onAnswer or false)
  insert(queue, at, mode)
  insert(queue, at, text)
  insert(queue, at, topic)
  return exports.flush()
end

-- Only for when no packet is on its way: at a connect, or on an answer.
-- @build part asking
function exports.subscribeFirst(filter, mode, onAnswer)
  for at, slot in ipairs({ filter, exports.SUBSCRIPTION, mode, onAnswer }) do insert(exports.queue, at, slot) end
  return exports.flush()
end

-- A sync reply often comes with its request's acknowledgement, and is stamped only after this.
function exports.finishFirst()
  local queue = exports.queue
  local onAnswer = queue[4]
  if queue[2] then closeCount = 0 end
  if queue[5] then
    for _ = 1, exports.PACKET_SLOTS do remove(queue, 1) end
  else
    -- A table never shrinks by itself.
    exports.queue = {}
  end
  if onAnswer then scheduling.callApp(onAnswer) end
  isSending = false
  exports.flush()
end

-- Ends the connection, and keeps only the messages at QoS 1. `wasClosed` if the broker ended it.
function exports.abandon(wasClosed)
  -- The firmware cannot abort a socket. This one ends by itself, and its events are ignored.
  if exports.client then exports.client:close() end
  if wasClosed and isSending and exports.queue[2] then closeCount = closeCount + 1 end
  exports.client, exports.isOnline, isSending = false, false, false
  local queue, failed, at = exports.queue, {}, 1
  while queue[at] do
    local isKept = queue[at + 1] and (queue[at + 2] == 1 or queue[at + 2] == 1 + exports.RETAINED)
    if isKept and not exports.isClosed and closeCount < CLOSES_MAX then
      at = at + exports.PACKET_SLOTS
    else
      if isKept then failed[#failed + 1], failed[#failed + 2], closeCount = queue[at], queue[at + 3] or print, 0 end
      for _ = 1, exports.PACKET_SLOTS do remove(queue, at) end
    end
  end
  local cause = exports.isClosed and "closed before the broker had a message on " or "refused a message on "
  for index = 1, #failed, 2 do scheduling.callApp(failed[index + 1], "driftlock: " .. cause .. failed[index]) end
end

return exports
