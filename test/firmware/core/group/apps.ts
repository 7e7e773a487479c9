import { CONNECT } from "../../../sim/run.js";

export const JOIN = `${CONNECT} var order = require("driftlock-order").attach(clock);
  var group = require("driftlock-group").join(order, "g");`;
