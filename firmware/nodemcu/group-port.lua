-- The `GroupPort` of core/group/port.ts.
local json = require("driftlock-json")
local shared = require("./shared")
local OPERATIONS_MAX = require("../core/group/wire").OPERATIONS_MAX
local port = {}

-- Enough for a lock, and a command under it, until this much of the spare heap has gone too.
local CROWDED_OPERATIONS_MAX, CROWDED_BYTES_MAX = 2, 3000
local CROWDED_PACKETS_MAX = 3

local backlog

port.filter = shared.filter
port.isName = shared.isName
port.fromJson = json.fromJson

-- The time module has these already.
function port.borrowFrom(clock)
  local _
  port.setTimer, port.callApp, port.warn, _, clock.rateTolerance, backlog = clock.shared()
end

local function lackingBytes()
  local _, spareBytes = backlog()
  -- Garbage counts as used, and is slow to collect.
  if node.heap() < spareBytes then collectgarbage() end
  return spareBytes - node.heap()
end

function port.operationsMax()
  local bytes = lackingBytes()
  if bytes <= 0 then return OPERATIONS_MAX end
  return bytes <= CROWDED_BYTES_MAX and CROWDED_OPERATIONS_MAX or 0
end

function port.isBackedUp(topic)
  local count = 0
  for _, slot in ipairs((backlog())) do
    if slot == topic then count = count + 1 end
  end
  return count >= CROWDED_PACKETS_MAX and lackingBytes() > 0
end

-- It is only given lists, and a list of one nil looks like an empty table.
function port.toJson(list)
  if next(list) == nil then return "[null]" end
  return (json.toJson(list):gsub("[\128-\255]", function(byte) return ("\\u%04x"):format(byte:byte()) end))
end

function port.random()
  return node.random(shared.BOOT_ID_MAX)
end

function port.loadReplicas()
  return require("driftlock-replica").replicate
end

return port
