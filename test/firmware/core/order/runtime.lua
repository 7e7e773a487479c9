-- What a player needs of a Lua port, all taken from the shipped one.
package.loaded["driftlock-order"] = require("./json")
local order, group = require("./order-port"), require("./group-port")

return {
  toJson = order.toJson,
  fromJson = order.fromJson,
  remove = order.remove,
  sort = order.sort,
  filter = order.filter,
  keysOf = order.keysOf,
  matches = require("./topics").matches,
  isName = group.isName,
}
