-- The updater's own way to the broker, which needs no file that an update replaces. Its session is not
-- the app's, so what the broker keeps for the app stays kept.
local names = require("../../core/update/nodemcu-files")
local wire = require("../../core/wire")
local exports = {}

local RETRY_MS = 500
local KEEP_ALIVE_S = 60
local CLEAN_SESSION = 1
-- A plan for every module is shorter.
local PACKET_BYTES_MAX = 1536
local TCP_PORT_DEFAULT = 1883

local link = dofile(names.LINK_FILE)
local timer = tmr.create()
local client, isOnline, takeMessage

function exports.publish(text)
  if isOnline then client:publish(link.prefix .. wire.APP_TOPIC .. link.id, text, 0, 0) end
end

local connect

local function retry(source)
  if source ~= client then return end
  client, isOnline = nil, false
  timer:alarm(RETRY_MS, tmr.ALARM_SINGLE, connect)
end

function connect()
  if wifi.sta.status() ~= wifi.STA_GOTIP then return retry() end
  local host, tcpPort = link.broker:match("^mqtt://([^:/]+):?(%d*)$")
  local username = link.password and (link.username or link.id) or ""
  -- No board's id has a dot.
  client = mqtt.Client(link.id .. ".update", KEEP_ALIVE_S, username, link.password or "", CLEAN_SESSION, PACKET_BYTES_MAX)
  client:on("suback", function() takeMessage() end)
  client:on("message", function(_, _, text) takeMessage(text or "") end)
  client:on("offline", retry)
  client:connect(host, tonumber(tcpPort) or TCP_PORT_DEFAULT, false, function(source)
    isOnline = source == client
    source:subscribe(link.prefix .. wire.DESK_TOPIC .. link.id, 0)
  end, retry)
end

-- `onMessage` is also called with no text, each time that the board begins to listen.
function exports.open(onMessage)
  takeMessage = onMessage
  if link.ssid then
    wifi.setmode(wifi.STATION, false)
    wifi.sta.sleeptype(wifi.NONE_SLEEP)
    wifi.sta.config({ ssid = link.ssid, pwd = link.wifiPassword, save = false })
  end
  connect()
end

return exports
