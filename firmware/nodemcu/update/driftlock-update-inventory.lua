-- What the desk needs to know before it plans an update.
local names = require("../../core/update/nodemcu-files")
local wire = require("../../core/update/wire")
local files = require("./files")

-- Returns the fields of an INVENTORY, each after a comma. It is one function, since each costs heap.
return function(mac)
  local listed = ""
  -- START_FILE names the build whose modules the app runs from LFS.
  local readBuild = node.LFS.get("driftlock-build")
  local usesLfs = readBuild and (file.getcontents(names.START_FILE) or ""):find(readBuild(), 1, true)
  if usesLfs then
    listed = listed .. "," .. names.LFS_ENTRY .. "/" .. readBuild()
    for _, name in ipairs(node.LFS.list()) do
      if name:find("^driftlock[%l-]*$") then listed = listed .. "/" .. name:match("^driftlock(.*)") end
    end
    listed = listed .. ",0,0"
  end
  -- A list of all files could be larger than the heap, so even the modules come in two halves.
  for pattern in ("^app%.lua$ ^driftlock%.build$ ^driftlock.*%.lua$ "
    .. (usesLfs and "" or "^driftlock%-[a-m].*lc$ ^driftlock%-?[^a-m-].*lc$")):gmatch("%S+") do
    for name, bytes in pairs(file.list(pattern)) do
      if files.isReplaceable(name) then listed = listed .. "," .. name .. "," .. bytes .. "," .. files.checksumOfFile(name) end
    end
  end

  local roomBytes = file.fsinfo()
  for _, bytes in pairs(file.list(files.WAY_BACK_PATTERN)) do roomBytes = roomBytes + bytes end
  local link = dofile(names.LINK_FILE)
  local fields = "," .. wire.UPDATE_FORMAT .. ",NODEMCU_LUA,0,0,0,0," .. roomBytes .. "," .. link.broker
    .. "," .. files.checksumOf(crypto.hash("SHA1", link.ssid or ""))
  for _, text in ipairs({ link.wifiPassword or "", link.username or link.id, link.password or "" }) do
    fields = fields .. "," .. mac(wire.TAG_KIND .. "," .. text):sub(1, wire.TAG_DIGITS)
  end
  return fields .. listed
end
