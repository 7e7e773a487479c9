/** Espruino may lose a fraction's last digit each time that it reads and prints it. */
import { NumberReader, printNumber } from "./numbers.js";

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d+(?:\.\d+)?(?:e[+-]\d+)?/g;
/** A fraction this long stands for one exact value, however it was printed. */
const EXACT = /\.\d{12}|[\d.]{17}/;

function mapNumbers(json: string, change: (number: string) => string): string {
  return json.replace(STRING_OR_NUMBER, (token) => (token[0] === '"' ? token : change(token)));
}

function mapFractions(json: string, change: (fraction: string) => string): string {
  if (!json.includes(".")) return json;
  return mapNumbers(json, (number) => (number.includes(".") ? change(number) : number));
}

/** A JSON text, as a board shows it once it has parsed it. */
export function reread(json: string): string {
  return mapFractions(json, (fraction) => printNumber(new NumberReader(fraction).float()));
}

/** Node's JSON, with no more digits than a board prints. */
export function shortenFractions(json: string): string {
  return mapFractions(json, (each) => (EXACT.test(each) ? printNumber(Number(each)) : each));
}

/** Whether `shown` is `written`, with each of its fractions read and printed up to twice. */
export function isSameValue(written: string, shown: string): boolean {
  if (written === shown) return true;
  const numbers: string[] = [];
  const frame = mapNumbers(written, (number) => {
    numbers.push(number);
    return "0";
  });
  const shownFrame = mapNumbers(shown, (number) => {
    const first = numbers.shift() ?? "NaN";
    const forms = [first, reread(first), reread(reread(first))];
    return forms.map(Number).includes(Number(number)) ? "0" : "1";
  });
  return frame === shownFrame;
}
