-- The `OutboxPort` of core/outbox/port.ts, on SPIFFS. A power cut while it rewrites a page can lose
-- the whole page, so files are only ever added to. A segment's marks are a second file's bytes.
local format = require("../core/outbox/format")
local payload = require("./payload")
local topics = require("./topics")
local port = {}

-- SPIFFS has megabytes, but a list of the segments must fit in the heap.
local SEGMENTS_MAX = 48
-- The largest prime below 2^24, so that a step of the hash stays exact.
local HASH_PRIME = 16777213
-- The firmware sends no packet over 1,460 bytes.
local SENDABLE_BYTES_MAX = 1454
local messageBytesMax, publish, takePublished, setTimer, callApp

local function nameOf(segment)
  return format.SEGMENT_PREFIX .. format.OUTBOX_FORMAT .. "." .. segment
end

local function sizeOf(name)
  local stat = file.stat(name)
  return stat and stat.size or 0
end

local function append(name, bytes)
  local handle = file.open(name, "a")
  if handle then
    handle:write(bytes)
    handle:close()
  end
end

function port.start(clock, onPublished)
  publish, takePublished = clock.publish, onPublished
  local _, packetBytesMax
  setTimer, callApp, port.warn, _, _, _, packetBytesMax = clock.shared()
  messageBytesMax = math.min(packetBytesMax - format.PACKET_HEAD_BYTES, SENDABLE_BYTES_MAX)
end

function port.list()
  local segments = {}
  for name in pairs(file.list("^driftlock%.out%d+%.%d+%+?$")) do
    local segment = tonumber(name:match("%.(%d+)"))
    if name == nameOf(segment) then
      segments[#segments + 1] = segment
    elseif name ~= nameOf(segment) .. format.DELIVERED then
      error("driftlock: " .. name .. " has a newer format", 0)
    elseif not file.exists(nameOf(segment)) then
      file.remove(name)
    end
  end
  return segments
end

function port.hasRoom(count, sizeBytes)
  local freeBytes, _, totalBytes = file.fsinfo()
  return count < SEGMENTS_MAX
    and count * format.SEGMENT_BYTES + sizeBytes <= totalBytes * format.CAPACITY_SHARE
    and freeBytes - sizeBytes >= totalBytes * format.RESERVED_SHARE
end

function port.read(segment, at, length)
  local handle = file.open(nameOf(segment), "r")
  if not handle then return "" end
  local bytes = handle:seek("set", at) == at and handle:read(length)
  handle:close()
  return bytes or ""
end

-- Closing reports no failure, and a torn write may have left bits set past the file's end. So only
-- reading it back proves that it is there.
function port.write(segment, at, bytes)
  local name = nameOf(segment)
  if at == 0 then file.remove(name) end
  local gap = at - sizeOf(name)
  if gap < 0 then return false end
  append(name, ("\255"):rep(gap) .. bytes)
  return port.read(segment, at, #bytes) == bytes
end

function port.mark(segment)
  append(nameOf(segment) .. format.DELIVERED, format.DELIVERED)
end

function port.isMarked(segment, _, index)
  return index < sizeOf(nameOf(segment) .. format.DELIVERED)
end

-- Its marks go at the next `list`.
function port.erase(segment)
  file.remove(nameOf(segment))
end

function port.tidy() end

function port.pack(topic, data)
  if type(topic) ~= "string" or not topics.isTopic(topic) then error("driftlock: bad topic " .. tostring(topic), 0) end
  local message = topic .. format.TOPIC_END .. payload.textOf(data)
  if #message > messageBytesMax then
    error("driftlock: a message of " .. #message .. " bytes is too large", 0)
  end
  return message
end

function port.publish(message)
  local topic, data = message:match("(.-)" .. format.TOPIC_END .. "(.*)")
  return publish(topic, data, { qos = 1 }, takePublished)
end

function port.hash(bytes)
  local hash = #bytes
  for at = 1, #bytes do hash = (hash * 257 + bytes:byte(at)) % HASH_PRIME end
  return hash
end

function port.toNumber(digits)
  return tonumber(digits:match("^%d+") or 0)
end

function port.later(fn, delayMs)
  setTimer({}, function() callApp(fn) end, delayMs)
end

return port
