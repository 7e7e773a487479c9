-- `clock.subscribe`, and its cancel.
local PROTOCOL = require("../core/port").PROTOCOL
local inbox = require("./inbox")
local scheduling = require("./scheduling")
local subscriptions = require("./subscriptions")
local topics = require("./topics")
local unclaimed = require("./unclaimed")
local exports = {}

-- @build part subscribing
local function unsubscribe(filter, fn)
  local kept = {}
  for _, each in ipairs(subscriptions.list) do
    if each[subscriptions.FILTER] == filter and each[subscriptions.HANDLER] == fn then
      each[subscriptions.HANDLER] = false
      unclaimed.staleFilters = unclaimed.staleFilters or {}
      unclaimed.staleFilters[filter] = true
    else
      kept[#kept + 1] = each
    end
  end
  subscriptions.list = kept
  inbox.ask()
end

-- @build part messages
local function offerUnclaimed()
  local messages = unclaimed.messages or {}
  unclaimed.messages = false
  for at = 1, #messages, 2 do inbox.route(messages[at], messages[at + 1]) end
end

-- `origin` is PROTOCOL, or the listener that is running. One that subscribes at each connect makes a new
-- function each time, which takes the place of the one that it gave during an earlier connection.
function exports.subscribe(filter, fn, origin)
  if type(filter) ~= "string" or not topics.isFilter(filter) then error("driftlock: bad filter " .. tostring(filter), 0) end
  if type(fn) ~= "function" then error("driftlock: bad callback", 0) end
  local list, same, earlier = {}
  for at, each in ipairs(subscriptions.list) do
    list[at] = each
    if each[subscriptions.FILTER] == filter then
      if each[subscriptions.HANDLER] == fn then same = each end
      if origin ~= PROTOCOL and each[subscriptions.ORIGIN] == origin and each[subscriptions.GIVEN_IN] ~= inbox.connectionCount then
        earlier = earlier or each
      end
    end
  end
  same = same or earlier
  if same then
    same[subscriptions.HANDLER], same[subscriptions.GIVEN_IN] = fn, inbox.connectionCount
  else
    list[#list + 1] = { filter, fn, origin or false, {}, 0, inbox.connectionCount, false }
    subscriptions.list = list
    if unclaimed.messages then scheduling.setTimer({}, offerUnclaimed, 0) end
    inbox.ask()
  end
  return function() unsubscribe(filter, fn) end
end

return exports
