-- The demo's app (sim/live/demo-app.js), for its NodeMCU.
local clock = require("driftlock").connect()
local order = require("driftlock-order").attach(clock)
local seat, seats = clock.config.seat, clock.config.seats

local function after(minMs, maxMs, fn)
  tmr.create():alarm(node.random(minMs, maxMs), tmr.ALARM_SINGLE, fn)
end

local function pass(job)
  order.publish("job/" .. (seat + node.random(seats - 1)) % seats, job)
end

local function findWork()
  order.event("motion")
  after(300, 600, function() pass({ owner = seat }) end)
  after(4000, 9000, findWork)
end

order.subscribe("job/" .. seat, function(job)
  after(300, 800, function()
    if node.random() < 0.3 then
      pass(job)
    elseif job.owner ~= seat then
      order.publish("done/" .. job.owner)
    end
  end)
end)

-- The receipt is the event: there is nothing more to do.
order.subscribe("done/" .. seat, function() end)

after(500, 3000, findWork)

local group = require("driftlock-group").join(order, "greenhouse")
local runs = group.replicate("runs", 0, function(total, amount) return total + amount end)

local function runPump()
  group.lock("pump", function(grant)
    after(1000, 2000, function()
      if grant.held() then runs.submit(1) end
      grant.release()
      after(200, 1500, runPump)
    end)
  end)
end

runPump()
