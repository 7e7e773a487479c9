-- JavaScript's meaning, where Lua's or typescript-to-lua's differs. A TypeScript app gets only the
-- functions that it uses. `Owner_name` stands for that member of the standard library. A callback
-- takes a `self` first.
local exports = {}

function exports.isTruthy(value)
  return value ~= nil and value ~= false and value ~= 0 and value ~= "" and value == value
end

-- Copies a local, which Lua would otherwise read only after a later operand has changed it.
function exports.copy(value) return value end

function exports.withSelf(fn)
  return function(_, ...) return fn(...) end
end

function exports.negate(value) return -value end

-- Long division, in which every step is exact.
function exports.remainder(value, divisor)
  local rest, size = math.abs(value), math.abs(divisor)
  if not (rest < math.huge and size > 0) then return 0 / 0 end
  if rest < size then return value end
  local step = size
  while step * 2 <= rest do step = step * 2 end
  while step >= size do
    if rest >= step then rest = rest - step end
    step = step / 2
  end
  return value < 0 and -rest or rest
end

function exports.Math_pow(base, power)
  if power ~= power or (math.abs(base) == 1 and math.abs(power) == math.huge) then return 0 / 0 end
  return base ^ power
end

function exports.Math_floor(value) return value == 0 and value or math.floor(value) end

function exports.Math_ceil(value) return -exports.Math_floor(-value) end

function exports.Math_trunc(value)
  return value < 0 and exports.Math_ceil(value) or exports.Math_floor(value)
end

function exports.Math_round(value)
  local below = exports.Math_floor(value)
  return value - below >= 0.5 and exports.Math_ceil(value) or below
end

function exports.Math_sign(value) return value > 0 and 1 or value < 0 and -1 or value end

local function greatest(sign, values)
  local best = -math.huge
  for _, each in ipairs(values) do
    local value = sign * each
    if value ~= value or value > best or (value == best and 1 / value > 0) then best = value end
  end
  return sign * best
end

function exports.Math_max(...) return greatest(1, { ... }) end

function exports.Math_min(...) return greatest(-1, { ... }) end

function exports.Number_isInteger(value)
  return type(value) == "number" and value - math.floor(value) == 0
end

-- The fewest digits that read back as the same number.
function exports.String(value)
  if value == nil then return "undefined" end
  if type(value) == "table" and not value.__tostring then error("an object has no text", 2) end
  if type(value) ~= "number" then return tostring(value) end
  if value ~= value then return "NaN" end
  if value == 0 then return "0" end
  if value < 0 then return "-" .. exports.String(-value) end
  if value == math.huge then return "Infinity" end
  local text
  for places = 0, 16 do
    text = ("%." .. places .. "e"):format(value)
    if tonumber(text) == value then break end
  end
  local first, rest, power = text:match("(%d)%.?(%d*)e(.*)")
  local digits, point = first .. rest, tonumber(power) + 1
  if point > 21 or point < -5 then
    return first .. (rest == "" and "" or ".") .. rest .. (point > 0 and "e+" or "e") .. point - 1
  end
  if point <= 0 then return "0." .. ("0"):rep(-point) .. digits end
  if point >= #digits then return digits .. ("0"):rep(point - #digits) end
  return digits:sub(1, point) .. "." .. digits:sub(point + 1)
end

local function whole(value) return value and value == value and exports.Math_trunc(value) or 0 end

function exports.Number_toFixed(value, places)
  if value < 0 then return "-" .. exports.Number_toFixed(-value, places) end
  if not (value < 1e21) then return exports.String(value) end
  value, places = math.abs(value), whole(places)
  local scaled = value * 2 ^ places
  if scaled - math.floor(scaled) ~= 0.5 then return ("%." .. places .. "f"):format(value) end
  -- C rounds a tie to even, and JavaScript up. A tie ends in .5, 25 or 75, so nothing carries.
  if places == 0 then return ("%.0f"):format(value + 0.5) end
  local text = ("%." .. places + 1 .. "f"):format(value)
  return text:sub(1, -3) .. text:sub(-2, -2) + 1
end

function exports.Number_toString(value, radix)
  if (radix or 10) == 10 or value - value ~= 0 then return exports.String(value) end
  if value < 0 then return "-" .. exports.Number_toString(-value, radix) end
  if value ~= math.floor(value) or value > 2 ^ 53 then error("a radix needs a safe integer", 2) end
  local digit = exports.remainder(value, radix)
  local higher = value >= radix and exports.Number_toString((value - digit) / radix, radix) or ""
  return higher .. string.char(digit + (digit < 10 and 48 or 87))
end

