-- The subscriptions, and which of them gets a message.
local scheduling = require("./scheduling")
local topics = require("./topics")
local exports = {}

-- A subscription's slots. It has no handler once it is cancelled.
exports.FILTER = 1
exports.HANDLER = 2
-- PROTOCOL, or the function by which pairs are compared.
exports.IDENTITY = 3
-- By topic, of the last text that the handler got. One handler's filters share it.
exports.DIGESTS = 4
-- The listener that made it, if any, and the number of the connection then.
exports.LISTENER = 5
exports.GIVEN_IN = 6
exports.ASKED_IN = 7

-- Where the digests keep their count. Live topics leave half of the room to retained ones.
local COUNT = 1
local TOPICS_MAX = 30
-- Near 1, so that in a double the last byte of the longest message still counts beside the first.
local DIGEST_FACTOR = 1.0107

exports.list = {}
exports.isDelivering = false

-- @build part messages
local function digestOf(text)
  local digest, factor = 1, DIGEST_FACTOR
  for at = 1, #text do digest = digest * factor + text:byte(at) end
  return digest
end

-- A retained message is only for the subscription that `asked` for it, and only if that has not had
-- it. Returns nothing if no subscription wants the message.
-- @build part messages
function exports.takersOf(topic, text, asked)
  local takers, digest = {}
  for _, each in ipairs(exports.list) do
    if (asked or each) == each and topics.matches(each[exports.FILTER], topic) then
      digest = digest or digestOf(text)
      local digests = each[exports.DIGESTS]
      local last = digests[topic]
      if last or digests[COUNT] < (asked and TOPICS_MAX or TOPICS_MAX / 2) then
        digests[topic], digests[COUNT] = digest, digests[COUNT] + (last and 0 or 1)
      end
      if not asked or last ~= digest then takers[#takers + 1] = each end
    end
  end
  return (digest or asked) and takers
end

-- @build resident: a handler may load a part, and the one that chose the takers need not stay meanwhile.
function exports.deliver(takers, topic, text, isRetained)
  exports.isDelivering = true
  for _, each in ipairs(takers) do
    if each[exports.HANDLER] then scheduling.callApp(each[exports.HANDLER], text, topic, isRetained or false) end
  end
  exports.isDelivering = false
end

return exports
