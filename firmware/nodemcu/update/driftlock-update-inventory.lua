-- What the desk needs to know before it plans an update.
local names = require("../../core/update/nodemcu-files")
local wire = require("../../core/update/wire")
local files = require("./files")

-- Nil unless the app runs its modules from there. START_FILE names the build that it would.
local function describeLfs()
  local readBuild = node.LFS.get("driftlock-build")
  if not (readBuild and (file.getcontents(names.START_FILE) or ""):find(readBuild(), 1, true)) then return end
  local entry = names.LFS_ENTRY .. "/" .. readBuild()
  for _, name in ipairs(node.LFS.list()) do
    if name:find("^driftlock[%l-]*$") then entry = entry .. "/" .. name:match("^driftlock(.*)") end
  end
  return entry
end

-- Returns the fields of an INVENTORY, each after a comma.
return function(mac)
  local lfs = describeLfs()
  local listed = lfs and "," .. lfs .. ",0,0" or ""
  local roomBytes = file.fsinfo()
  for _, bytes in pairs(file.list(files.WAY_BACK_PATTERN)) do roomBytes = roomBytes + bytes end
  -- A list of all files could be larger than the heap.
  for _, pattern in ipairs({ "^app%.lua$", "^driftlock%.build$", "^driftlock.*%.lua$", not lfs and "^driftlock.*%.lc$" or nil }) do
    for name, bytes in pairs(file.list(pattern)) do
      if files.isReplaceable(name) then listed = listed .. "," .. name .. "," .. bytes .. "," .. files.checksumOfFile(name) end
    end
  end
  local link = dofile(names.LINK_FILE)
  return "," .. wire.UPDATE_FORMAT .. ",NODEMCU_LUA,0,0,0," .. roomBytes .. "," .. link.broker
    .. "," .. files.checksumOf(crypto.hash("SHA1", link.ssid or ""))
    .. "," .. mac(wire.WIFI_TAG_KIND .. "," .. (link.wifiPassword or "")):sub(1, wire.WIFI_TAG_DIGITS) .. listed
end
