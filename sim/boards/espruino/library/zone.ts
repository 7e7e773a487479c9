/** A board's time zone, as `E.setTimeZone` and `E.setDST` set it. */
import { bufferVariables, type Layout } from "../../../../toolchain/boards/variables.js";
import { toFloat, toInteger } from "./convert.js";

export const DAY_MS = 86_400_000;
export const MINUTE_MS = 60_000;
const YEAR_MAX = 1_250_000;
/** The calendar repeats after this, and Node's dates do not reach as far as Espruino's. */
const CYCLE = { years: 400, days: 146_097 };
const LAST_WEEK = 4;

/** Days since 1970. A month or a day that is out of range carries. */
export function dayNumber(year: number, month: number, day: number): number {
  if (Math.abs(year + month / 12) >= YEAR_MAX) throw new Error("Date out of bounds");
  const cycles = Math.floor((year - 2000) / CYCLE.years);
  return Date.UTC(year - cycles * CYCLE.years, month) / DAY_MS + cycles * CYCLE.days + day - 1;
}

export function calendarDate(days: number): [year: number, month: number, day: number] {
  const cycles = Math.floor(days / CYCLE.days);
  const date = new Date((days - cycles * CYCLE.days) * DAY_MS);
  return [date.getUTCFullYear() + cycles * CYCLE.years, date.getUTCMonth(), date.getUTCDate()];
}

export function weekdayOf(days: number): number {
  return (((days + 4) % 7) + 7) % 7;
}

/** The local time of a change, which the five numbers of `rule` give for any year. */
function changeMs(year: number, [week, weekday, month, extraDays, minutes]: number[]): number {
  const isLast = week === LAST_WEEK;
  const first = dayNumber(year, isLast ? month + 1 : month, 1);
  const days = first + ((14 - weekdayOf(first) + weekday) % 7) + 7 * (isLast ? -1 : week);
  return (days + extraDays) * DAY_MS + minutes * MINUTE_MS;
}

export class Zone {
  private fixedMinutes = 0;
  /** The arguments of `E.setDST`. */
  private rules: number[] = [];

  /** Members of `E`. Each call undoes the other. */
  readonly setters = {
    setTimeZone: (hours: unknown): void => {
      this.rules = [];
      this.fixedMinutes = toInteger(toFloat(hours) * 60);
    },
    setDST: (...values: unknown[]): void => {
      if (values.length !== 12) throw new Error("Unexpected arguments");
      this.rules = [...Int16Array.from(values, toInteger)];
      this.fixedMinutes = 0;
    },
  };

  /** What Espruino keeps of it: a name and a typed array of 24 bytes, or a number in its name. */
  variablesOn(layout: Layout): number {
    return this.rules.length > 0
      ? 2 + bufferVariables(layout, 24)
      : Number(this.fixedMinutes !== 0);
  }

  /** The zone at a time. With no summer offset, `E.setDST`'s own zone is ignored. */
  at(ms: number, isLocal = false): { aheadMinutes: number; isSummer: boolean } {
    const [summerMinutes, winterMinutes, ...changes] = this.rules;
    if (!summerMinutes) return { aheadMinutes: this.fixedMinutes, isSummer: false };
    const [year] = calendarDate(Math.trunc(ms / DAY_MS));
    const toUtcMs = (minutes: number): number => (isLocal ? 0 : minutes * MINUTE_MS);
    const startMs = changeMs(year, changes) - toUtcMs(winterMinutes);
    const endMs = changeMs(year, changes.slice(5)) - toUtcMs(winterMinutes + summerMinutes);
    const isSummer = startMs < endMs ? ms >= startMs && ms < endMs : ms >= startMs || ms < endMs;
    return { aheadMinutes: winterMinutes + (isSummer ? summerMinutes : 0), isSummer };
  }

  toUtcMs(localMs: number): number {
    return localMs - this.at(localMs, true).aheadMinutes * MINUTE_MS;
  }
}
