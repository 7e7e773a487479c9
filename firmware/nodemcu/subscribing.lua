-- `clock.subscribe`, and its cancel.
local PROTOCOL = require("../core/port").PROTOCOL
local inbox = require("./inbox")
local scheduling = require("./scheduling")
local subscriptions = require("./subscriptions")
local topics = require("./topics")
local unclaimed = require("./unclaimed")
local exports = {}

-- @build part subscribing
local function cancel(subscription)
  if not subscription[subscriptions.HANDLER] then return end
  subscription[subscriptions.HANDLER] = false
  for at, each in ipairs(subscriptions.list) do
    if each == subscription then table.remove(subscriptions.list, at) end
  end
  unclaimed.staleFilters = unclaimed.staleFilters or {}
  unclaimed.staleFilters[subscription[subscriptions.FILTER]] = unclaimed.CANCELLED
  inbox.ask()
end

-- A listener that subscribes at each connect often makes a new function each time. That takes the place
-- of the one that it gave for the filter during an earlier connection.
function exports.subscribe(filter, fn, mark, listener)
  if type(filter) ~= "string" or not topics.isFilter(filter) then error("driftlock: bad filter " .. tostring(filter), 0) end
  if type(fn) ~= "function" then error("driftlock: bad handler", 0) end
  if mark and mark ~= PROTOCOL and type(mark) ~= "function" then error("driftlock: bad option", 0) end
  local identity, list, digests = mark or fn, subscriptions.list, { 0 }
  local same, earlier
  for at, each in ipairs(list) do
    local isHandlers, isFilters = each[subscriptions.IDENTITY] == identity, each[subscriptions.FILTER] == filter
    if isHandlers and mark ~= PROTOCOL then digests, same = each[subscriptions.DIGESTS], isFilters and each or same end
    if isFilters and each[subscriptions.LISTENER] == listener and each[subscriptions.GIVEN_IN] ~= inbox.connectionCount then
      earlier = at
    end
  end
  if not same then
    same = { filter, fn, identity, digests, false, 0, 0 }
    if earlier then
      local old = list[earlier]
      old[subscriptions.HANDLER] = false
      same[subscriptions.DIGESTS] = old[subscriptions.DIGESTS]
    end
    list[earlier or #list + 1] = same
    -- Later, so that the app has its cancel first.
    if unclaimed.messages then scheduling.setTimer({}, inbox.offerUnclaimed, 0) end
    inbox.ask()
  end
  if listener and mark ~= PROTOCOL then same[subscriptions.LISTENER], same[subscriptions.GIVEN_IN] = listener, inbox.connectionCount end
  return function() cancel(same) end
end

return exports
