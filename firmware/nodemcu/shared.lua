-- What more than one module needs. Each is built with its own copy of what it uses.
local limits = require("../core/limits")
local exports = {}

-- The most that `node.random` can draw.
exports.BOOT_ID_MAX = 2147483647

local LIFE_LENGTH_MAX = 8

exports.SETTINGS_FILE = "driftlock-settings.lua"
exports.PACKET_BYTES_MAX_DEFAULT = 1536
-- The heap that a replica's step takes, and how that grows with the size of its state and command.
exports.STEP_BYTES_MIN = 4500
exports.STEP_BYTES_PER_BYTE = 6

function exports.filter(list, keeps)
  local kept = {}
  for _, item in ipairs(list) do
    if keeps(item) then kept[#kept + 1] = item end
  end
  return kept
end

function exports.isName(text)
  return type(text) == "string" and #text <= limits.NAME_LENGTH_MAX and text:find("^[%w_-]+$") ~= nil
end

function exports.keysOf(record)
  local keys = {}
  for key in pairs(record) do keys[#keys + 1] = key end
  return keys
end

function exports.remove(record, key)
  record[key] = nil
end

function exports.lifeOf(lives, name)
  local _, last = lives:find(" " .. name:match("[^/]*") .. ":", 1, true)
  return last and lives:sub(last + 1, last + LIFE_LENGTH_MAX):match("[%w_]*") or ""
end

return exports
