/** The module `driftlock-calendar`. It asks `Date` for the zone, so that the two always agree. */
import {
  type CalendarState,
  calendarMethods,
  createCalendar,
  startCalendar,
} from "../core/calendar/calendar.js";
import type { CalendarPort } from "../core/calendar/port.js";
import type { Calendar } from "../core/calendar-api.js";
import type { ClockLink } from "../core/clock.js";
import { filter, warn } from "./library.js";

const MINUTE_MS = 60_000;

let timer: number | undefined;

function aheadMsAt(timeMs: number): number {
  return -MINUTE_MS * new Date(timeMs).getTimezoneOffset();
}

function wakeAfter(delayMs: number, fn: (isTimer: boolean) => void): void {
  if (timer) clearTimeout(timer);
  timer = setTimeout(fn, delayMs, true);
}

/** Espruino reuses handles, so clearing a spent one could cancel one of the app's timers. */
function noteWoken(): void {
  timer = undefined;
}

function fieldsOf(time: unknown): number[] | undefined {
  return typeof time === "string" && /^\d\d:\d\d$|^\d\d:\d\d:\d\d$/.test(time)
    ? time.split(":").map((field) => parseInt(field, 10))
    : undefined;
}

function keysOf(record: object): string[] {
  return Object.keys(record);
}

function contains(text: string, part: string): boolean {
  return text.indexOf(part) >= 0;
}

const port: CalendarPort = {
  aheadMsAt,
  wakeAfter,
  noteWoken,
  warn,
  fieldsOf,
  keysOf,
  contains,
  filter,
};
const state: CalendarState = createCalendar(port);
const calendar = calendarMethods(state);

exports.attach = (clock: ClockLink): Calendar => {
  if (!state.clock) {
    if (!(clock && clock.timeAt)) throw "driftlock: attach needs the clock";
    state.clock = clock;
    startCalendar(state);
    // This frees `attach`, unless the app keeps it. A later `require` makes another calendar.
    Modules.removeCached("driftlock-calendar");
    exports = {};
  }
  return calendar;
};
