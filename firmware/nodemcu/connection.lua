-- One MQTT connection, kept up until the app closes it. One timer serves each of its deadlines in turn.
local core = require("../core/clock")
local takeReply = require("../core/prober").takeReply
local wire = require("../core/wire")
local errors = require("./errors")
local inbox = require("./inbox")
local rawMs = require("./raw-clock").rawMs
local scheduling = require("./scheduling")
local sending = require("./sending")
local shared = require("./shared")
local unclaimed = require("./unclaimed")
local exports = {}

local KEEP_ALIVE_S = 45
-- Longer than the gap between sync requests, so a synced board never needs a probe.
local PROBE_AFTER_MS = 22000
local ANSWER_TIMEOUT_MS = 10000
local CLOSE_TIMEOUT_MS = 10000
local JOIN_POLL_MS = 250
local BACK_OFF_MS_MIN = 1000
local BACK_OFF_MS_MAX = 8000
-- The broker keeps the subscriptions, and commands at QoS 1, while the board is away.
local KEPT_SESSION = 0
local TCP_PORT_DEFAULT = 1883
local WIFI_CONNECTING = 1
local WIFI_NO_AP = 3
local WIFI_GOT_IP = 5
-- The slots of `setup`, which are smaller than named fields: the login, and the client's callbacks.
local HOST, TCP_PORT, USERNAME, PASSWORD = 1, 2, 3, 4
local MESSAGE, OVERFLOW, ANSWERED, CONNECTED, ENDED = 5, 6, 7, 8, 9

-- The clock's, from `startConnection` on.
local state
local setup
local timer = {}
-- There while the clock closes.
local closeCallbacks, closeTimer
local backOffMs = BACK_OFF_MS_MIN
local open, drop

-- @build part trouble
local function hangUp(wasClosed)
  sending.abandon(wasClosed)
  if inbox.round then scheduling.callApp(inbox.endRound) end
end

-- @build part trouble
local function finishClose()
  local waiting = closeCallbacks
  -- It never comes due, but keeps the raw clock counting its wraps.
  scheduling.setTimer(timer, drop, math.huge)
  scheduling.setTimer(closeTimer)
  sending.isClosed, closeCallbacks, closeTimer = true, nil, nil
  hangUp()
  if unclaimed.messages then scheduling.callApp(unclaimed.discard) end
  if errors.trouble then scheduling.callApp(errors.keepUnsent) end
  for _, fn in ipairs(waiting) do scheduling.callApp(fn) end
end

-- @build part trouble
function drop(cause)
  local wasOnline = sending.isOnline
  hangUp(cause == "closed")
  if sending.isClosing and not sending.queue[1] then return finishClose() end
  scheduling.setTimer(timer, open, backOffMs / 2 + node.random(backOffMs))
  if sending.isClosing then return end
  backOffMs = math.min(2 * backOffMs, BACK_OFF_MS_MAX)
  if wasOnline then
    core.reportDisconnected(state, cause or "no answer")
  elseif state.sequence == 0 then
    -- A board that has never got through most likely has wrong settings, and someone watching.
    scheduling.warn(cause or "no answer")
  end
end

-- Lua cannot send a ping, but the broker answers a repeated subscription too.
-- @build part connection
local function probe()
  sending.send(state.prefix .. wire.REPLY_TOPIC .. state.id, sending.SUBSCRIPTION, 0)
  scheduling.setTimer(timer, drop, ANSWER_TIMEOUT_MS)
end

local function takeSignOfLife()
  -- The broker needs to hear from us too, so incoming traffic alone does not put off the probe.
  if sending.hasSent then scheduling.setTimer(timer, probe, PROBE_AFTER_MS) end
  sending.hasSent = false
end

local function takeMessage(source, topic, text)
  local arrivedRawMs = rawMs()
  if source ~= sending.client or not sending.isOnline then return end
  takeSignOfLife()
  text = text or ""
  if topic == state.prefix .. wire.REPLY_TOPIC .. state.id then return takeReply(state, text, arrivedRawMs) end
  return inbox.takeForApp(topic, text)
end

-- @build part trouble
local function takeOverflow(_, topic)
  scheduling.warn("skipped a long message on " .. topic)