-- The number that starts the text, and the text after it.
local function readDecimal(text)
  local sign, rest = text:match("^%s*([+-]?)(.*)")
  if rest:find("^Infinity") then return sign == "-" and -math.huge or math.huge, rest:sub(9) end
  local digits = rest:match("^%d*%.?%d*[eE][+-]?%d+") or rest:match("^%d*%.?%d*")
  return tonumber(sign .. digits) or 0 / 0, rest:sub(#digits + 1)
end

function exports.parseFloat(text) return (readDecimal(text)) end

-- The same for digits in a radix.
local function readDigits(text, radix)
  local value, at = 0, 1
  while true do
    local digit = tonumber(text:match("^%w", at) or "?", 36)
    if not digit or digit >= radix then return at > 1 and value or 0 / 0, text:sub(at) end
    value, at = value * radix + digit, at + 1
  end
end

function exports.parseInt(text, radix)
  local sign, rest = text:match("^%s*([+-]?)(.*)")
  radix = whole(radix)
  if (radix == 0 or radix == 16) and rest:find("^0[xX]") then radix, rest = 16, rest:sub(3) end
  if radix < 0 or radix == 1 or radix > 36 then return 0 / 0 end
  local isDecimal = radix == 0 or radix == 10
  local value = isDecimal and (tonumber(rest:match("^%d*")) or 0 / 0) or readDigits(rest, radix)
  return sign == "-" and -value or value
end

function exports.Number(value)
  if type(value) == "number" then return value end
  if type(value) == "boolean" then return value and 1 or 0 end
  if type(value) ~= "string" then return 0 / 0 end
  if not value:find("%S") then return 0 end
  local base, digits = value:lower():match("^%s*0([box])(.*)")
  local number, rest = readDecimal(value)
  if base then number, rest = readDigits(digits, ({ b = 2, o = 8, x = 16 })[base]) end
  return rest:find("%S") and 0 / 0 or number
end

local function clamp(index, length) return math.max(0, math.min(whole(index), length)) end

-- A negative index counts from the end.
local function offset(index, length)
  return clamp(whole(index) < 0 and whole(index) + length or index, length)
end

function exports.characterAt(text, index)
  if index >= 0 and index < #text and index == whole(index) then return text:sub(index + 1, index + 1) end
end

function exports.String_charAt(text, index) return exports.characterAt(text, whole(index)) or "" end

function exports.String_charCodeAt(text, index) return exports.String_charAt(text, index):byte() or 0 / 0 end

function exports.String_slice(text, from, to)
  return text:sub(offset(from, #text) + 1, offset(to or #text, #text))
end

function exports.String_substring(text, from, to)
  from, to = clamp(from, #text), clamp(to or #text, #text)
  return text:sub(math.min(from, to) + 1, math.max(from, to))
end

function exports.String_substr(text, from, count)
  from = offset(from, #text)
  return text:sub(from + 1, from + clamp(count or #text, #text))
end

function exports.String_indexOf(text, part, from)
  return (text:find(part, clamp(from, #text) + 1, true) or 0) - 1
end

function exports.String_includes(text, part, from) return exports.String_indexOf(text, part, from) >= 0 end

function exports.String_startsWith(text, part, from)
  return text:sub(clamp(from, #text) + 1):sub(1, #part) == part
end

function exports.String_endsWith(text, part, to)
  return part == "" or text:sub(1, clamp(to or #text, #text)):sub(-#part) == part
end

local function padding(text, length, filler)
  local count = clamp(whole(length) - #text, math.huge)
  return (filler or " "):rep(count):sub(1, count)
end

function exports.String_padStart(text, length, filler) return padding(text, length, filler) .. text end

function exports.String_padEnd(text, length, filler) return text .. padding(text, length, filler) end

function exports.String_trimStart(text) return (text:gsub("^%s+", "")) end

function exports.String_trimEnd(text) return (text:gsub("%s+$", "")) end

function exports.String_trim(text) return exports.String_trimStart(exports.String_trimEnd(text)) end

function exports.String_replace(text, part, replacement)
  local from, to = text:find(part, 1, true)
  if not from then return text end
  local before, after = text:sub(1, from - 1), text:sub(to + 1)
  if type(replacement) ~= "string" then return before .. replacement(nil, part, from - 1, text) .. after end
  return before .. replacement:gsub("%$([$&`'])", { ["$"] = "$", ["&"] = part, ["`"] = before, ["'"] = after }) .. after
end

function exports.setItem(items, index, value)
  if index < 0 or index > #items or index ~= math.floor(index) then
    error("index " .. index .. " would leave a hole in an array: use a Map", 2)
  end
  items[index + 1] = value
  return value
end

function exports.Array_push(items, ...)
  for _, item in ipairs({ ... }) do items[#items + 1] = item end
  return #items
end

function exports.Array_join(items, separator)
  local texts = {}
  for at, item in ipairs(items) do texts[at] = exports.String(item) end
  return table.concat(texts, separator or ",")
end

function exports.Array_slice(items, from, to)
  local part = {}
  for at = offset(from, #items) + 1, offset(to or #items, #items) do part[#part + 1] = items[at] end
  return part
end

function exports.Array_splice(items, from, ...)
  local values, removed = { ... }, {}
  from = offset(from, #items)
  for at = 1, clamp(select("#", ...) == 0 and #items or values[1], #items - from) do
    removed[at] = table.remove(items, from + 1)
  end
  for at = 2, select("#", ...) do table.insert(items, from + at - 1, values[at]) end
  return removed
end

function exports.Array_fill(items, value, from, to)
  for at = offset(from, #items) + 1, offset(to or #items, #items) do items[at] = value end
  return items
end

function exports.Array_indexOf(items, value, from)
  for at = offset(from, #items) + 1, #items do
    if items[at] == value then return at - 1 end
  end
  return -1
end

function exports.Array_includes(items, value, from)
  for at = offset(from, #items) + 1, #items do
    if items[at] == value or (value ~= value and items[at] ~= items[at]) then return true end
  end
  return false
end

function exports.Array_findIndex(items, test)
  for at = 1, #items do
    if exports.isTruthy(test(nil, items[at], at - 1, items)) then return at - 1 end
  end
  return -1
end

function exports.Array_find(items, test)
  for at = 1, #items do
    local item = items[at]
    if exports.isTruthy(test(nil, item, at - 1, items)) then return item end
  end
  return nil
end

function exports.Array_forEach(items, visit)
  for at = 1, #items do
    if items[at] ~= nil then visit(nil, items[at], at - 1, items) end
  end
end

function exports.Array_map(items, change)
  local changed = {}
  exports.Array_forEach(items, function(_, item, index) changed[index + 1] = change(nil, item, index, items) end)
  return changed
end

function exports.Array_filter(items, test)
  local kept = {}
  exports.Array_forEach(items, function(_, item, ...)
    if exports.isTruthy(test(nil, item, ...)) then kept[#kept + 1] = item end
  end)
  return kept
end

function exports.Array_some(items, test)
  for at = 1, #items do
    if items[at] ~= nil and exports.isTruthy(test(nil, items[at], at - 1, items)) then return true end
  end
  return false
end

function exports.Array_every(items, test)
  return not exports.Array_some(items, function(...) return not exports.isTruthy(test(...)) end)
end

-- Insertion keeps equal items in order, which `table.sort` does not.
function exports.Array_sort(items, compare)
  compare = compare or function(_, a, b) return exports.String(a) < exports.String(b) and -1 or 0 end
  for last = 2, #items do
    local item, at = items[last], last
    while at > 1 and compare(nil, item, items[at - 1]) < 0 do items[at], at = items[at - 1], at - 1 end
    items[at] = item
  end
  return items
end

-- In a replica's state, a bare `{}` would be a record.
function exports.emptyList() return require("driftlock-json").list() end

function exports.deleteKey(object, key)
  rawset(object, key, nil)
  return true
end

function exports.Object_keys(object)
  local keys = {}
  for key in pairs(object) do keys[#keys + 1] = exports.String(key) end
  return keys
end

local NAN_KEY, NIL_KEY = {}, {}

local function slotOf(key) return key == nil and NIL_KEY or key ~= key and NAN_KEY or key end

-- Map or Set: a list of entries in the order of insertion, and a table that finds them.
function exports.collection(class, iteratorKey, iterate, isSet)
  local methods = class.prototype
  function methods:____constructor(items)
    self.head, self.bySlot, self.size = {}, {}, 0
    self.last = self.head
    for _, item in iterate(items or {}) do
      if isSet then self:add(item) else self:set(item[1], item[2]) end
    end
  end
  function methods:has(key) return self.bySlot[slotOf(key)] ~= nil end
  function methods:get(key) return (self.bySlot[slotOf(key)] or self.head).value end
  function methods:set(key, value)
    local entry = self.bySlot[slotOf(key)]
    if not entry then
      entry = { key = key == 0 and 0 or key, previous = self.last }
      self.last.next, self.bySlot[slotOf(key)] = entry, entry
      self.last, self.size = entry, self.size + 1
    end
    entry.value = value
    return self
  end
  function methods:add(key) return self:set(key, key == 0 and 0 or key) end
  function methods:delete(key)
    local entry = self.bySlot[slotOf(key)]
    if not entry then return false end
    entry.isDeleted, entry.previous.next = true, entry.next
    if entry.next then entry.next.previous = entry.previous else self.last = entry.previous end
    self.bySlot[slotOf(key)], self.size = nil, self.size - 1
    return true
  end
  function methods:clear()
    while self.size > 0 do self:delete(self.last.key) end
  end
  local function walker(read)
    return function(self)
      local entry = self.head
      local iterator = { [iteratorKey] = exports.copy }
      function iterator.next()
        while entry and entry.isDeleted do entry = entry.previous end
        entry = entry and entry.next
        return { done = not entry, value = entry and read(entry) }
      end
      return iterator
    end
  end
  methods.keys = walker(function(entry) return entry.key end)
  methods.values = walker(function(entry) return entry.value end)
  methods.entries = walker(function(entry) return { entry.key, entry.value } end)
  methods[iteratorKey] = isSet and methods.keys or methods.entries
  function methods:forEach(visit)
    for _, pair in iterate(self:entries()) do visit(nil, pair[2], pair[1], self) end
  end
  return class
end

return exports
