/** The module `driftlock-order`. */
import type { ClockLink } from "../core/clock.js";
import { createOrder, type OrderState, orderMethods, startOrder } from "../core/order/order.js";
import type { Order } from "../core/order-api.js";
import { port } from "./order-port.js";

const state: OrderState = createOrder(port);
state.api = orderMethods(state);

exports.attach = (clock: ClockLink): Order => {
  if (!state.clock) {
    state.clock = clock;
    startOrder(state);
    if (port.load("driftlock-eras")) {
      state.api.compareTime = require("driftlock-eras").followEras(clock, port.fromJson);
    }
  }
  return state.api;
};
