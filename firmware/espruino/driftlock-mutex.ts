/** The module `driftlock-mutex`: Lamport's mutual exclusion, on any broker and with no gateway. */
import { joinMutex } from "../core/mutex/mutex.js";
import type { Mutex } from "../core/mutex-api.js";
import type { OrderLink } from "../core/order/order.js";
import { port } from "./group-port.js";

exports.join = (order: OrderLink, name: string, ids: string[]): Mutex =>
  joinMutex(port, order, name, ids);
