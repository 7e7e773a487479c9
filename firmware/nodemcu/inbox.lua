-- Asks the broker for each subscription in turn, and takes what comes.
--
-- The firmware hides a message's retain flag. But a broker repeats its retained messages after each
-- answer to a subscription, and never a live one. So a filter is asked for twice, and messages are held
-- meanwhile: those that came after both answers are retained. A third request marks the end of them.
--
-- It hides a refusal too, so the embedded broker tells of one in a message.
local emit = require("../core/events").emit
local PROTOCOL = require("../core/port").PROTOCOL
local wire = require("../core/wire")
local scheduling = require("./scheduling")
local sending = require("./sending")
local subscriptions = require("./subscriptions")
local topics = require("./topics")
local unclaimed = require("./unclaimed")
local exports = {}

-- A held message's slots. KIND is true if it is retained, and false if it is live.
local TOPIC = 1
local TEXT = 2
local KIND = 3
local UNSURE = 0
-- What one takes of the heap, beside its own bytes.
local HELD_BYTES = 160
local HELD_BYTES_MAX = 2560
-- The slots of `round`, which lasts from a filter's first answer to the end of its retained messages.
local ASKED = 1
local HELD = 2
local BYTES = 3
local IS_REPEAT = 4
local SKIP_COUNT = 5

local state
exports.connectionCount = 0
exports.round = false
local isAsking
-- False until this connection listens for refusals. Each comes twice.
local lastRefused
local askNext

-- Each step goes before all that waits, so the first sync comes after the retained messages.
-- @build part asking
local function step(filter, qos, onAnswer)
  sending.send(filter, sending.SUBSCRIPTION, { qos, onAnswer }, true)
end

-- Sees to the subscriptions that are new or gone, once what waits has been sent.
-- @build part subscribing
function exports.ask()
  if isAsking or not sending.isOnline then return end
  isAsking = true
  sending.send(state.prefix .. wire.REPLY_TOPIC .. state.id, sending.SUBSCRIPTION, { 0, askNext })
end

-- @build part messages
function exports.route(topic, text, asked)
  if not subscriptions.deliver(topic, text, asked) then return unclaimed.keep(topic, text, exports.ask) end
end

-- Lets go of the oldest messages, down to `bytesMax`. One that has not had the time to come again is
-- taken to be retained, since it fits the filter and came straight after the answer.
-- @build part holding
local function release(ending, bytesMax, isComplete)
  while ending[BYTES] > bytesMax do
    local message, asked = table.remove(ending[HELD], 1), ending[ASKED]
    local topic, text, kind = message[TOPIC], message[TEXT], message[KIND]
    ending[BYTES] = ending[BYTES] - #topic - #text - HELD_BYTES
    if kind == UNSURE then
      kind = not isComplete
      ending[SKIP_COUNT] = ending[SKIP_COUNT] + 1
    end
    scheduling.callApp(exports.route, topic, text, kind and asked)
  end
end

-- @build part holding
local function hold(topic, text, fits)
  local round = exports.round
  local held, isRepeat = round[HELD], round[IS_REPEAT]
  if fits and isRepeat then
    if round[SKIP_COUNT] > 0 then
      round[SKIP_COUNT] = round[SKIP_COUNT] - 1
      return
    end
    for _, message in ipairs(held) do
      if message[KIND] == UNSURE and message[TOPIC] == topic and message[TEXT] == text then
        message[KIND] = true
        return
      end
    end
  end
  held[#held + 1] = { topic, text, fits and not isRepeat and UNSURE }
  round[BYTES] = round[BYTES] + #topic + #text + HELD_BYTES
  return release(round, HELD_BYTES_MAX)
end

-- @build part asking
local function takeRefusal(filter)
  if filter == lastRefused then return end
  lastRefused = filter
  scheduling.warn("subscription refused: " .. filter)
  emit(state, "denied", filter)
end

-- @build part messages
function exports.takeForApp(topic, text)
  if topic == state.prefix .. wire.REFUSED_TOPIC .. state.id then return takeRefusal(text) end
  local round = exports.round
  if not round then return exports.route(topic, text) end
  return hold(topic, text, topics.matches(round[ASKED][subscriptions.FILTER], topic))
end

-- The firmware has acknowledged what is held, so a lost connection must not lose it.
-- @build part holding
function exports.endRound()
  local ending = exports.round
  exports.round = false
  release(ending, 0, sending.isOnline)
  if sending.isOnline then return askNext() end
end

-- @build part asking
local function takeSecondAnswer()
  local round = exports.round
  round[IS_REPEAT] = true
  if round[HELD][1] or round[SKIP_COUNT] > 0 then return step(state.prefix .. wire.REPLY_TOPIC .. state.id, 0, exports.endRound) end
  exports.round = false
  return askNext()
end

-- @build part asking
function askNext()
  local stale = unclaimed.staleFilters
  local gone = stale and next(stale)
  if gone then
    stale[gone] = nil
    for _, each in ipairs(subscriptions.list) do
      if each[subscriptions.FILTER] == gone then return askNext() end
    end
    return step(gone, sending.UNSUBSCRIBE, askNext)
  end
  unclaimed.staleFilters = false
  for _, each in ipairs(subscriptions.list) do
    if each[subscriptions.ASKED_IN] ~= exports.connectionCount then
      local filter, qos = each[subscriptions.FILTER], each[subscriptions.ORIGIN] == PROTOCOL and 0 or 1
      if qos == 1 and not lastRefused then
        lastRefused = true
        return step(state.prefix .. wire.REFUSED_TOPIC .. state.id, 0, askNext)
      end
      each[subscriptions.ASKED_IN] = exports.connectionCount
      return step(filter, qos, function()
        exports.round = { each, {}, 0, false, 0 }
        step(filter, qos, takeSecondAnswer)
      end)
    end
  end
  isAsking = false
end

-- A connection has begun.
function exports.askForAll(clockState)
  state = clockState
  exports.connectionCount, isAsking, lastRefused = exports.connectionCount + 1, true, false
  sending.send(state.prefix .. wire.REPLY_TOPIC .. state.id, sending.SUBSCRIPTION, { 0, askNext }, true)
end

return exports
