-- The part `driftlock-values`: the `Values` of core/values/port.ts.
local canonical = require("./canonical")
local limits = require("../core/values/port")
local json = require("driftlock-json")

-- By `sizeOf`. docs/figures.md has what a step was measured to take.
local STATE_BYTES_MAX = 1200
local HEAP_BYTES_PER_BYTE = 4
local HEAP_BYTES_MIN = 1500
local CRC_POLYNOMIAL = 0xedb88320
local ALL_BITS = 0xffffffff

local builtInPcall, builtInTable = pcall, table

-- The `bit` module is optional, so the CRC is kept as eight hexadecimal digits, lowest first.
local XOR, STEPS

local function xor(a, b)
  local result, place = 0, 1
  while a + b > 0 do
    if a % 2 ~= b % 2 then result = result + place end
    a, b, place = math.floor(a / 2), math.floor(b / 2), place * 2
  end
  return result
end

-- As strings, the tables take a byte an entry.
local function makeTables()
  local xors, steps = "", ""
  for a = 0, 15 do
    for b = 0, 15 do xors = xors .. string.char(xor(a, b)) end
    local crc = a
    for _ = 1, 4 do crc = xor(math.floor(crc / 2), crc % 2 * CRC_POLYNOMIAL) end
    for _ = 1, 8 do steps, crc = steps .. string.char(crc % 16), math.floor(crc / 16) end
  end
  XOR, STEPS = xors, steps
end

local function digest(text)
  if not XOR then makeTables() end
  local byte, crc = string.byte, { 15, 15, 15, 15, 15, 15, 15, 15, 0 }
  for at = 1, #text do
    local code = byte(text, at)
    local high = math.floor(code / 16)
    for half = 1, 2 do
      local row = 8 * byte(XOR, 16 * crc[1] + (half == 1 and code - 16 * high or high) + 1)
      for place = 1, 8 do crc[place] = byte(XOR, 16 * crc[place + 1] + byte(STEPS, row + place) + 1) end
    end
  end
  local sum = 0
  for place = 8, 1, -1 do sum = sum * 16 + crc[place] end
  return ALL_BITS - sum
end

local function sizeOf(text)
  local size = #text
  for _ in text:gmatch("[,:[{]") do size = size + limits.MARK_BYTES end
  return size
end

-- Lua's own order of keys depends on how a table was filled, and its `sort` shuffles ties.

local function orderedPairs(holder)
  local keys, at = canonical.orderedKeys(holder), 0
  return function()
    repeat at = at + 1 until keys[at] == nil or holder[keys[at]] ~= nil
    if keys[at] ~= nil then return keys[at], holder[keys[at]] end
  end
end

local function isLess(a, b) return a < b end

local function stableSort(list, isBefore)
  isBefore = isBefore or isLess
  for last = 2, #list do
    local item, at = list[last], last
    while at > 1 and isBefore(item, list[at - 1]) do list[at], at = list[at - 1], at - 1 end
    list[at] = item
  end
end

local STABLE_TABLE = setmetatable({ sort = stableSort }, { __index = builtInTable })

-- A reducer that catches errors must not hide a shortage.
local wasShort

local function noteShortage(isFine, ...)
  local cause = ...
  if not isFine and type(cause) == "string" then
    wasShort = wasShort or cause:find("not enough memory", 1, true) or cause:find("stack overflow", 1, true)
  end
  return isFine, ...
end

local function watchedPcall(...)
  return noteShortage(builtInPcall(...))
end

local function apply(reducer, stateText, commandText)
  pairs, table, pcall = orderedPairs, STABLE_TABLE, watchedPcall
  local value = canonical.fromCanonical(stateText)
  local after = reducer(value, canonical.fromCanonical(commandText))
  if after ~= nil then value = after end
  return { text = canonical.toCanonical(value, stateText) }
end

local function step(reducer, stateText, commandText)
  if node.heap() < HEAP_BYTES_MIN + HEAP_BYTES_PER_BYTE * (sizeOf(stateText) + sizeOf(commandText)) then return nil end
  local ownPairs, ownTable, ownPcall = rawget(_G, "pairs"), rawget(_G, "table"), rawget(_G, "pcall")
  wasShort = false
  local isFine, outcome = watchedPcall(apply, reducer, stateText, commandText)
  pairs, table, pcall = ownPairs, ownTable, ownPcall
  if wasShort then return nil end
  return isFine and outcome or { error = outcome }
end

return {
  toCanonical = canonical.toCanonical,
  fromCanonical = canonical.fromCanonical,
  digest = digest,
  sizeOf = sizeOf,
  stateBytesMax = STATE_BYTES_MAX,
  step = step,
  null = canonical.null,
  list = json.list,
}
