-- JSON. `sjson` is not in the default firmware, and keeps too few digits for a time.
local exports = {}

-- Each level of nesting takes stack, which is heap.
local DEPTH_MAX = 16
-- A list may have this many holes. Past that, a table's numbers are taken for names.
local HOLES_MAX = 16
-- What may follow a backslash, and what each stands for. A table would take heap.
local ESCAPES = 'bfnrt"\\/'
local ESCAPED = '\b\f\n\r\t"\\/'

-- Marks a table as a list even when it is empty.
local LIST = {}

function exports.list(items)
  return setmetatable(items or {}, LIST)
end

local function escapeCharacter(character)
  return character:find('["\\]') and "\\" .. character or ("\\u%04x"):format(character:byte())
end

local function encodeNumber(value)
  if value - value ~= 0 then return "null" end
  if value == math.floor(value) and math.abs(value) < 1e18 then return ("%.0f"):format(value) end
  local text = ("%.15g"):format(value)
  return tonumber(text) == value and text or ("%.17g"):format(value)
end

-- The length of a list, or nil for a record.
local function lengthOf(items)
  local length, count = 0, 0
  for key in pairs(items) do
    if type(key) ~= "number" or key < 1 or key % 1 ~= 0 then return nil end
    length, count = math.max(length, key), count + 1
  end
  return (count > 0 or getmetatable(items) == LIST) and length <= count + HOLES_MAX and length or nil
end

local function encode(value, depth)
  local kind = type(value)
  if kind == "string" then return '"' .. value:gsub('[%c"\\]', escapeCharacter) .. '"' end
  if kind == "number" then return encodeNumber(value) end
  if kind ~= "table" then return kind == "boolean" and tostring(value) or "null" end
  if depth > DEPTH_MAX then error("driftlock: a table holds itself, or is nested too deeply", 0) end
  local parts, length = {}, lengthOf(value)
  if length then
    for index = 1, length do parts[index] = encode(value[index], depth + 1) end
    return "[" .. table.concat(parts, ",") .. "]"
  end
  for key, item in pairs(value) do
    parts[#parts + 1] = encode(tostring(key)) .. ":" .. encode(item, depth + 1)
  end
  -- Equal tables give equal text, whatever order they were filled in.
  table.sort(parts)
  return "{" .. table.concat(parts, ",") .. "}"
end

function exports.toJson(value)
  return encode(value, 1)
end

-- In the text being read, an escape below this is one byte. The rest become UTF-8.
local byteEnd

local function bytesOf(code)
  if code < byteEnd then return string.char(code) end
  local tail, lead, room = "", 0x80, 0x40
  while code >= room do
    tail = string.char(0x80 + code % 0x40) .. tail
    code, lead, room = math.floor(code / 0x40), lead + room, room / 2
  end
  return string.char(lead + code) .. tail
end

-- This and `decode` return the value and the position after it, and throw if there is none.
local function decodeString(text, at)
  -- A list of the pieces would take some fifty bytes of heap for each escape.
  local decoded = ""
  while true do
    local plain, mark, after = text:match('^([^"\\]*)(.)()', at)
    decoded = decoded .. plain
    if assert(mark) == '"' then return decoded, after end
    local escape = text:sub(after, after)
    at = after + 1
    if escape == "u" then
      local code, low = tonumber(text:match("^%x%x%x%x", at), 16), text:match("^....\\u([dD][c-fC-F]%x%x)", at)
      at = at + 4
      if low and code >= 0xd800 and code < 0xdc00 then
        code, at = 0x10000 + (code - 0xd800) * 0x400 + tonumber(low, 16) - 0xdc00, at + 6
      end
      decoded = decoded .. bytesOf(code)
    else
      local place = assert(ESCAPES:find(escape, 1, true))
      decoded = decoded .. ESCAPED:sub(place, place)
    end
  end
end

local function decode(text, at, depth)
  local first, after = text:match("^%s*(.)()", at)
  if first == '"' then return decodeString(text, after) end
  if first ~= "[" and first ~= "{" then
    local word, rest = text:match("^%s*([%w.+-]+)()", at)
    if word == "null" then return nil, rest end
    if word == "true" or word == "false" then return word == "true", rest end
    return assert(word:find("^%-?%d[%d.eE+-]*$") and tonumber(word)), rest
  end
  assert(depth <= DEPTH_MAX)
  local isList = first == "["
  local items, closer, key = isList and exports.list() or {}, isList and "]" or "}", 0
  local mark, rest = text:match("^%s*(.)()", after)
  while mark ~= closer do
    if isList then
      key = key + 1
    else
      key, after = decodeString(text, assert(text:match('^%s*"()', after)))
      after = assert(text:match("^%s*:()", after))
    end
    items[key], after = decode(text, after, depth + 1)
    mark, rest = text:match("^%s*(.)()", after)
    assert(mark == "," or mark == closer)
    after = rest
  end
  return items, rest
end

-- Anything but a JSON object or array comes back as its text.
-- Groups escape each byte on its own. With `hasCharacters`, an escape is a character, as in any JSON.
function exports.fromJson(text, hasCharacters)
  byteEnd = hasCharacters and 0x80 or 0x100
  if not text:find("^[%[{]") then return text end
  local isFine, value, after = pcall(decode, text, 1, 1)
  return isFine and not text:find("%S", after) and value or text
end

return exports
