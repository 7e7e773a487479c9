/** All of `driftlock/client` but `connect`. */
export type { AtOptions, Bounds, Cancel, Clock, Rating, Status } from "../core/api.js";
export type * from "../core/calendar-api.js";
export type * from "../core/group-api.js";
export { compare, compareTime, compareTotal } from "../core/order/compare.js";
export { compareAcrossEras } from "../core/order/eras.js";
export type { Handover } from "../core/order/wire.js";
export type * from "../core/order-api.js";
export type * from "../core/outbox-api.js";
export { attachCalendar } from "./calendar.js";
export { join } from "./group.js";
export { attach, compareHybrid } from "./order.js";
export { openOutbox } from "./outbox.js";
export type { Store } from "./platform.js";
export type { ClientSettings } from "./settings.js";
