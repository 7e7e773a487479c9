-- The module `driftlock-calendar`.
local core = require("../core/calendar/calendar")
local port = require("./calendar-port")

local library = {}

function library.attach(clock)
  if type(clock) ~= "table" or not clock.shared then error("driftlock: attach needs the clock", 0) end
  port.start(clock)
  local state = core.createCalendar(port)
  local calendar = core.calendarMethods(state)
  state.clock = clock
  core.startCalendar(state)
  library.attach = function() return calendar end
  return calendar
end

return library
