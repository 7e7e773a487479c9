-- An app's data, as it goes on the wire.
local exports = {}

local DIGITS_MIN = 15
local DIGITS_MAX = 17

-- @build part publishing
function exports.textOf(data)
  if type(data) == "string" or type(data) == "boolean" then return tostring(data) end
  if type(data) ~= "number" or data - data ~= 0 then error("driftlock: bad data", 0) end
  -- Lua's own conversion keeps 14 digits, too few for a time.
  for digits = DIGITS_MIN, DIGITS_MAX do
    local text = ("%." .. digits .. "g"):format(data)
    if digits == DIGITS_MAX or tonumber(text) == data then return text end
  end
end

return exports
