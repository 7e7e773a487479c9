-- Asks the broker for each subscription in turn, and takes what comes.
--
-- The firmware hides a refusal, and a message's retain flag. So the embedded broker sends notices: each
-- filter that it refuses, and an empty one at the end of the retained messages that follow an answer.
--
-- Any broker repeats its retained messages after each answer, and never a live one. So without notices a
-- filter is asked for twice, and messages are held meanwhile: those that came after both answers are
-- retained. A third request marks the end of them.
local emit = require("../core/events").emit
local PROTOCOL = require("../core/port").PROTOCOL
local wire = require("../core/wire")
local desk = require("./desk")
local deskMessages = require("./desk-messages")
local errors = require("./errors")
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
-- False if a notice will end it.
local HELD = 2
local BYTES = 3
local IS_REPEAT = 4
local SKIP_COUNT = 5

local state
exports.connectionCount = 0
exports.round = false
local isAsking
-- Whether this connection's broker sends them.
local hasNotices
local askNext, releaseOne

-- Sees to the subscriptions that are new or gone, once what waits has been sent.
-- @build part subscribing
function exports.ask()
  if isAsking or not sending.isOnline then return end
  isAsking = true
  sending.send(state.prefix .. wire.REPLY_TOPIC .. state.id, sending.SUBSCRIPTION, 0, askNext)
end

-- @build part messages
function exports.route(topic, text, asked)
  local takers = subscriptions.takersOf(topic, text, asked)
  if takers then return subscriptions.deliver(takers, topic, text, asked and true) end
  for filter, cause in pairs(unclaimed.staleFilters or {}) do
    if cause == unclaimed.CANCELLED and topics.matches(filter, topic) then return end
  end
  return unclaimed.keep(topic, text, exports.giveUpUnclaimed)
end

-- @build part messages
function exports.offerUnclaimed()
  local messages = unclaimed.messages or {}
  unclaimed.messages = false
  for at = 1, #messages, 2 do exports.route(messages[at], messages[at + 1]) end
end

-- @build part unclaimed
function exports.giveUpUnclaimed()
  scheduling.callApp(exports.offerUnclaimed)
  -- An app that closes without any subscription may yet make one at its next wake.
  unclaimed.discard(subscriptions.list[1] or not sending.isClosing)
  return exports.ask()
end

-- Lets go of the oldest messages, down to `bytesMax`. At 0 the round is over. One that has not had the time
-- to come again is taken to be retained, since it fits the filter and came straight after the answer.
-- @build part holding
local function release(round, bytesMax)
  if round[BYTES] <= bytesMax then
    if bytesMax == 0 and sending.isOnline then return askNext() end
    return
  end
  local message = table.remove(round[HELD], 1)
  local kind = message[KIND]
  round[BYTES] = round[BYTES] - #message[TOPIC] - #message[TEXT] - HELD_BYTES
  if kind == UNSURE then
    kind = bytesMax > 0 or not sending.isOnline
    round[SKIP_COUNT] = round[SKIP_COUNT] + 1
  end
  return releaseOne(round, bytesMax, message, kind and round[ASKED])
end

-- @build resident: `release` need not stay in the heap meanwhile.
function releaseOne(round, bytesMax, message, asked)
  exports.route(message[TOPIC], message[TEXT], asked)
  return release(round, bytesMax)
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
      -- A topic has one retained message at most.
      if message[KIND] == true and message[TOPIC] == topic then break end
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

-- @build part holding
local function takeNotice(filter)
  if filter ~= "" then
    scheduling.warn("subscription refused: " .. filter)
    return emit(state, "denied", filter)
  end
  exports.round = false
  if hasNotices then return end
  hasNotices = true
  -- Such a broker takes reports, and a sleeper may be gone before the desk can ask for one.
  desk.topic = state.prefix .. wire.APP_TOPIC .. state.id
  if errors.trouble then return errors.report() end
end

-- @build part messages
function exports.takeForApp(topic, text)
  if topic == state.prefix .. wire.REFUSED_TOPIC .. state.id then return takeNotice(text) end
  if topic == state.prefix .. wire.DESK_TOPIC .. state.id then return deskMessages.takeFromDesk(state, text) end
  local round = exports.round
  if not (round and round[HELD]) then return exports.route(topic, text, round and round[ASKED]) end
  return hold(topic, text, topics.matches(round[ASKED][subscriptions.FILTER], topic))
end

-- The firmware has acknowledged what is held, so a lost connection must not lose it.
-- @build part holding
function exports.endRound()
  local round = exports.round
  exports.round = false
  return release(round, 0)
end

-- @build part asking
local function takeSecondAnswer()
  local round = exports.round
  round[IS_REPEAT] = true
  if round[HELD][1] or round[SKIP_COUNT] > 0 then return sending.subscribeFirst(state.prefix .. wire.REPLY_TOPIC .. state.id, 0, exports.endRound) end
  exports.round = false
  return askNext()
end

-- Each step goes before all that waits, so the first sync comes after the retained messages.
-- @build part asking
function askNext()
  local stale = unclaimed.staleFilters
  local gone = stale and next(stale)
  if gone then
    local function goOn()
      stale[gone] = nil
      return askNext()
    end
    for _, each in ipairs(subscriptions.list) do
      if each[subscriptions.FILTER] == gone then return goOn() end
    end
    return sending.subscribeFirst(gone, sending.UNSUBSCRIBE, goOn)
  end
  unclaimed.staleFilters = false
  for _, each in ipairs(subscriptions.list) do
    if each[subscriptions.ASKED_IN] ~= exports.connectionCount then
      local filter, qos = each[subscriptions.FILTER], each[subscriptions.IDENTITY] == PROTOCOL and 0 or 1
      each[subscriptions.ASKED_IN] = exports.connectionCount
      return sending.subscribeFirst(filter, qos, function()
        local holds = not (hasNotices and qos == 1)
        exports.round = { each, holds and {}, 0, false, 0 }
        if holds then return sending.subscribeFirst(filter, qos, takeSecondAnswer) end
        -- So that a `close` waits for the retained messages.
        sending.subscribeFirst(state.prefix .. wire.REPLY_TOPIC .. state.id, 0, askNext)
      end)
    end
  end
  isAsking = false
end

-- @build part asking
local function askForDesk()
  return sending.subscribeFirst(state.prefix .. wire.DESK_TOPIC .. state.id, 0, askNext)
end

-- @build part asking
local function askForNotices()
  return sending.subscribeFirst(state.prefix .. wire.REFUSED_TOPIC .. state.id, 1, askForDesk)
end

-- A connection has begun.
-- @build part asking
function exports.askForAll(clockState)
  state = clockState
  exports.connectionCount, isAsking, hasNotices = exports.connectionCount + 1, true, false
  return sending.subscribeFirst(state.prefix .. wire.REPLY_TOPIC .. state.id, 0, askForNotices)
end

return exports
