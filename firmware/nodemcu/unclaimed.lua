-- Messages that no subscription wants. The broker keeps a board's session, so a command may come before
-- the app has subscribed, or for a filter of an app that is gone.
local scheduling = require("./scheduling")
local sending = require("./sending")
local exports = {}

local WAIT_MS = 60000
-- What a topic or a text counts for, beside its own bytes.
local SLOT_BYTES = 16
-- The filters double with each level that may be a `+`, so deeper levels are taken as written.
local WILDCARD_LEVELS_MAX = 4
local LEVELS_MAX = 8

-- Topics, each followed by its text.
exports.messages = false
-- The filters that the broker may hold for nothing, each with its cause.
exports.staleFilters = false
exports.CANCELLED = 1
local GUESSED = 2

-- MQTT cannot list a session's filters, so this marks each that could have brought a topic, given the
-- `stem` of a filter and the `rest` of the topic. None of them is in use.
-- @build part unclaimed
local function markStale(stem, rest, depth)
  local stale = exports.staleFilters
  stale[stem .. "#"] = GUESSED
  local level, further = rest:match("^([^/]*)/(.*)")
  for _, choice in ipairs({ level or rest, depth <= WILDCARD_LEVELS_MAX and "+" or nil }) do
    if not level then
      stale[stem .. choice], stale[stem .. choice .. "/#"] = GUESSED, GUESSED
    elseif depth < LEVELS_MAX then
      markStale(stem .. choice .. "/", further, depth + 1)
    end
  end
end

-- @build part unclaimed
function exports.discard(marksStale)
  local messages = exports.messages or {}
  exports.messages = false
  for at = 1, #messages, 2 do scheduling.warn("dropped a message on " .. messages[at] .. ": no subscription") end
  if not (marksStale and messages[1]) then return end
  -- One topic at a time, for the heap's sake. Another stale filter will bring another message.
  exports.staleFilters = exports.staleFilters or {}
  exports.staleFilters[messages[1]] = GUESSED
  markStale("", messages[1], 1)
end

-- @build part unclaimed
function exports.keep(topic, text, giveUp)
  local messages, bytes = exports.messages or {}, #topic + #text
  for _, slot in ipairs(messages) do bytes = bytes + #slot + SLOT_BYTES end
  if bytes > sending.bytesMax then return scheduling.warn("dropped a message on " .. topic .. ": no subscription") end
  messages[#messages + 1] = topic
  messages[#messages + 1] = text
  if exports.messages then return end
  exports.messages = messages
  scheduling.setTimer({}, function() return exports.messages == messages and giveUp() end, WAIT_MS)
end

return exports
