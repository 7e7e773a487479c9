-- The `CalendarPort` of core/calendar/port.ts. There is no `Date`, so the zone is the settings'.
local rules = require("../core/calendar/zone")
local shared = require("./shared")
local port = {}

local timer = {}
local zone, setTimer, callApp

local function numbersIn(text)
  local numbers = {}
  for digits in text:gmatch("-?%d+") do numbers[#numbers + 1] = tonumber(digits) end
  return numbers
end

function port.start(clock)
  local settings = file.exists(shared.SETTINGS_FILE) and dofile(shared.SETTINGS_FILE) or {}
  zone = numbersIn(settings.zone or "0")
  setTimer, callApp, port.warn = clock.shared()
end

function port.aheadMsAt(timeMs)
  return rules.aheadMsIn(zone, timeMs)
end

function port.wakeAfter(delayMs, fn)
  setTimer(timer, function() callApp(fn, true) end, delayMs)
end

function port.noteWoken() end

function port.fieldsOf(time)
  if type(time) == "string" and (time:find("^%d%d:%d%d$") or time:find("^%d%d:%d%d:%d%d$")) then
    return numbersIn(time)
  end
end

function port.contains(text, part)
  return text:find(part, 1, true) ~= nil
end

port.keysOf = shared.keysOf
port.filter = shared.filter

return port
