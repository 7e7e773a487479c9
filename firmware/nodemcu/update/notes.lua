-- How far an update has come. Each note is a file of its own that is written once, so a cut can cost
-- only the note that it interrupts. Those of the highest counter count.
local names = require("../../core/update/nodemcu-files")
local exports = {}

exports.BEGUN = "begun"
exports.UNDO = "undo"
-- The updater has had its boot.
exports.ENTERED = "entered"
-- The new files are whole. Its text is `syncMs,steadyMs`.
exports.WRITTEN = "written"
exports.TRIED = "tried"
exports.SYNCED = "synced"
-- It stands once UPDATING_FILE has gone. Until then a cause overrules it.
exports.KEPT = "kept"
exports.CAUSE = "cause"

local NOTE_PATTERN = "^driftlock%.u(%d+)%."

function exports.highestCounter()
  local highest = 0
  for name in pairs(file.list(NOTE_PATTERN)) do
    local counter = tonumber(name:match(NOTE_PATTERN))
    if counter > highest then highest = counter end
  end
  return highest
end

-- Nil unless it is there up to its last byte.
function exports.readWhole(name)
  return (file.getcontents(name) or ""):match("^(.*)%z$")
end

-- Returns whether it is there. Only reading it back shows that a cached write has failed.
function exports.writeWhole(name, text)
  file.putcontents(name, text .. "\0")
  return exports.readWhole(name) == text
end

function exports.read(counter, word)
  return exports.readWhole(names.NOTE_PREFIX .. counter .. "." .. word)
end

function exports.write(counter, word, text)
  return exports.writeWhole(names.NOTE_PREFIX .. counter .. "." .. word, text or "")
end

-- Even a cause that was cut short, or had no room, sends the app back.
function exports.hasFailed(counter)
  return file.exists(names.NOTE_PREFIX .. counter .. "." .. exports.CAUSE)
end

function exports.dropAllBut(counter)
  for name in pairs(file.list(NOTE_PATTERN)) do
    if tonumber(name:match(NOTE_PATTERN)) ~= counter then file.remove(name) end
  end
end

return exports
