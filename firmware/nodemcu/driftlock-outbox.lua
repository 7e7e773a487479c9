-- The module `driftlock-outbox`.
local core = require("../core/outbox/outbox")
local port = require("./outbox-port")

local library = {}

function library.open(clock)
  if type(clock) ~= "table" or not clock.shared then error("driftlock: open needs the clock", 0) end
  local state = core.createOutbox(port)
  port.start(clock, function(cause)
    if not cause then
      core.takeAnswer(state)
    elseif cause:find("refused a") then
      core.takeRefusal(state)
    elseif cause:find("too large") then
      core.giveUp(state, cause)
    else
      -- The message is tried again, in this boot or the next.
      return
    end
    core.resume(state)
  end)
  state.clock = clock
  core.followClock(state)
  core.startOutbox(state)
  library.open = function() return state.api end
  return state.api
end

return library
