-- The `GroupPort` of core/group/port.ts.
local json = require("driftlock-json")
local shared = require("./shared")
local port = {}

port.filter = shared.filter
port.isName = shared.isName
port.fromJson = json.fromJson

-- The time module has these already.
function port.borrowFrom(clock)
  local _
  port.setTimer, port.callApp, port.warn, _, clock.rateTolerance = clock.shared()
end

-- It is only given lists, and a list of one nil looks like an empty table.
function port.toJson(list)
  if next(list) == nil then return "[null]" end
  return (json.toJson(list):gsub("[\128-\255]", function(byte) return ("\\u%04x"):format(byte:byte()) end))
end

function port.random()
  return node.random(shared.BOOT_ID_MAX)
end

function port.loadReplicas()
  return require("driftlock-replica").replicate
end

return port
