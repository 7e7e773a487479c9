-- The part `driftlock-reports`, for order's reports that must outlast an outage.
local core = require("../core/order/reports")

-- The most that the firmware sends in one packet.
local BYTES_MAX = 1460

local library = {}

function library.keepReport(clock, topic, text)
  local setTimer = clock.shared()
  local keep = core.keepReports(clock, topic, function(fn, delayMs) setTimer({}, fn, delayMs) end, BYTES_MAX)
  library.keepReport = function(_, _, each) keep(each) end
  keep(text)
end

return library
