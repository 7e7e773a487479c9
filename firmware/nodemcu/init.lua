-- driftlock's init.lua, format 1. It starts app.lua.
local DEEP_SLEEP_WAKE = 5
local _, reason = node.bootreason()

local function loadModules()
  -- Any other build would only say that the modules have a bad header.
  if _VERSION ~= "Lua 5.1" or not tonumber("0.5") then
    error("driftlock needs Lua 5.1 with doubles: undefine LUA_NUMBER_INTEGRAL", 0)
  end
  -- Otherwise the firmware gives up while there is garbage to collect.
  node.egc.setmode(node.egc.ON_ALLOC_FAILURE)
  local build = node.LFS.get("driftlock-build")
  if build and build() == "BUILD" then
    setmetatable(package.preload, {
      __index = function(_, name) return name:find("^driftlock") and node.LFS.get(name) end,
    })
  end
  for name in ("MODULES"):gmatch("%S+") do
    if NEEDS_LFS and not package.preload[name] then error("LFS lacks this version's " .. name, 0) end
    require(name)
  end
end

-- The wait lets `driftlock flash` stop an app that keeps restarting the board.
driftlock_start = tmr.create()
driftlock_start:alarm(reason == DEEP_SLEEP_WAKE and 1 or 1000, tmr.ALARM_SINGLE, function()
  local isFine, cause = pcall(loadModules)
  driftlock_start, loadModules = nil, nil
  if not isFine then return print("Uncaught " .. tostring(cause)) end
  local library = require("driftlock")
  local callApp, takeCrash = unpack(library.guards)
  library.guards = nil
  node.setonerror(takeCrash)
  if driftlock_trial then driftlock_trial.start(library) end
  return callApp(dofile, "app.lua")
end)
