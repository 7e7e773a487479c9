-- The `GroupPort` of core/group/port.ts.
local shared = require("./shared")
local port = {}

local NAME_LENGTH_MAX = 32
local BOOT_ID_MAX = 2147483647

local json = require("driftlock-order")

port.setTimer = shared.setTimer
port.callApp = shared.callApp
port.filter = shared.filter
port.warn = shared.warn
port.fromJson = json.fromJson

-- It is only given lists, and a list of one nil looks like an empty table.
function port.toJson(list)
  if next(list) == nil then return "[null]" end
  return (json.toJson(list):gsub("[\128-\255]", function(byte) return ("\\u%04x"):format(byte:byte()) end))
end

function port.random()
  return node.random(BOOT_ID_MAX)
end

function port.isName(text)
  return type(text) == "string" and #text <= NAME_LENGTH_MAX and text:find("^[%w_-]+$") ~= nil
end

return port
