-- The module `driftlock-pins`.
local core = require("../core/pins/pins")
local port = require("./pins-port")

local library = {}

function library.attach(clock)
  -- This gives the clock its `readRawMs` and `timeAt`.
  clock.shared()
  local state = core.createPins(port)
  local pins = core.pinsMethods(state)
  state.clock = clock
  core.startPins(state)
  library.attach = function() return pins end
  return pins
end

return library
