-- What more than one module needs. Each is built with its own copy of what it uses.
local exports = {}

-- The most that `node.random` can draw.
exports.BOOT_ID_MAX = 2147483647

exports.SETTINGS_FILE = "driftlock-settings.lua"

function exports.filter(list, keeps)
  local kept = {}
  for _, item in ipairs(list) do
    if keeps(item) then kept[#kept + 1] = item end
  end
  return kept
end

function exports.keysOf(record)
  local keys = {}
  for key in pairs(record) do keys[#keys + 1] = key end
  return keys
end

return exports
