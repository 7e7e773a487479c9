-- Adds to the order module's runtime what nested JSON texts need: strings that hold anything.
local plainFromJson = runtime.fromJson

function runtime.fromJson(text)
  if not text:find("^%[") then return plainFromJson(text) end
  local isInString, isEscaped = false, false
  local source = text:gsub(".", function(character)
    if isEscaped then isEscaped = false
    elseif character == "\\" then isEscaped = true
    elseif character == '"' then isInString = not isInString
    elseif not isInString then return ({ ["["] = "{", ["]"] = "}" })[character] end
  end)
  return assert(loadstring("local null return " .. source))()
end
