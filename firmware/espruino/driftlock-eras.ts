/** The part `driftlock-eras`, which the build installs for an app that names `compareTime`. */
import { followEras } from "../core/order/eras.js";

exports.followEras = followEras;
