-- The part `driftlock-options`, for order's calls that have options.
local core = require("../core/order/options")

return { checkOptions = core.checkOptions }
