-- The part `driftlock-causal`, for order's `causal` subscriptions.
local core = require("../core/order/causal")
local port = require("./causal-port")

local library = {}
local holder

function library.holdBack(clock, filter)
  port.borrowFrom(clock)
  holder = holder or core.createHolder(clock)
  return core.holdBack(holder, filter, port)
end

return library
