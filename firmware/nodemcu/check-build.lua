-- Runs before the time module, and refuses a firmware that would keep wrong time in silence.
do
  local probe = tonumber("16777216.5")
  if probe == nil then
    error("driftlock needs doubles, and this is an integer build: undefine LUA_NUMBER_INTEGRAL", 0)
  elseif probe == 16777216 then
    error("driftlock needs doubles, and this build has 32-bit floats: define LUA_NUMBER_64BITS", 0)
  elseif not (tmr and tmr.now and wifi and mqtt and file and node) then
    error("driftlock needs an ESP8266 build with file, mqtt, node, tmr and wifi", 0)
  end
end
