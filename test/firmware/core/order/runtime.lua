-- What a player needs of a Lua port, all taken from the shipped one.
package.loaded["driftlock-json"] = require("./json")
local runtime = { matches = require("./topics").matches, isName = require("./group-port").isName }

for _, file in ipairs({ "./causal-port", "./order-port" }) do
  for name, fn in pairs(require(file)) do runtime[name] = fn end
end

-- This Lua is no NodeMCU, and has no heap to ask about.
runtime.isShortOfMemory = nil

return runtime
