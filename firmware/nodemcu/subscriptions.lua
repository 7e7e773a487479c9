-- The subscriptions, and which of them gets a message.
local scheduling = require("./scheduling")
local topics = require("./topics")
local exports = {}

-- A subscription's slots. The last two hold the number of a connection.
exports.FILTER = 1
exports.HANDLER = 2
exports.ORIGIN = 3
exports.DIGESTS = 4
exports.TOPIC_COUNT = 5
exports.GIVEN_IN = 6
exports.ASKED_IN = 7

-- A subscription remembers the last text of this many topics.
local TOPICS_MAX = 16
-- Near 1, so that in a double the last byte of the longest message still counts beside the first.
local DIGEST_FACTOR = 1.0107

-- It is replaced and never changed, since a delivery may be walking it.
exports.list = {}
exports.isDelivering = false

-- @build part messages
local function digestOf(text)
  local digest, factor = 1, DIGEST_FACTOR
  for at = 1, #text do digest = digest * factor + text:byte(at) end
  return digest
end

-- A retained message is only for the subscription that `asked` for it, and only if that has not had
-- it. Returns whether any subscription wanted the message.
-- @build part messages
function exports.deliver(topic, text, asked)
  local digest
  for _, each in ipairs(exports.list) do
    if each[exports.HANDLER] and (asked or each) == each and topics.matches(each[exports.FILTER], topic) then
      digest = digest or digestOf(text)
      local digests = each[exports.DIGESTS]
      local last = digests[topic]
      if not last then each[exports.TOPIC_COUNT] = each[exports.TOPIC_COUNT] + 1 end
      if last or each[exports.TOPIC_COUNT] <= TOPICS_MAX then digests[topic] = digest end
      if not asked or last ~= digest then
        exports.isDelivering = true
        scheduling.callApp(each[exports.HANDLER], text, topic, asked == each)
        exports.isDelivering = false
      end
    end
  end
  return digest or asked
end

return exports
