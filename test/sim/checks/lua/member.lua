-- Stamps, locks and submits at random, as member.js does.
local clock = require("driftlock").connect()
local json = require("driftlock-order")
local order = json.attach(clock)
local group = require("driftlock-group").join(order, "plant")

local function after(delayMs, fn)
  tmr.create():alarm(delayMs, tmr.ALARM_SINGLE, function() fn() end)
end

local ledger = group.replicate("ledger", { sum = 0, count = 0 }, function(state, command)
  if command.amount == 13 then error("unlucky", 0) end
  state.count = state.count + 1
  state.sum = (state.sum * 31 + command.amount) % 1000003
  state.by = command.by
end)

order.subscribe("news/+", function() end, { causal = true })
clock.subscribe("aside", function(text) order.observe(json.fromJson(text)) end)

local function hold(grant)
  after(node.random(4000), grant.release)
end

local function step()
  local choice = node.random(0, 4)
  if choice == 0 then order.publish("news/" .. clock.id, 0) end
  if choice == 1 then clock.publish("aside", json.toJson(order.event("tick"))) end
  if choice == 2 then group.lock("pump", hold, { timeoutMs = 20000 }) end
  if choice > 2 then ledger.submit({ by = clock.id, amount = node.random(0, 19), third = 1 / 3 }) end
  after(node.random(4000), step)
end
step()
