-- driftlock's init.lua, format 1. It starts app.lua.
local DEEP_SLEEP_WAKE = 5
local _, reason = node.bootreason()

local function start()
  local level = node.stripdebug()
  -- Names and line numbers would take more heap than there is.
  node.stripdebug(3)
  for name in ("FILES"):gmatch("%S+") do package.preload[name] = node.LFS.get(name) end
  for name in ("MODULES"):gmatch("%S+") do require(name) end
  node.stripdebug(level)
  dofile("app.lua")
end

-- The wait lets `driftlock flash` stop an app that keeps restarting the board.
driftlock_start = tmr.create()
driftlock_start:alarm(reason == DEEP_SLEEP_WAKE and 1 or 1000, tmr.ALARM_SINGLE, function()
  driftlock_start = nil
  local isFine, cause = pcall(start)
  if not isFine then print("Uncaught " .. tostring(cause)) end
end)
