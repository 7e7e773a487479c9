-- The twin of courier.js, for a NodeMCU.
local ROUND_MS = 7000
local AWAKE_MS_MAX = 4000
local clock = require("driftlock").connect()
local outbox = require("driftlock-outbox").open(clock)
local serial = node.random(1000000) * 1000

local function send(topic, text)
  serial = serial + 1
  outbox.send(topic .. "/" .. clock.id, serial .. text)
end

local function sendRound()
  send("reading", " °C")
  send("raw", "\0\255")
  clock.publish("state/" .. clock.id, serial, { qos = 1, retain = true }, function() end)
end

local function sleep()
  clock.close({ sleepMs = ROUND_MS }, function() node.dsleep(ROUND_MS * 1000) end)
end

clock.subscribe("command/+", function(text) send("done", " " .. text) end)

sendRound()
local timer = tmr.create()
if clock.config.sleeps then
  timer:alarm(AWAKE_MS_MAX, tmr.ALARM_SINGLE, sleep)
  local cancel
  cancel = clock.on("sync", function()
    cancel()
    timer:unregister()
    sleep()
  end)
else
  timer:alarm(ROUND_MS, tmr.ALARM_AUTO, sendRound)
end
