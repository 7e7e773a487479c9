-- One MQTT connection at QoS 0, kept up for good. One timer serves each deadline in turn.
--
-- The firmware sends one packet at a time, and queues the rest where they cannot be timed. So the
-- queue is kept here, and the firmware is given a packet only when it has none.
local core = require("../core/clock")
local takeReply = require("../core/prober").takeReply
local wire = require("../core/wire")
local rawMs = require("./raw-clock").rawMs
local scheduling = require("./scheduling")
local shared = require("./shared")
local topics = require("./topics")
local exports = {}

local KEEP_ALIVE_S = 45
-- Longer than the gap between sync requests, so a synced board never needs a probe.
local PROBE_AFTER_MS = 22000
local ANSWER_TIMEOUT_MS = 10000
local JOIN_POLL_MS = 250
local BACK_OFF_MS_MIN = 1000
local BACK_OFF_MS_MAX = 8000
local CLEAN_SESSION = 1
local QOS_0 = 0
local NOT_RETAINED = 0
local TCP_PORT_DEFAULT = 1883
-- The firmware's buffer of 1460 bytes, less a packet's header and the length of its topic.
local MESSAGE_BYTES_MAX = 1455
local WIFI_CONNECTING = 1
local WIFI_NO_AP = 3
local WIFI_GOT_IP = 5
-- In place of a text in the outbox.
local SUBSCRIPTION = false
-- The slots of `login`, which are smaller than named fields.
local HOST, TCP_PORT, USERNAME, PASSWORD, PACKET_BYTES_MAX = 1, 2, 3, 4, 5
-- Those of `callbacks`.
local MESSAGE, OVERFLOW, SENT, SUBSCRIBED, CONNECTED, ENDED = 1, 2, 3, 4, 5, 6

-- The clock's, from `startConnection` on.
local state
local login, callbacks, client, isOnline, isSending, hasSent
local timer = {}
local subscriptions = {}
-- Topics, each followed by its text, or by SUBSCRIPTION.
local outbox = {}
-- There once the app has closed the clock.
local closeCallbacks
local backOffMs = BACK_OFF_MS_MIN
local open

-- @build part trouble
local function drop(cause)
  local wasOnline = isOnline
  -- The firmware cannot abort a socket. This one ends by itself, and its events are ignored.
  if client then client:close() end
  client, isOnline, isSending, outbox = nil, false, false, {}
  if closeCallbacks then
    scheduling.setTimer(timer)
    while closeCallbacks[1] do scheduling.callApp(table.remove(closeCallbacks, 1)) end
    return
  end
  scheduling.setTimer(timer, open, backOffMs / 2 + node.random(backOffMs))
  backOffMs = math.min(2 * backOffMs, BACK_OFF_MS_MAX)
  if wasOnline then
    core.reportDisconnected(state, cause or "no answer")
  elseif state.sequence == 0 then
    -- A board that has never got through most likely has wrong settings, and someone watching.
    scheduling.warn(cause or "no answer")
  end
end

