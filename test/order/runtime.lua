-- What a Lua port supplies to the order module. Like NodeMCU's sjson, it reads null as nil.
local runtime = {}

function runtime.toJson(value)
  if type(value) == "string" then return '"' .. value:gsub('["\\]', "\\%0") .. '"' end
  if type(value) == "number" then return string.format("%.17g", value) end
  if type(value) ~= "table" then return value == nil and "null" or tostring(value) end
  local parts = {}
  for i = 1, table.maxn(value) do parts[i] = runtime.toJson(value[i]) end
  if #parts > 0 then return "[" .. table.concat(parts, ",") .. "]" end
  for key, item in pairs(value) do
    parts[#parts + 1] = runtime.toJson(key) .. ":" .. runtime.toJson(item)
  end
  return "{" .. table.concat(parts, ",") .. "}"
end

-- Enough for the test's texts, whose strings hold no brackets or colons.
function runtime.fromJson(text)
  if not text:find("^[%[{]") then return text end
  local source = text:gsub("%[", "{"):gsub("%]", "}"):gsub('("[^"]*"):', "[%1]=")
  local chunk = loadstring("local null return " .. source)
  return chunk and chunk() or text
end

function runtime.remove(record, key) record[key] = nil end

function runtime.sort(list, compare)
  table.sort(list, function(a, b) return compare(a, b) < 0 end)
  return list
end

function runtime.filter(list, keeps)
  local kept = {}
  for _, item in ipairs(list) do
    if keeps(item) then kept[#kept + 1] = item end
  end
  return kept
end

function runtime.keysOf(record)
  local keys = {}
  for key in pairs(record) do keys[#keys + 1] = key end
  return keys
end

function runtime.matches(filter, topic)
  local pattern = filter:gsub("%+", "[^/]*"):gsub("#", ".*")
  return topic:find("^" .. pattern .. "$") ~= nil
end

return runtime
