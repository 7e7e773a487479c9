-- The twin of on-board.js.
local tell = ...
local exports = {}
local mishap
local upgrades = 0

local function bentReducer(reducer)
  if type(reducer) ~= "function" then return reducer end
  return function(state, command, ...)
    tell({ kind = "reducing" })
    if mishap == "" then return reducer(state, command, ...) end
    if mishap == "ignore" then return nil end
    if mishap == "throw" then error("unknown command", 0) end
    if mishap ~= "short" then reducer(state, command, ...) end
    error("not enough memory", 0)
  end
end

local function upgraded(options)
  if upgrades == 0 then return options end
  local copy = {}
  for key, value in pairs(options or copy) do copy[key] = value end
  copy.version = (copy.version or 1) + upgrades
  return copy
end

exports["driftlock-group"] = function(library)
  local join = library.join
  function library.join(...)
    local group = join(...)
    local replicate = group.replicate
    function group.replicate(name, initial, reducer, options)
      tell({ kind = "replicating" })
      return replicate(name, initial, bentReducer(reducer), upgraded(options))
    end
    return group
  end
end

function exports.setMishap(next)
  mishap = next
end

function exports.setUpgrades(count)
  upgrades = count
end

return exports
