/** The text of a number that is not a safe integer, in JavaScript. Lua's is in its canonical.lua. */
import { EXACT_POWER_MAX, fromDecimal, LOWER_DIGITS, LOWER_END, toDecimal } from "./decimal.js";

/** Such as `21.5`, `-0.001` or `15e-300`. */
export function writeFraction(value: number): string {
  const decimal = toDecimal(Math.abs(value));
  let power = decimal.power;
  let digits = `${decimal.lower}`;
  if (decimal.upper) digits = decimal.upper + `${LOWER_END + decimal.lower}`.slice(1);
  for (; digits.slice(-1) === "0"; power++) digits = digits.slice(0, -1);
  const sign = value < 0 ? "-" : "";
  if (power >= 0 || power < -EXACT_POWER_MAX) return `${sign + digits}e${power}`;
  while (digits.length <= -power) digits = `0${digits}`;
  return `${sign + digits.slice(0, power)}.${digits.slice(power)}`;
}

/** Reads what `writeFraction` gave, without its sign. */
export function readFraction(text: string): number {
  const isScaled = text.indexOf("e") > 0;
  const parts = text.split(isScaled ? "e" : ".");
  const digits = isScaled ? parts[0] : parts.join("");
  return fromDecimal(
    parseInt(`0${digits.slice(0, -LOWER_DIGITS)}`, 10),
    parseInt(digits.slice(-LOWER_DIGITS), 10),
    isScaled ? parseInt(parts[1], 10) : -parts[1].length,
  );
}
