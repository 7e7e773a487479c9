-- What the order and group modules borrow from the time module, and what both need of lists.
local exports = {}

function exports.borrowFrom(clock)
  exports.setTimer, exports.callApp, exports.warn, exports.matches = clock.shared()
end

function exports.filter(list, keeps)
  local kept = {}
  for _, item in ipairs(list) do
    if keeps(item) then kept[#kept + 1] = item end
  end
  return kept
end

return exports