-- Adds a packet, if given one. Returns a raw time no later than its departure.
local function send(topic, text)
  outbox[#outbox + 1] = topic
  outbox[#outbox + 1] = text
  if isSending then return rawMs() end
  topic, text = table.remove(outbox, 1), table.remove(outbox, 1)
  if not topic then return closeCallbacks and client:close() end
  isSending, hasSent = true, true
  local isRequest = topic == state.prefix .. wire.REQUEST_TOPIC .. state.id
  local sentRawMs = rawMs()
  -- A request that has waited here is timed from now.
  if isRequest and state.sentRawMs then state.sentRawMs = sentRawMs end
  -- If the firmware fails to send, nothing more is heard, and the deadline ends the connection.
  if text then client:publish(topic, text, QOS_0, NOT_RETAINED) else client:subscribe(topic, QOS_0) end
  return sentRawMs
end

-- Lua cannot send a ping, but the broker answers a repeated subscription too.
-- @build part connection
local function subscribeToReplies()
  send(state.prefix .. wire.REPLY_TOPIC .. state.id, SUBSCRIPTION)
  scheduling.setTimer(timer, drop, ANSWER_TIMEOUT_MS)
end

local function takeSent(source)
  if source ~= client then return end
  isSending = false
  send()
end

local function takeSignOfLife()
  -- The broker needs to hear from us too, so incoming traffic alone does not put off the probe.
  if hasSent and isOnline then scheduling.setTimer(timer, subscribeToReplies, PROBE_AFTER_MS) end
  hasSent = false
end

local function takeMessage(source, topic, text)
  local arrivedRawMs = rawMs()
  if source ~= client or not isOnline then return end
  takeSignOfLife()
  text = text or ""
  if topic == state.prefix .. wire.REPLY_TOPIC .. state.id then
    takeReply(state, text, arrivedRawMs)
    return
  end
  for index = 1, #subscriptions, 2 do
    if topics.matches(subscriptions[index], topic) then
      scheduling.callApp(subscriptions[index + 1], text, topic)
    end
  end
end

-- @build part trouble
local function takeOverflow(_, topic)
  scheduling.warn("skipped a long message on " .. topic)
end

-- @build part connection
local function takeConnected(source)
  if source ~= client or closeCallbacks then return source:close() end
  isOnline, backOffMs = true, BACK_OFF_MS_MIN
  subscribeToReplies()
  for index = 1, #subscriptions, 2 do send(subscriptions[index], SUBSCRIPTION) end
  core.reportConnected(state)
end

-- A code above 0 is the broker's, and one below is the firmware's.
-- @build part trouble
local function takeEnd(source, code)
  if source ~= client then return end
  client = nil
  drop(code and code > 0 and "login refused: " .. code or "closed")
end

local function takeSubscribed(source)
  if source == client then takeSignOfLife() end
  takeSent(source)
end

-- @build part connection
function open()
  local status = wifi.sta.status()
  if status == WIFI_CONNECTING then return scheduling.setTimer(timer, open, JOIN_POLL_MS) end
  if status ~= WIFI_GOT_IP then return drop(status == WIFI_NO_AP and "Wi-Fi: no_ap_found" or "Wi-Fi: not joined") end
  scheduling.setTimer(timer, drop, ANSWER_TIMEOUT_MS)
  -- Drawn this late because the generator takes its noise from the radio.
  state.port.bootId = state.port.bootId or node.random(shared.BOOT_ID_MAX)
  client = mqtt.Client(state.id, KEEP_ALIVE_S, login[USERNAME], login[PASSWORD], CLEAN_SESSION, login[PACKET_BYTES_MAX])
  client:lwt(state.prefix .. wire.LEAVE_TOPIC .. state.id, wire.WIRE_FORMAT .. "," .. state.port.bootId)
  client:on("message", callbacks[MESSAGE])
  client:on("overflow", callbacks[OVERFLOW])
  client:on("puback", callbacks[SENT])
  client:on("suback", callbacks[SUBSCRIBED])
  client:on("offline", callbacks[ENDED])
  client:connect(login[HOST], login[TCP_PORT], false, callbacks[CONNECTED], callbacks[ENDED])
end

-- @build part start
function exports.startConnection(clockState, settings)
  state = clockState
  local host, tcpPort = settings.broker:match("^mqtt://([^:/]+):?(%d*)$")
  if not host then error("driftlock: the broker must be mqtt://HOST:PORT", 0) end
  -- `mqtt.Client` ignores all that follows a nil, and leaves empty text out of the login.
  local username = settings.password and (settings.username or settings.id) or ""
  login = { host, tonumber(tcpPort) or TCP_PORT_DEFAULT, username, settings.password or "", settings.packetBytesMax }
  -- Made once, since a client that was dropped holds them until its socket ends.
  callbacks = { takeMessage, takeOverflow, takeSent, takeSubscribed, takeConnected, takeEnd }
  if settings.ssid then
    wifi.setmode(wifi.STATION, false)
    wifi.sta.sleeptype(wifi.NONE_SLEEP)
    -- The firmware joins again by itself whenever the network is lost.
    wifi.sta.config({ ssid = settings.ssid, pwd = settings.wifiPassword, save = false })
  end
  -- Later, so that the app can listen first.
  scheduling.setTimer(timer, open, 0)
end

function exports.publish(topic, text, isProtocol)
  text = tostring(text)
  local bytes = #topic + #text
  if not isOnline or bytes > MESSAGE_BYTES_MAX then return end
  for _, waiting in ipairs(outbox) do bytes = bytes + #(waiting or "") end
  if isProtocol or (topics.isTopic(topic) and bytes <= login[PACKET_BYTES_MAX]) then return send(topic, text) end
end

function exports.subscribe(filter, fn, _)
  if not topics.isFilter(filter) then error("driftlock: bad filter " .. filter, 0) end
  subscriptions[#subscriptions + 1] = filter
  subscriptions[#subscriptions + 1] = fn
  if isOnline then send(filter, SUBSCRIPTION) end
end

function exports.close(fn)
  local isFlushing = closeCallbacks and client
  closeCallbacks = closeCallbacks or {}
  closeCallbacks[#closeCallbacks + 1] = fn
  if isFlushing then return end
  -- The socket closes once the last packet is acknowledged, which proves the flush.
  scheduling.setTimer(timer, drop, isOnline and ANSWER_TIMEOUT_MS or 0)
  if isOnline then send() end
  isOnline = false
end

return exports
