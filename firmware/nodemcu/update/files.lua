-- The files that an update may replace, and the way back to the old ones.
--
-- Old files are copied aside, not renamed. SPIFFS renames by writing a second header and then deleting
-- the first, so a cut can leave two names for one content, and removing either then destroys both.
local names = require("../../core/update/nodemcu-files")
local notes = require("./notes")
local exports = {}

local BLOCK_BYTES = 512
exports.ABSENT = "0"
exports.WAY_BACK_PATTERN = "^driftlock%.old"

function exports.isReplaceable(name)
  if name:find(names.UPDATER_PREFIX, 1, true) then return false end
  return name == "app.lua" or name == "driftlock.build" or name == "driftlock-settings.lua"
    or name == names.START_FILE or name:find("^driftlock[%l-]*%.lc$")
end

-- It stands in for the wire's CRC, which in Lua would take seconds.
function exports.checksumOf(digest)
  local first, second, third, fourth = digest:byte(1, 4)
  return ("%.0f"):format(((first * 256 + second) * 256 + third) * 256 + fourth)
end

function exports.checksumOfFile(name)
  tmr.wdclr()
  return file.exists(name) and exports.checksumOf(crypto.fhash("SHA1", name)) or exports.ABSENT
end

-- Returns whether the copy has this checksum.
function exports.copy(from, to, checksum)
  local source, target = file.open(from), file.open(to, "w")
  while source and target do
    local block = source:read(BLOCK_BYTES)
    if not (block and target:write(block)) then break end
    tmr.wdclr()
  end
  if source then source:close() end
  if target then target:close() end
  return exports.checksumOfFile(to) == checksum
end

-- The list goes first, so that it never names a copy that has gone.
function exports.dropWayBack()
  file.remove(names.WAY_BACK_FILE)
  for name in pairs(file.list(exports.WAY_BACK_PATTERN)) do
    file.remove(name)
    tmr.wdclr()
  end
end

-- The counter of the update that it undoes, and `,name,checksum` for each file.
function exports.readWayBack()
  local counter, list = (notes.readWhole(names.WAY_BACK_FILE) or ""):match("^(%d+)(.*)")
  return counter and tonumber(counter), list
end

-- Whether each old file is in its place or has its copy. An app or its owner may have tidied one away.
function exports.canBringBack(list)
  local index = 0
  for name, checksum in list:gmatch(",([^,]+),(%d+)") do
    index = index + 1
    local isAtHand = checksum == exports.ABSENT or exports.checksumOfFile(names.WAY_BACK_FILE .. index) == checksum
    if not (isAtHand or exports.checksumOfFile(name) == checksum) then return false end
  end
  return true
end

-- It may be cut and begun again at any write.
function exports.bringBack(list)
  for name, checksum in list:gmatch(",([^,]+),(%d+)") do
    if exports.checksumOfFile(name) ~= checksum then file.remove(name) end
  end
  local index = 0
  for name, checksum in list:gmatch(",([^,]+),(%d+)") do
    index = index + 1
    local isBack = checksum == exports.ABSENT or file.exists(name)
    if not (isBack or exports.copy(names.WAY_BACK_FILE .. index, name, checksum)) then
      -- The new app has used up the room, and a rename needs none.
      file.remove(name)
      file.rename(names.WAY_BACK_FILE .. index, name)
    end
  end
end

return exports
