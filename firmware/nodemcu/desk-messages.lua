-- What the operator asks of the board.
local deskWire = require("../core/desk-wire")
local updaterFiles = require("../core/update/nodemcu-files")
local updateWire = require("../core/update/wire")
local wire = require("../core/wire")
local console = require("./console")
local desk = require("./desk")
local errors = require("./errors")
local exports = {}

-- @build part desk
local function takeUpdate(text)
  if not (crypto and file.exists(updaterFiles.ANSWER_FILE)) then return desk.tell(updateWire.NO_UPDATER) end
  collectgarbage()
  if node.heap() < updaterFiles.ANSWER_HEAP_BYTES then return desk.tell(updateWire.LOW_MEMORY) end
  local answer, onSent = dofile(updaterFiles.ANSWER_FILE)(text)
  if answer then return desk.tell(answer, onSent) end
end

-- @build part desk
function exports.takeFromDesk(state, text)
  desk.topic = state.prefix .. wire.APP_TOPIC .. state.id
  local kind, digits = text:match("^(.?)(%d*)")
  if kind == deskWire.ASK_REPORT then return errors.report() end
  if kind == deskWire.WATCH and digits ~= "" then return console.renew(tonumber(digits)) end
  if kind == updateWire.UPDATE_MARK then return takeUpdate(text) end
end

return exports
