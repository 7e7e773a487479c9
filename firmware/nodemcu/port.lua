-- The `Port` of core/port.ts. connection.lua draws its `bootId`.
local connection = require("./connection")
local scheduling = require("./scheduling")
local storage = require("./storage")
local port = {}

local concat = table.concat

port.bootId = require("../core/wire").NO_BOOT
port.rawMs = require("./raw-clock").rawMs
port.setTimer = scheduling.setTimer
port.callApp = scheduling.callApp
port.publish = require("./publishing").publish
port.subscribe = require("./subscribing").subscribe
port.close = connection.close
port.load = storage.load
port.save = storage.save

-- Lua's own conversion keeps 14 digits, and a time in microseconds has 16.
function port.encode(fields)
  for index, field in ipairs(fields) do
    if type(field) == "number" then fields[index] = ("%.0f"):format(field) end
  end
  return concat(fields, ",")
end

-- @build part prober
function port.decode(text)
  local fields = {}
  for field in (text .. ","):gmatch("(.-),") do
    fields[#fields + 1] = field:find("^%-?%d+$") and tonumber(field) or 0
  end
  return fields
end

return port
