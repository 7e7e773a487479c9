local exports = {}

-- A broker answers a bad topic or filter by closing the connection that the clock shares.
local PLAIN = "^[^#+%z]+$"

-- @build part publishing
function exports.isTopic(topic)
  return topic:find(PLAIN)
end

-- @build part subscribing
function exports.isFilter(filter)
  local plain = ("/" .. filter .. "/"):gsub("/#/$", "/"):gsub("/%+%f[/]", "/")
  return filter ~= "" and plain:find(PLAIN)
end

-- @build part messages
function exports.matches(filter, topic)
  local nextLevel = (topic .. "/"):gmatch("(.-)/")
  for wanted in (filter .. "/"):gmatch("(.-)/") do
    if wanted == "#" then return true end
    local level = nextLevel()
    if not level or (wanted ~= level and wanted ~= "+") then return false end
  end
  return not nextLevel()
end

return exports
