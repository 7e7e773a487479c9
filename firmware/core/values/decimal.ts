/**
 * Doubles to decimal digits and back, exactly, with only the four operations that IEEE 754 fixes.
 * Neither board's own conversions are exact.
 *
 * Up to 15 digits over a power of ten up to 10^22, both numbers are exact, so one division gives the
 * nearest double. Any other double gets 17 digits, which always tell it from its neighbours. They are
 * worked out in pairs of doubles (Dekker, 1971), whose error is 10^13 times smaller than the margin.
 */

/** (upper × 10^9 + lower) × 10^power. */
export interface Decimal {
  upper: number;
  lower: number;
  power: number;
}

export const LOWER_DIGITS = 9;
export const LOWER_END = 1000000000;
/** The highest power of ten, and of five, that a double holds. */
export const EXACT_POWER_MAX = 22;
/** From here up, not every whole number is a double. */
export const SAFE_END = 9007199254740992;
const SHORT_END = 1000000000000000;
const LONG_FROM = 10000000000000000;
/** 2^27 + 1. */
const SPLITTER = 134217729;

/** A sum that is too precise for one double. */
interface Pair {
  high: number;
  low: number;
}

function raise(base: number, power: number): number {
  let result = 1;
  for (let count = Math.abs(power); count > 0; count--) result *= base;
  return result;
}

function upperHalf(value: number): number {
  const spread = value * SPLITTER;
  return spread - (spread - value);
}

/** What rounding takes from a × b. */
function productError(a: number, b: number): number {
  const aHigh = upperHalf(a);
  const bHigh = upperHalf(b);
  const aLow = a - aHigh;
  const bLow = b - bHigh;
  return aHigh * bHigh - a * b + aHigh * bLow + aLow * bHigh + aLow * bLow;
}

function pairOf(larger: number, smaller: number): Pair {
  const high = larger + smaller;
  return { high, low: smaller - (high - larger) };
}

/** Tens are applied as fives and twos, so that no pair comes near overflow or underflow. */
function timesFives(pair: Pair, power: number): Pair {
  for (let left = Math.abs(power); left > 0; left -= EXACT_POWER_MAX) {
    const factor = raise(5, Math.min(left, EXACT_POWER_MAX));
    if (power > 0) {
      pair = pairOf(pair.high * factor, productError(pair.high, factor) + pair.low * factor);
    } else {
      const quotient = pair.high / factor;
      const rest = pair.high - quotient * factor - productError(quotient, factor) + pair.low;
      pair = pairOf(quotient, rest / factor);
    }
  }
  return pair;
}

function timesTwos(value: number, power: number): number {
  return power < 0 ? value / raise(2, power) : value * raise(2, power);
}

function rounded(pair: Pair, power: number): Decimal {
  const upper = Math.floor(pair.high / LOWER_END);
  const lower = Math.floor(pair.high - upper * LOWER_END + pair.low + 0.5);
  const carry = Math.floor(lower / LOWER_END);
  return { upper: upper + carry, lower: lower - carry * LOWER_END, power };
}

/** `size` is finite and above 0. */
export function toDecimal(size: number): Decimal {
  let scale = 1;
  for (let places = 0; places <= EXACT_POWER_MAX && size * scale < SHORT_END; places++) {
    const digits = Math.floor(size * scale + 0.5);
    if (digits / scale === size) return rounded(pairOf(digits, 0), -places);
    scale *= 10;
  }
  let shift = 0;
  for (scale = size; scale < LONG_FROM; scale *= 10) shift++;
  for (; scale >= 10 * LONG_FROM; scale /= 10) shift--;
  return rounded(timesFives(pairOf(timesTwos(size, shift), 0), shift), -shift);
}

export function fromDecimal(upper: number, lower: number, power: number): number {
  const pair = pairOf(upper * LOWER_END, lower);
  const isShort = pair.high < SHORT_END && power <= 0 && power >= -EXACT_POWER_MAX;
  return isShort ? pair.high / raise(10, power) : timesTwos(timesFives(pair, power).high, power);
}
