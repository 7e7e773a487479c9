-- The module `driftlock-outbox`.
local core = require("../core/outbox/outbox")
local port = require("./outbox-port")

local library = {}

function library.open(clock)
  if type(clock) ~= "table" or not clock.shared then error("driftlock: open needs the clock", 0) end
  local state = core.createOutbox(port)
  port.start(clock, function(cause)
    -- After any other error, the message is tried again, in this boot or the next.
    if cause and not (cause:find("refused a message") or cause:find("too large")) then return end
    core.takeAnswer(state, cause)
    core.resume(state)
  end)
  state.clock = clock
  core.followClock(state)
  core.startOutbox(state)
  library.open = function() return state.api end
  return state.api
end

return library
