-- Messages that no subscription wants. The broker keeps a board's session, so a command may come before
-- the app has subscribed, or for a filter of an app that is gone.
local scheduling = require("./scheduling")
local sending = require("./sending")
local exports = {}

local WAIT_MS = 30000
-- What a message counts for, beside its own bytes.
local ENTRY_BYTES = 32
-- Stale filters are guessed for this many levels of a topic.
local LEVELS_MAX = 6

-- Topics, each followed by its text.
exports.messages = false
-- Filters that the broker may hold for nothing, as keys.
exports.staleFilters = false

-- The broker does not say which filter a message came by. None that fits is in use, so these can all go.
local function markStale(topic)
  local stale, levelCount = exports.staleFilters or {}, 0
  exports.staleFilters, stale[topic] = stale, true
  for from, to in (topic .. "/"):gmatch("()[^/]*()/") do
    local before = topic:sub(1, from - 1)
    levelCount = levelCount + 1
    if levelCount > LEVELS_MAX then break end
    stale[before .. "#"], stale[before .. "+" .. topic:sub(to)] = true, true
  end
end

-- @build part unclaimed
function exports.discard()
  local messages = exports.messages or {}
  exports.messages = false
  for at = 1, #messages, 2 do scheduling.warn("no subscription for a message on " .. messages[at]) end
  -- One at a time, for the heap's sake. Another stale filter will bring another message.
  if messages[1] then markStale(messages[1]) end
end

-- `afterDiscard` sees to the stale filters.
-- @build part unclaimed
function exports.keep(topic, text, afterDiscard)
  local messages, bytes = exports.messages or {}, #topic + #text
  for _, part in ipairs(messages) do bytes = bytes + #part + ENTRY_BYTES / 2 end
  if bytes > sending.bytesMax then return scheduling.warn("no subscription for a message on " .. topic) end
  messages[#messages + 1] = topic
  messages[#messages + 1] = text
  if exports.messages then return end
  exports.messages = messages
  scheduling.setTimer({}, function()
    if exports.messages ~= messages then return end
    exports.discard()
    afterDiscard()
  end, WAIT_MS)
end

return exports
