-- The module `driftlock-order`.
local core = require("../core/order/order")
local json = require("./json")
local shared = require("./shared")

local library = { toJson = json.toJson, fromJson = json.fromJson, list = json.list }

function library.attach(clock)
  shared.borrowFrom(clock)
  local state = core.createOrder()
  local order = core.orderMethods(state)
  state.api, state.clock = order, clock
  core.startOrder(state)
  library.attach = function() return order end
  return order
end

return library
