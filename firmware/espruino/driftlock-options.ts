/** The part `driftlock-options`, which order loads for the first call that has options. */
import { checkOptions } from "../core/order/options.js";

exports.checkOptions = checkOptions;
