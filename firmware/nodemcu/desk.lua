-- The board's line to its operator. A broker may hang up on a board that publishes where it must not, and
-- the firmware hides a refused subscription. So the board says nothing until the desk, or the embedded
-- broker, has spoken.
local sending = require("./sending")
local exports = {}

-- Where answers go, from then on.
exports.topic = false

-- Returns whether it is on its way. `onSent` is called once the broker has it.
-- @build part desk
function exports.tell(text, onSent)
  if not (exports.topic and sending.isOnline) then return false end
  sending.send(exports.topic, text, 0, onSent)
  return true
end

return exports
