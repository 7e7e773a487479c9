-- The part `driftlock-replica`, which a group loads for its first `replicate`.
local core = require("../core/replica/replica")
local shared = require("./shared")
local values = require("driftlock-values")

-- What an answer of the witness takes of the heap, beside the step that it starts.
local ANSWER_BYTES = 4000

local backlog

-- Every state is read before it is stepped, so this is where a backlog is told to leave room for that.
local function fromCanonical(text)
  backlog(ANSWER_BYTES + shared.STEP_BYTES_MIN + shared.STEP_BYTES_PER_BYTE * values.sizeOf(text))
  return values.fromCanonical(text)
end

-- The `ReplicaPort` of core/replica/machine.ts.
local platform = {
  values = setmetatable({ fromCanonical = fromCanonical }, { __index = values }),
  -- The digest takes most of a step, whatever the state holds.
  workPerMs = 2,
  keep = shared.filter,
  isName = shared.isName,
  cut = function(text, offset, length) return text:sub(offset + 1, offset + length) end,
}

return {
  replicate = function(link, name, initial, reducer, options)
    -- The time module has these already.
    local _
    platform.setTimer, platform.callApp, platform.warn, _, _, backlog = link.linkedClock.shared()
    return core.replicate(link, name, initial, reducer, options, platform)
  end,
}
