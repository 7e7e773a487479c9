/** `driftlock-calendar` for Node and browsers. It takes any zone of the host's, and leaves `Date` alone. */
import type { Clock } from "../core/api.js";
import { calendarMethods, createCalendar, startCalendar } from "../core/calendar/calendar.js";
import type { Calendar } from "../core/calendar-api.js";
import type { ClockLink } from "../core/clock.js";
import type { Timer } from "../core/port.js";
import { portOf } from "./clock.js";
import { hostZone } from "./host-zone.js";
import { warn } from "./warn.js";

const TIME_OF_DAY = /^\d\d:\d\d(:\d\d)?$/;

/** A calendar in the clock's `timezone`. */
export function attachCalendar(clock: Clock): Calendar {
  const port = portOf(clock);
  const timer: Timer = {};
  const state = createCalendar({
    aheadMsAt: hostZone(port.timezone),
    wakeAfter: (delayMs, fn) => port.setTimer(timer, () => fn(true), delayMs),
    noteWoken: () => {},
    warn: (text) => warn(clock.id, text),
    fieldsOf: (time) =>
      typeof time === "string" && TIME_OF_DAY.test(time) ? time.split(":").map(Number) : undefined,
    keysOf: Object.keys,
    contains: (text, part) => text.includes(part),
    filter: (list, keeps) => list.filter(keeps),
  });
  state.clock = clock as ClockLink;
  startCalendar(state);
  return calendarMethods(state);
}
