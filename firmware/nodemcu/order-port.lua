-- The `OrderPort` of core/order/port.ts.
local eviction = require("../core/order/eviction")
local json = require("driftlock-json")
local shared = require("./shared")
local storage = require("./storage")
local port = {}

local LIFE_MAX = 0xffffff

port.load = storage.load
port.save = storage.save
port.toJson = json.toJson
port.keysOf = shared.keysOf
port.remove = shared.remove
port.lifeOf = shared.lifeOf

-- The time module has this already.
function port.borrowFrom(clock)
  port.warn = select(3, clock.shared())
end

-- Espruino boards of the first release escape each byte, which shows as a lead byte and then a tail.
function port.fromJson(text)
  return json.fromJson(text, not text:find("\\u00[C-F].\\u00[89AB]"))
end

function port.replace(text, part, replacement)
  return (text:gsub(part:gsub("%-", "%%-"), replacement, 1))
end

function port.firstIdOf(lives)
  return lives:match("[^ :]+")
end

function port.isWord(text)
  return not text:find("[^%w_-]")
end

function port.drawLife()
  return ("%x"):format(node.random(LIFE_MAX))
end

function port.edgeStamp()
  return driftlock_edge
end

function port.evict(lives, ownWord, vector, forgotten, ignored)
  return eviction.evict(lives, ownWord, vector, forgotten, ignored, port)
end

function port.checkOptions(clock, options, known)
  return require("driftlock-options").checkOptions(clock, options, known)
end

function port.holdBack(clock, filter)
  return require("driftlock-causal").holdBack(clock, filter)
end

function port.parseEarly() end

function port.whenRoomy(fn)
  fn()
end

function port.keepReport(clock, topic, text)
  require("driftlock-reports").keepReport(clock, topic, text)
end

return port
