-- The module `driftlock-order`.
local core = require("../core/order/order")
local json = require("driftlock-json")
local port = require("./order-port")

local library = { toJson = json.toJson, fromJson = json.fromJson, list = json.list }

function library.attach(clock)
  port.borrowFrom(clock)
  local state = core.createOrder(port)
  local order = core.orderMethods(state)
  state.api, state.clock = order, clock
  core.startOrder(state)
  local eras = package.loaded["driftlock-eras"]
  if eras then order.compareTime = eras.followEras(clock, json.fromJson) end
  library.attach = function() return order end
  return order
end

return library
