-- The part `driftlock-causal`, for order's `causal` subscriptions.
local core = require("../core/order/causal")
local port = require("./causal-port")

local library = {}

function library.holdBack(clock, filter)
  port.borrowFrom(clock)
  return core.holdBack(filter, port)
end

return library
