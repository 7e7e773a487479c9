-- The part `driftlock-eras`, which init.lua loads for an app that names `compareTime`.
local core = require("../core/order/eras")

return { followEras = core.followEras }
