local wire = require("../core/wire")
local shared = require("./shared")
local exports = {}

local SETTINGS_FILE = shared.SETTINGS_FILE
local SETTINGS_FORMAT = 1
local PACKET_BYTES_MAX_DEFAULT = shared.PACKET_BYTES_MAX_DEFAULT

-- @build part start
function exports.readSettings(overrides)
  local stored = file.exists(SETTINGS_FILE) and dofile(SETTINGS_FILE) or { format = SETTINGS_FORMAT }
  if stored.format ~= SETTINGS_FORMAT then error("driftlock: unknown format of " .. SETTINGS_FILE, 0) end
  local settings = {
    prefix = wire.DEFAULT_PREFIX,
    intervalMs = wire.DEFAULT_INTERVAL_MS,
    packetBytesMax = PACKET_BYTES_MAX_DEFAULT,
    config = {},
  }
  for name, value in pairs(stored) do settings[name] = value end
  for name, value in pairs(overrides or {}) do settings[name] = value end
  if not (settings.id and settings.broker and settings.rating) then
    error("driftlock: needs id, broker and rating", 0)
  end
  return settings
end

return exports
