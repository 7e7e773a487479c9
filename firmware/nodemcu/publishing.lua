-- `clock.publish`: what may be sent, and how much may wait.
local PROTOCOL = require("../core/port").PROTOCOL
local desk = require("./desk")
local payload = require("./payload")
local scheduling = require("./scheduling")
local sending = require("./sending")
local subscriptions = require("./subscriptions")
local topics = require("./topics")
local exports = {}

-- The firmware's buffer of 1460 bytes, less a packet's header and the length of its topic.
local MESSAGE_BYTES_MAX = 1455
local PACKET_ID_BYTES = 2
-- What a waiting message counts for beside its own bytes, unless it is plain and soon gone.
local OVERHEAD_BYTES = 32
-- So many may wait however short the heap is.
local FEW_PACKETS = 3

local function checkOptions(options, fn)
  if fn ~= nil and type(fn) ~= "function" then error("driftlock: bad callback", 0) end
  if type(options) ~= "table" then error("driftlock: bad option " .. tostring(options), 0) end
  for name, value in pairs(options) do
    local isSound = name == "qos" and (value == 1 or value == 0 and not fn) or name == "retain" and type(value) == "boolean"
    if not isSound then error("driftlock: bad option " .. tostring(name), 0) end
  end
end

local function refusalOf(topic, text, qos)
  local bytes, queue = #topic + #text, sending.queue
  if not topics.isTopic(topic) then return "bad topic" end
  if bytes + qos * PACKET_ID_BYTES > MESSAGE_BYTES_MAX or bytes > sending.bytesMax then return "message too large" end
  -- Once the app has closed the clock, only the answer to a command may hold that up at QoS 0.
  local isOpen = sending.isOnline and (subscriptions.isDelivering or not sending.isClosing)
  if sending.isClosed or qos == 0 and not isOpen then return "closed" end
  for at = 1, #queue, sending.PACKET_SLOTS do
    -- Being watched must not cost the app a message.
    if queue[at + 1] and queue[at] ~= desk.topic then bytes = bytes + #queue[at] + #queue[at + 1] + (queue[at + 2] > 0 and OVERHEAD_BYTES or 0) end
  end
  -- Garbage counts as used, and is slow to collect.
  local isCrowded = queue[1 + FEW_PACKETS * sending.PACKET_SLOTS] and node.heap() < sending.spareBytes
    and collectgarbage() and node.heap() < sending.spareBytes
  return (isCrowded or bytes > sending.bytesMax) and "too much is waiting"
end

-- @build part publishing
local function publishForApp(topic, data, options, fn)
  local text = payload.textOf(data)
  if type(options) == "function" and fn == nil then options, fn = nil, options end
  if options == nil then options = {} end
  checkOptions(options, fn)
  local qos = options.qos or fn and 1 or 0
  local refusal = refusalOf(topic, text, qos)
  if not refusal then return sending.send(topic, text, qos + (options.retain and sending.RETAINED or 0), fn) end
  if fn then scheduling.setTimer({}, function() scheduling.callApp(fn, "driftlock: " .. refusal) end, 0) end
end

function exports.publish(topic, data, options, fn)
  if options ~= PROTOCOL then return publishForApp(topic, data, options, fn) end
  if sending.isOnline and not sending.isClosing and #topic + #data <= MESSAGE_BYTES_MAX then
    return sending.send(topic, data, 0)
  end
end

return exports
