/** `Date.parse`. It never fails: it stops at what it does not know, and keeps what it has read. */
import { NumberReader } from "./numbers.js";
import { Tokens } from "./tokens.js";
import { DAY_MS, dayNumber, MINUTE_MS, type Zone } from "./zone.js";

export const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");
export const WEEKDAYS = "Sun Mon Tue Wed Thu Fri Sat".split(" ");

export function parseDate(text: unknown, zone: Zone): number {
  if (typeof text !== "string") return 0;
  const tokens = new Tokens(text);
  const isIso = tokens.is("INT");
  const date = isIso ? isoDate(tokens) : wordyDate(tokens);
  if (date.some(Number.isNaN)) return zone.toUtcMs(0);
  const dayMs = dayNumber(...date) * DAY_MS;
  const hasTime = isIso ? tokens.text.startsWith("T") : tokens.is("INT");
  if (!hasTime) return zone.toUtcMs(dayMs);

  let localMs =
    dayMs + (Number.parseInt(tokens.next().slice(Number(isIso)), 10) || 0) * 60 * MINUTE_MS;
  const minutes = tokens.take(":") ? integer(tokens) : NaN;
  localMs += (minutes || 0) * MINUTE_MS;
  // A zone counts only after seconds.
  if (Number.isNaN(minutes) || !tokens.take(":") || !(tokens.is("INT") || tokens.is("FLOAT"))) {
    return zone.toUtcMs(localMs);
  }
  localMs += Math.trunc(new NumberReader(tokens.next()).float() * 1000);
  const aheadMinutes = offsetMinutes(tokens);
  return Number.isNaN(aheadMinutes) ? zone.toUtcMs(localMs) : localMs - aheadMinutes * MINUTE_MS;
}

function integer(tokens: Tokens): number {
  return tokens.is("INT") ? Number.parseInt(tokens.next(), 10) : NaN;
}

function integerAfter(mark: string, tokens: Tokens): number {
  return tokens.take(mark) ? integer(tokens) : NaN;
}

function month(tokens: Tokens): number {
  const index = MONTHS.indexOf(tokens.text.slice(0, 3));
  if (index < 0) return NaN;
  tokens.next();
  return index;
}

function isoDate(tokens: Tokens): [number, number, number] {
  return [integer(tokens), integerAfter("-", tokens) - 1, integerAfter("-", tokens)];
}

/** "Aug 9, 1995" or "Wed, 9 Aug 1995". */
function wordyDate(tokens: Tokens): [number, number, number] {
  if (WEEKDAYS.some((weekday) => tokens.take(weekday))) {
    const [day, index] = [integerAfter(",", tokens), month(tokens)];
    return [integer(tokens), index, day];
  }
  const [index, day] = [month(tokens), integer(tokens)];
  return [integerAfter(",", tokens), index, day];
}

function offsetMinutes(tokens: Tokens): number {
  if ((tokens.take("GMT") || tokens.take("Z")) && tokens.is("EOF")) return 0;
  const sign = tokens.take("+") ? 1 : tokens.take("-") ? -1 : NaN;
  const { length } = tokens.text;
  const digits = integer(tokens);
  if (length === 4) return sign * (Math.floor(digits / 100) * 60 + (digits % 100));
  return sign * (digits * 60 + ((length === 2 && integerAfter(":", tokens)) || 0));
}
