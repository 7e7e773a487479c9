-- NodeMCU's `floor` goes through a 32-bit integer, and `%` is built on it, so both are wrong for
-- dates. The build sends every `%` and `math` function of a module here.
local exports = {}

-- From here up, a double has no fraction.
local WHOLE_FROM = 4503599627370496

exports.abs = math.abs
exports.max = math.max
exports.min = math.min
exports.sqrt = math.sqrt

function exports.floor(value)
  -- As `math.floor` does, it takes the text of a number.
  value = value + 0
  if value >= WHOLE_FROM or value <= -WHOLE_FROM then return value end
  local shift = value < 0 and -WHOLE_FROM or WHOLE_FROM
  local nearest = value + shift - shift
  return nearest > value and nearest - 1 or nearest
end

function exports.modulo(value, divisor)
  return value - exports.floor(value / divisor) * divisor
end

return exports
