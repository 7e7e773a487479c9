-- The part `driftlock-values`: the `Values` of core/values/port.ts.
local canonical = require("./canonical")
local limits = require("../core/values/port")
local shared = require("./shared")
local json = require("driftlock-json")

-- By `sizeOf`. docs/internals/calibration.md has what a step was measured to take.
local STATE_BYTES_MAX = 800
local ALL_BITS = 0xffffffff

local builtInPcall, builtInTable = pcall, table

-- The `bit` module is optional, so the CRC is kept as eight hexadecimal digits, lowest first. A digit is
-- a letter from a to p, so that the two tables are text, which stays in flash.
local ZERO, FIFTEEN = 97, 112
local XOR_ROW_BYTES, STEPS_ROW_BYTES = 17, 9
local XOR = [[
abcdefghijklmnop
badcfehgjilknmpo
cdabghefklijopmn
dcbahgfelkjiponm
efghabcdmnopijkl
fehgbadcnmpojilk
ghefcdabopmnklij
hgfedcbaponmlkji
ijklmnopabcdefgh
jilknmpobadcfehg
klijopmncdabghef
lkjiponmdcbahgfe
mnopijklefghabcd
nmpojilkfehgbadc
opmnklijghefcdab
ponmlkjihgfedcba
]]
-- What the polynomial 0xedb88320 makes of each digit, in four shifts.
local STEPS = [[
aaaaaaaa
egabhlnb
imacogld
mkadjngc
ajbemngh
epbflglg
ifbgclne
mdbhfaaf
acdiilno
eedjpaap
iodkgngn
midlbglm
alcmeglj
encndngi
ihcokaak
mbcpnlnl
]]

local function digest(text)
  local byte, xor, start = string.byte, XOR, 1 - (XOR_ROW_BYTES + 1) * ZERO
  local crc = { FIFTEEN, FIFTEEN, FIFTEEN, FIFTEEN, FIFTEEN, FIFTEEN, FIFTEEN, FIFTEEN, ZERO }
  for at = 1, #text do
    local code = byte(text, at)
    local high = math.floor(code / 16)
    for half = 1, 2 do
      local digit = ZERO + (half == 1 and code - 16 * high or high)
      local row = STEPS_ROW_BYTES * (byte(xor, XOR_ROW_BYTES * crc[1] + digit + start) - ZERO)
      for place = 1, 8 do crc[place] = byte(xor, XOR_ROW_BYTES * crc[place + 1] + byte(STEPS, row + place) + start) end
    end
  end
  local sum = 0
  for place = 8, 1, -1 do sum = sum * 16 + crc[place] - ZERO end
  return ALL_BITS - sum
end

local function sizeOf(text)
  local size = #text
  for _ in text:gmatch("[,:[{]") do size = size + limits.MARK_BYTES end
  return size
end

local function workOf(text)
  local work = limits.ESCAPE_WORK * select(2, text:gsub("\\u", ""))
  for token in text:gmatch("[:,[]%-*%d+[.e]%-*%d+") do
    work = work + limits.WORK_PER_POWER_OF_TEN * math.min(token:match("e%-*(%d+)") or 0, limits.POWER_OF_TEN_MAX)
      + (#token > limits.SHORT_FRACTION_LENGTH_MAX and limits.LONG_FRACTION_WORK or limits.SHORT_FRACTION_WORK)
  end
  return work + sizeOf(text) * (work > 0 and 3 or text:find("[:[{]", 2) and 2 or 1)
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
  if node.heap() < shared.STEP_BYTES_MIN + shared.STEP_BYTES_PER_BYTE * (sizeOf(stateText) + sizeOf(commandText)) then return nil end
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
  workOf = workOf,
  stateBytesMax = STATE_BYTES_MAX,
  step = step,
  null = canonical.null,
  list = json.list,
}
