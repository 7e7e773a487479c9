/** How Espruino turns numbers into text and back. Both work a digit at a time, and so are inexact. */

export const INTEGER_MAX = 2 ** 31 - 1;
const TEXT_LENGTH_MAX = 69;
const DECIMALS_MAX = 11;
/** A rest that is smaller than this is not printed. */
const NEGLIGIBLE = 1e-7;
const PREFIX_RADIXES: Record<string, number | undefined> = { x: 16, o: 8, b: 2 };

/** `decimals` is that of `toFixed`. Only the last one is rounded, and it never carries. */
export function printNumber(value: number, radix = 10, decimals?: number): string {
  if (!Number.isFinite(value)) return String(value);
  if (decimals === undefined && radix === 10 && Number.isSafeInteger(value)) return String(value);
  const isScaled = radix === 10 && decimals === undefined;
  const [size, exponent] = isScaled ? scaled(Math.abs(value)) : [Math.abs(value), ""];
  const isAlmostWhole = size < INTEGER_MAX && Math.floor(size + NEGLIGIBLE) > size;
  let rest = isAlmostWhole ? Math.ceil(size) : size;
  let text = value < 0 ? "-" : "";
  let place = 1;
  while (place * radix <= rest) place *= radix;
  for (; place >= 1; place /= radix) {
    const digit = Math.trunc(rest / place);
    rest -= digit * place;
    text += digitText(digit);
  }
  return (text + fractionText(rest, radix, decimals) + exponent).slice(0, TEXT_LENGTH_MAX);
}

function scaled(size: number): [size: number, exponent: string] {
  let power = 0;
  if (size >= 1e21) {
    for (; size > 1e5; power += 5) size /= 1e5;
    for (; size > 10; power++) size /= 10;
    return [size, `e+${power}`];
  }
  if (size >= 1e-6) return [size, ""];
  for (; size < 1e-5; power -= 5) size *= 1e5;
  for (; size < 1; power--) size *= 10;
  return [size, `e${power}`];
}

function fractionText(fraction: number, radix: number, decimals: number | undefined): string {
  let digits = "";
  let rest = fraction * radix;
  while (digits.length < (decimals ?? DECIMALS_MAX) && (decimals || rest > NEGLIGIBLE)) {
    const digit = Math.trunc(rest + (digits.length + 1 === decimals ? 0.5 : 1e-8));
    rest = (rest - digit) * radix;
    digits += digitText(digit === radix ? digit - 1 : digit);
  }
  return digits && `.${digits}`;
}

function digitText(digit: number): string {
  return String.fromCharCode(digit + (digit < 10 ? 48 : 87));
}

export function isSpace(code: number): boolean {
  return code === 32 || (code >= 9 && code <= 13);
}

/** Reads one number from the start of a text. */
export class NumberReader {
  private at = 0;
  private readonly start: number;
  private readonly isNegative: boolean;

  constructor(private readonly text: string) {
    while (this.at < text.length && isSpace(text.charCodeAt(this.at))) this.at++;
    this.isNegative = this.takeSign();
    this.start = this.at;
  }

  get isAtEnd(): boolean {
    return this.at >= this.text.length;
  }

  /** It wraps at `bits`. NaN if there is no digit. */
  integer(radix = this.takeRadix(), bits = 64): number {
    const first = this.at;
    let value = this.takeDigits(radix);
    if (this.at === this.start) return NaN;
    if (value > Number.MAX_SAFE_INTEGER) {
      let exact = 0n;
      for (let at = first; at < this.at; at++) {
        exact = exact * BigInt(radix) + BigInt(this.digitAt(at));
      }
      value = Number(BigInt.asIntN(bits, exact));
    }
    return this.isNegative ? 0 - value : value;
  }

  float(): number {
    const radix = this.takeRadix();
    let value = this.takeDigits(radix);
    if (radix === 10 && this.take(".")) {
      for (let place = 0.1; this.digitAt(this.at) < 10; place /= 10) {
        value += place * this.digitAt(this.at++);
      }
    }
    if (radix === 10 && (this.take("e") || this.take("E"))) {
      const shrinks = this.takeSign();
      for (let left = this.takeDigits(10); left > 0 && value > 0 && value < Infinity; left--) {
        value = shrinks ? value / 10 : value * 10;
      }
    }
    const taken = this.text.slice(this.start, this.at);
    if (taken === "" || taken === ".") return NaN;
    return this.isNegative ? -value : value;
  }

  /** A leading zero means octal, unless an 8, a 9 or a point follows. */
  private takeRadix(): number {
    if (!this.take("0")) return 10;
    const radix = PREFIX_RADIXES[this.text.charAt(this.at).toLowerCase()];
    if (radix) this.at++;
    return radix ?? (/^\d*[.89]/.test(this.text.slice(this.at)) ? 10 : 8);
  }

  private takeSign(): boolean {
    return !this.take("+") && this.take("-");
  }

  private takeDigits(radix: number): number {
    let value = 0;
    for (let digit; (digit = this.digitAt(this.at)) < radix; this.at++) {
      value = value * radix + digit;
    }
    return value;
  }

  private take(character: string): boolean {
    if (this.isAtEnd || this.text[this.at] !== character) return false;
    this.at++;
    return true;
  }

  private digitAt(at: number): number {
    const code = at < this.text.length ? this.text.charCodeAt(at) : 0;
    if (code >= 48 && code <= 57) return code - 48;
    const letter = (code | 32) - 97;
    return letter >= 0 && letter < 26 ? letter + 10 : Infinity;
  }
}
