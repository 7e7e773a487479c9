-- The module `driftlock-group`.
local core = require("../core/group/group")
local port = require("./group-port")

local state = core.createGroups(port)

return {
  join = function(order, name, options)
    port.borrowFrom(order.linkedClock)
    return core.joinGroup(state, order, name, options)
  end,
}
