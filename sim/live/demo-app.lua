-- The demo's app (sim/live/demo-app.js), for its NodeMCU. It takes no turn at the pump: with stamps
-- from five other boards, a group too would leave it next to no heap.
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
