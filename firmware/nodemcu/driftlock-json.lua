-- The module `driftlock-json`, which order and groups share.
local json = require("./json")

return { toJson = json.toJson, fromJson = json.fromJson, list = json.list }
