/**
 * A zone as a board holds it: the arguments of Espruino's `E.setDST`, or the minutes ahead of UTC
 * alone where there is no summer time. This is Espruino's arithmetic, for where there is no `Date`.
 */

const DAY_MS = 86_400_000;
const MINUTE_MS = 60_000;
const DAYS_PER_YEAR = 365.2425;
/** From 1 March of the year 0. */
const DAYS_UNTIL_1970 = 719_468;
const FIRST_WEEKDAY = 4;

const SUMMER_MINUTES = 0;
const WINTER_MINUTES = 1;
const START_RULE = 2;
const END_RULE = 7;

/** A rule is five numbers: so many days after the month's nth such weekday, at a local minute. */
const WEEK = 0;
const WEEKDAY = 1;
const MONTH = 2;
const EXTRA_DAYS = 3;
const MINUTE = 4;
export const LAST_WEEK = 4;

/** Days since 1970. Month 12 is the next year's January. */
function firstDayOf(year: number, month: number): number {
  // Years are counted from March, so that a leap day comes last.
  const years = month < 2 ? year - 1 : year;
  const months = (month + 10) % 12;
  const leapDays = Math.floor(years / 4) - Math.floor(years / 100) + Math.floor(years / 400);
  return 365 * years + leapDays + Math.floor((153 * months + 2) / 5) - DAYS_UNTIL_1970;
}

/** The local time at which the clocks change, by the rule that begins at `rule` in the list. */
export function changeMsIn(year: number, numbers: number[], rule: number): number {
  const isLast = numbers[rule + WEEK] === LAST_WEEK;
  const firstDay = firstDayOf(year, numbers[rule + MONTH] + (isLast ? 1 : 0));
  const untilWeekday = (7 + numbers[rule + WEEKDAY] - ((firstDay + FIRST_WEEKDAY) % 7)) % 7;
  const day = firstDay + untilWeekday + 7 * (isLast ? -1 : numbers[rule + WEEK]);
  return (day + numbers[rule + EXTRA_DAYS]) * DAY_MS + numbers[rule + MINUTE] * MINUTE_MS;
}

export function aheadMsIn(zone: number[], timeMs: number): number {
  if (zone.length === 1) return zone[0] * MINUTE_MS;
  const winterMs = zone[WINTER_MINUTES] * MINUTE_MS;
  const summerMs = winterMs + zone[SUMMER_MINUTES] * MINUTE_MS;
  // It may be out within two days of New Year, when no clocks change.
  const year = 1970 + Math.floor(timeMs / DAY_MS / DAYS_PER_YEAR);
  const startMs = changeMsIn(year, zone, START_RULE) - winterMs;
  const endMs = changeMsIn(year, zone, END_RULE) - summerMs;
  const isSummer =
    startMs < endMs ? timeMs >= startMs && timeMs < endMs : timeMs >= startMs || timeMs < endMs;
  return isSummer ? summerMs : winterMs;
}
