-- The part `driftlock-replica`, which a group loads for its first `replicate`.
local core = require("../core/replica/replica")
local shared = require("./shared")

-- The `ReplicaPort` of core/replica/machine.ts.
local platform = {
  values = require("driftlock-values"),
  -- The digest takes most of a step, whatever the state holds.
  workPerMs = 2,
  keep = shared.filter,
  isName = shared.isName,
  cut = function(text, offset, length) return text:sub(offset + 1, offset + length) end,
}

return {
  replicate = function(link, name, initial, reducer, options)
    -- The time module has these already.
    platform.setTimer, platform.callApp, platform.warn = link.linkedClock.shared()
    return core.replicate(link, name, initial, reducer, options, platform)
  end,
}
