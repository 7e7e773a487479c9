-- The board's end of probes.ts. A probe has the emulator's globals, so its own steps cost nothing.
local DEPTH_MAX = 16
local probes, pending, outcome = {}, nil, nil
-- It is older than the boot, so the count of the heap does not look inside it.
host.kept = setmetatable({}, { __mode = "k" })

local function toJson(value, depth)
  local kind = type(value)
  if kind == "string" then
    return '"' .. value:gsub('[%c"\\]', function(c) return ("\\u%04x"):format(c:byte()) end) .. '"'
  end
  if kind == "number" and value - value == 0 then return ("%.17g"):format(value) end
  if kind == "boolean" then return tostring(value) end
  if kind ~= "table" or depth > DEPTH_MAX then return "null" end
  local parts, isList = {}, #value > 0
  for key, item in (isList and ipairs or pairs)(value) do
    parts[#parts + 1] = (isList and "" or toJson(tostring(key)) .. ":") .. toJson(item, depth + 1)
  end
  return (isList and "[" or "{") .. table.concat(parts, ",") .. (isList and "]" or "}")
end

function host.runPending()
  local call = pending
  pending = nil
  outcome = { pcall(call) }
end

-- Calls one of the board's functions at no cost to the board.
local function freely(fn, value)
  pending = function() return fn(value) end
  host.emit("free", "runPending")
  local isFine, result = outcome[1], outcome[2]
  outcome = nil
  if not isFine then error(result, 0) end
  return result
end

local function weakly(value)
  local function get() return host.kept[get] end
  host.kept[get] = value
  return get
end

local function encode(value) return toJson(value, 1) end

function host.startProbe(index, path, text)
  local function tell(event) host.emit("tell", index, freely(encode, event)) end
  probes[index] = assert(loadstring(text, "@" .. path))(tell, weakly, freely)
end

function host.showModule(index, name)
  probes[index][name](host.globals.package.loaded[name])
end

function host.askProbe(index, question, values, count)
  return encode((probes[index][question](unpack(assert(loadstring("return " .. values))(), 1, count))))
end
