-- Canonical text, as core/values/port.ts defines it.
local decimal = require("../core/values/decimal")
local limits = require("../core/values/port")
local json = require("driftlock-json")
local exports = {}

local LIST = getmetatable(json.list())
-- The bytes with a short escape, and what follows the backslash for each. A table would take heap.
local ESCAPED = '\b\t\n\f\r"\\'
local ESCAPES = 'btnfr"\\'
-- By the number of tail bytes. A lower code has a shorter form.
local LOWEST_CODES = { 0x80, 0x800, 0x10000 }
-- A reducer runs with another in its place.
local sort = table.sort

-- JSON's null, where nil would leave a hole or no key.
exports.null = setmetatable({}, { __tostring = function() return "null" end })

local function writeNumber(value)
  if value == 0 then return "0" end
  local size = math.abs(value)
  if size == math.floor(size) and size < decimal.SAFE_END then return ("%.0f"):format(value) end
  local parts = decimal.toDecimal(size)
  local all = ("%d%09d"):format(parts.upper, parts.lower)
  local digits, zeros = all:match("^0*(.-)(0*)$")
  local sign, power = value < 0 and "-" or "", parts.power + #zeros
  if power >= 0 or power < -decimal.EXACT_POWER_MAX then return ("%s%se%d"):format(sign, digits, power) end
  digits = ("0"):rep(math.max(0, 1 - power - #digits)) .. digits
  return sign .. digits:sub(1, power - 1) .. "." .. digits:sub(power)
end

local function readNumber(text)
  local sign, whole, places, power = text:match("^(%-?)(%d+)%.?(%d*)e?(.*)")
  local digits = whole .. places
  local upper, lower = digits:sub(1, -decimal.LOWER_DIGITS - 1), digits:sub(-decimal.LOWER_DIGITS)
  local size = decimal.fromDecimal(tonumber(upper) or 0, tonumber(lower), tonumber(power) or -#places)
  return sign == "" and size or -size
end

-- Gives nothing unless the bytes are one character of UTF-8.
local function escapeCharacter(bytes)
  local code = bytes:byte()
  local tails = code < 0xc0 and 0 or code < 0xe0 and 1 or code < 0xf0 and 2 or code < 0xf8 and 3 or 0
  if tails == 0 or #bytes ~= tails + 1 then return nil end
  code = code % ({ 0x20, 0x10, 0x08 })[tails]
  for at = 2, #bytes do code = code * 0x40 + bytes:byte(at) - 0x80 end
  if code < LOWEST_CODES[tails] or code > 0x10ffff or (code >= 0xd800 and code < 0xe000) then return nil end
  if code < 0x10000 then return ("\\u%04X"):format(code) end
  return ("\\u%04X\\u%04X"):format(0xd800 + math.floor((code - 0x10000) / 0x400), 0xdc00 + code % 0x400)
end

local function escapeAscii(byte)
  local place = ESCAPED:find(byte, 1, true)
  return place and "\\" .. ESCAPES:sub(place, place) or ("\\u%04X"):format(byte:byte())
end

local function isIndex(key)
  return key == "0" or key:find("^[1-9]%d*$") ~= nil and tonumber(key) <= limits.INDEX_MAX
end

-- Lua's own numeric keys come first.
local function rankOf(key)
  return type(key) == "number" and 1 or type(key) ~= "string" and 4 or isIndex(key) and 2 or 3
end

local function isBefore(a, b)
  local rank, otherRank = rankOf(a), rankOf(b)
  if rank ~= otherRank then return rank < otherRank end
  if rank == 2 and #a ~= #b then return #a < #b end
  return rank < 4 and a < b
end

function exports.orderedKeys(holder, nulls)
  local keys = {}
  for key in next, holder do keys[#keys + 1] = key end
  for key in next, nulls or {} do
    if holder[key] == nil then keys[#keys + 1] = key end
  end
  sort(keys, isBefore)
  return keys
end

local function read(text, at)
  local first = text:sub(at, at)
  if first == '"' then
    local stop = text:find('["\\]', at + 1)
    if text:sub(stop, stop) == '"' then return text:sub(at + 1, stop - 1), stop + 1 end
    while text:sub(stop, stop) == "\\" do stop = text:find('["\\]', stop + 2) end
    -- It gives back its text if it fails, and sound text fails only for want of memory.
    local list = json.fromJson("[" .. text:sub(at, stop) .. "]", true)
    return list[1] or error("not enough memory", 0), stop + 1
  end
  if first ~= "[" and first ~= "{" then
    local word, after = text:match("^([%w.-]+)()", at)
    if word == "null" then return nil, after end
    if word == "true" or word == "false" then return word == "true", after end
    return readNumber(word), after
  end
  local holder, nulls = first == "[" and json.list() or {}, nil
  if text:find("^[%]}]", at + 1) then return holder, at + 2 end
  repeat
    local key, item = #holder + 1, nil
    if first == "{" then key, at = read(text, at + 1) end
    item, at = read(text, at + 1)
    if item ~= nil then
      holder[key] = item
    elseif first == "[" then
      holder[key] = exports.null
    else
      -- It reads as nil, and is written as null again for as long as it stays nil.
      nulls = nulls or {}
      nulls[key] = true
    end
  until text:sub(at, at) ~= ","
  return nulls and setmetatable(holder, { nulls = nulls }) or holder, at + 1
end

function exports.fromCanonical(text)
  return (read(text, 1))
end

local function refuse(what, path)
  local steps = ""
  for _, key in ipairs(path) do steps = steps .. (type(key) == "number" and "[" .. key .. "]" or "." .. key) end
  error("driftlock: " .. what .. (steps == "" and "" or " at " .. steps) .. " cannot be replicated", 0)
end

local function quote(text, path)
  text = text:gsub('[%c"\\]', escapeAscii):gsub("[\128-\255][\128-\191]*", escapeCharacter)
  if text:find("[\128-\255]") then refuse("broken Unicode", path) end
  return '"' .. text .. '"'
end

-- `{}` may be either. In a new state, it is what stood in its place before.
local function wasList(job)
  if not job.formerText then return false end
  job.former = job.former or exports.fromCanonical(job.formerText)
  local value = job.former
  for _, key in ipairs(job.path) do value = type(value) == "table" and value[key] end
  return getmetatable(value) == LIST
end

local function writeLeaf(value, path)
  local kind = type(value)
  if value == nil or value == exports.null then return "null" end
  if kind == "boolean" then return tostring(value) end
  if kind == "string" then return quote(value, path) end
  if kind ~= "number" then refuse("a " .. kind, path) end
  if value - value == 0 then return writeNumber(value) end
  refuse(value ~= value and "NaN" or value < 0 and "-Infinity" or "Infinity", path)
end

-- It appends to one text, since a list of the pieces would take several times the heap.
local function write(job, value, lead)
  local path = job.path
  if type(value) ~= "table" or value == exports.null then
    job.text = job.text .. lead .. writeLeaf(value, path)
    return
  end
  local meta, depth = getmetatable(value), #path + 1
  if meta and meta ~= LIST and not meta.nulls then refuse("an instance", path) end
  if depth > limits.DEPTH_MAX then
    refuse(job.holders[value] and "a cycle" or "nesting over " .. limits.DEPTH_MAX .. " deep", path)
  end
  local firstKey, count = next(value), 0
  local isList = meta == LIST or type(firstKey) == "number" or firstKey == nil and not meta and wasList(job)
  for key in next, value do
    count = count + 1
    if type(key) ~= (isList and "number" or "string") then refuse("a table with mixed keys", path) end
  end
  local names = not isList and exports.orderedKeys(value, meta and meta.nulls)
  job.text, job.holders[value] = job.text .. lead .. (isList and "[" or "{"), true
  for at = 1, isList and count or #names do
    local key = isList and at or names[at]
    path[depth] = key
    local isLongNumber = not isList and #key > limits.KEY_DIGITS_MAX and key:find("^[1-9]%d*$")
    if isLongNumber or key == "__proto__" then refuse("the key", path) end
    if isList and value[key] == nil then refuse("a hole", path) end
    write(job, value[key], (at > 1 and "," or "") .. (isList and "" or quote(key, path) .. ":"))
  end
  job.text, job.holders[value], path[depth] = job.text .. (isList and "]" or "}"), nil, nil
end

function exports.toCanonical(value, formerText)
  local job = { text = "", path = {}, holders = {}, formerText = formerText }
  write(job, value, "")
  return job.text
end

return exports