end

-- @build part connection
local function takeConnected(source)
  if source ~= sending.client then return source:close() end
  sending.isOnline, backOffMs = true, BACK_OFF_MS_MIN
  scheduling.setTimer(timer, drop, ANSWER_TIMEOUT_MS)
  inbox.askForAll(state)
  if not sending.isClosing then core.reportConnected(state) end
end

-- A code above 0 is the broker's, and one below is the firmware's.
-- @build part trouble
local function takeEnd(source, code)
  if source ~= sending.client then return end
  sending.client = false
  drop(code and code > 0 and "login refused: " .. code or "closed")
end

local function takeAnswer(source)
  if source ~= sending.client then return end
  if sending.isBrokersTurn then takeSignOfLife() end
  sending.finishFirst()
end

-- @build part connection
function open()
  local status = wifi.sta.status()
  if status == WIFI_CONNECTING then return scheduling.setTimer(timer, open, JOIN_POLL_MS) end
  if status ~= WIFI_GOT_IP then return drop(status == WIFI_NO_AP and "Wi-Fi: no_ap_found" or "Wi-Fi: not joined") end
  scheduling.setTimer(timer, drop, ANSWER_TIMEOUT_MS)
  -- Drawn this late because the generator takes its noise from the radio.
  if state.port.bootId == wire.NO_BOOT then state.port.bootId = node.random(shared.BOOT_ID_MAX) end
  local client = mqtt.Client(state.id, KEEP_ALIVE_S, setup[USERNAME], setup[PASSWORD], KEPT_SESSION, sending.bytesMax)
  sending.client = client
  client:lwt(state.prefix .. wire.LEAVE_TOPIC .. state.id, wire.WIRE_FORMAT .. "," .. state.port.bootId)
  client:on("message", setup[MESSAGE])
  client:on("overflow", setup[OVERFLOW])
  client:on("puback", setup[ANSWERED])
  client:on("suback", setup[ANSWERED])
  client:on("unsuback", setup[ANSWERED])
  client:on("offline", setup[ENDED])
  client:connect(setup[HOST], setup[TCP_PORT], false, setup[CONNECTED], setup[ENDED])
end

-- @build part start
function exports.startConnection(clockState, settings)
  state = clockState
  sending.startSending(state, settings.packetBytesMax)
  errors.startErrors(state)
  local host, tcpPort = settings.broker:match("^mqtt://([^:/]+):?(%d*)$")
  if not host then error("driftlock: the broker must be mqtt://HOST:PORT", 0) end
  -- `mqtt.Client` ignores all that follows a nil, and leaves empty text out of the login.
  local username = settings.password and (settings.username or settings.id) or ""
  setup = {
    host, tonumber(tcpPort) or TCP_PORT_DEFAULT, username, settings.password or "",
    -- Made once, since a client that was dropped holds them until its socket ends.
    takeMessage, takeOverflow, takeAnswer, takeConnected, takeEnd,
  }
  if settings.ssid then
    wifi.setmode(wifi.STATION, false)
    wifi.sta.sleeptype(wifi.NONE_SLEEP)
    -- The firmware joins again by itself whenever the network is lost.
    wifi.sta.config({ ssid = settings.ssid, pwd = settings.wifiPassword, save = false })
  end
  -- Later, so that the app can listen first.
  scheduling.setTimer(timer, open, 0)
end

-- The socket closes once the last packet is acknowledged, which proves the flush.
function exports.close(fn)
  closeCallbacks = closeCallbacks or {}
  closeCallbacks[#closeCallbacks + 1] = fn
  if closeTimer then return end
  local isWaiting = sending.isOnline or sending.queue[1]
  sending.isClosing, closeTimer, backOffMs = true, {}, BACK_OFF_MS_MIN
  scheduling.setTimer(closeTimer, finishClose, isWaiting and CLOSE_TIMEOUT_MS or 0)
  if unclaimed.messages then scheduling.callApp(inbox.giveUpUnclaimed) end
  -- There is no time to back off.
  if isWaiting and not sending.client then scheduling.setTimer(timer, open, 0) end
  sending.flush()
end

return exports
