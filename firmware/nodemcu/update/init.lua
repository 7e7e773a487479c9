-- driftlock's init.lua, format 1, with an updater. No update changes this file.
if not file.exists("driftlock.updating") then
  -- A flash may restart the board before it has written that file.
  local isFine, cause = pcall(dofile, "driftlock-init.lua")
  return isFine or print("driftlock: " .. tostring(cause))
end

-- The wait lets `driftlock flash` end the update.
driftlock_start = tmr.create()
driftlock_start:alarm(1000, tmr.ALARM_SINGLE, function()
  driftlock_start = nil
  return dofile(dofile("driftlock-update-boot.lc"))
end)
