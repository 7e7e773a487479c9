-- The module `driftlock-group`.
local core = require("../core/group/group")
local shared = require("./shared")

local state = core.createGroups()

return {
  join = function(order, name, options)
    shared.borrowFrom(order.linkedClock)
    return core.joinGroup(state, order, name, options)
  end,
}
