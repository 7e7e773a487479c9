/** Espruino's `Date`: it keeps a fraction of a millisecond, and knows only the board's own zone. */
import { notEmulated } from "./gap.js";
import { integerOr, isNumeric, type Members, toFloat, toInteger, typeName } from "./convert.js";
import { MONTHS, parseDate, WEEKDAYS } from "./date-parse.js";
import { furnish, type Natives, standIn } from "./natives.js";
import { calendarDate, DAY_MS, dayNumber, MINUTE_MS, weekdayOf, type Zone } from "./zone.js";

const FIELDS = ["FullYear", "Month", "Date", "Hours", "Minutes", "Seconds", "Milliseconds"];
const HOURS = FIELDS.indexOf("Hours");
const WEEKDAY = FIELDS.length;
const RANGE_MS = [-3.95083256832e16, 3.93840543168e16];

interface BoardDate {
  ms: number;
}

/** The values of FIELDS, then the weekday. */
function fieldsAt(ms: number): number[] {
  if (Number.isNaN(ms)) throw notEmulated("the fields of a Date that is NaN");
  const whole = Math.trunc(ms);
  const days = Math.floor(whole / DAY_MS);
  const time = new Date(whole - days * DAY_MS);
  const clock = [time.getUTCHours(), time.getUTCMinutes(), time.getUTCSeconds()];
  return [...calendarDate(days), ...clock, time.getUTCMilliseconds(), weekdayOf(days)];
}

function pad(value: number, length = 2): string {
  return String(value).padStart(length, "0");
}

function clockText(fields: number[]): string {
  return fields
    .slice(HOURS, HOURS + 3)
    .map((value) => pad(value))
    .join(":");
}

function isoText(fields: number[]): string {
  const [year, month, day] = fields;
  return `${year}-${pad(month + 1)}-${pad(day)}T${clockText(fields)}.${pad(fields[HOURS + 3], 3)}`;
}

function setTime(date: BoardDate, ms: number): number {
  if (ms < RANGE_MS[0] || ms >= RANGE_MS[1]) throw new Error("Date out of bounds");
  return (date.ms = ms);
}

export function dateClass(natives: Natives, nowMs: () => number, zone: Zone): object {
  const aheadMinutes = ({ ms }: BoardDate): number => zone.at(ms).aheadMinutes;
  const local = (date: BoardDate): number[] => fieldsAt(date.ms + aheadMinutes(date) * MINUTE_MS);
  const zoneText = (date: BoardDate): string => {
    const size = Math.abs(aheadMinutes(date));
    return (aheadMinutes(date) < 0 ? "-" : "+") + pad(Math.floor(size / 60)) + pad(size % 60);
  };
  const fromLocal = ([year, month, day, hours, minutes, seconds, ms]: number[]): number => {
    // Espruino adds up the time of day in 32 bits.
    const timeMs = (((hours * 60 + minutes) * 60 + seconds) * 1000 + ms) | 0;
    return zone.toUtcMs(dayNumber(year, month, day) * DAY_MS + timeMs);
  };
  const toMs = (values: unknown[]): number => {
    const [first] = values;
    if (values.length === 0) return nowMs();
    if (values.length > 1) return fromLocal(FIELDS.map((_, index) => toInteger(values[index])));
    if (typeof first === "string") return parseDate(first, zone);
    if (isNumeric(first)) return Number(first);
    throw new TypeError(
      `Variables of type ${typeName(first)} are not supported in date constructor`,
    );
  };

  const methods: Members & ThisType<BoardDate> = {
    getTime() {
      return this.ms;
    },
    setTime(ms: unknown) {
      return setTime(this, toFloat(ms));
    },
    getTimezoneOffset() {
      return 0 - aheadMinutes(this);
    },
    getIsDST() {
      return Number(zone.at(this.ms).isSummer);
    },
    toISOString() {
      return `${isoText(fieldsAt(this.ms))}Z`;
    },
    toLocalISOString() {
      return isoText(local(this)) + zoneText(this);
    },
    toUTCString() {
      const fields = fieldsAt(this.ms);
      const [year, month, day] = fields;
      return `${WEEKDAYS[fields[WEEKDAY]]}, ${day} ${MONTHS[month]} ${year} ${clockText(fields)} GMT`;
    },
    toString(this: BoardDate) {
      const fields = local(this);
      const [year, month, day] = fields;
      return `${WEEKDAYS[fields[WEEKDAY]]} ${MONTHS[month]} ${day} ${year} ${clockText(fields)} GMT${zoneText(this)}`;
    },
  };
  Object.assign(methods, { valueOf: methods.getTime, toJSON: methods.toISOString });
  for (const [index, field] of [...FIELDS, "Day"].entries()) {
    methods[`get${field}`] = function (this: BoardDate) {
      return local(this)[index];
    };
    methods[`getUTC${field}`] = function (this: BoardDate) {
      return fieldsAt(this.ms)[index];
    };
    if (index === WEEKDAY) continue;
    // A setter also takes the smaller fields, of the date or of the time.
    const end = index < HOURS ? HOURS : WEEKDAY;
    methods[`set${field}`] = function (this: BoardDate, ...values: unknown[]) {
      const fields = local(this);
      for (let each = index + 1; each < end; each++) {
        fields[each] = integerOr(values[each - index], fields[each]);
      }
      fields[index] = toInteger(values[0]);
      return setTime(this, fromLocal(fields));
    };
  }

  const prototype = new natives.Object();
  furnish(natives, prototype, methods);
  const make = (...values: unknown[]): BoardDate => {
    const date = Object.create(prototype);
    setTime(date, toMs(values));
    return date;
  };
  const statics = { now: nowMs, parse: (text: unknown) => parseDate(text, zone) };
  return standIn(natives, { name: "Date", prototype }, make, statics);
}
