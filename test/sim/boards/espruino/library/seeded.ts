/** Cases drawn from a seed. Each is a list, so that its answers share a line of the record. */
import { Random } from "../../../../../sim/physics/random.js";

const SEED = 1;

export function seededCases(): Record<string, string[]> {
  const random = new Random(SEED);
  const below = (count: number) => random.below(count);
  const pick = <Item>(items: ArrayLike<Item>) => items[below(items.length)];
  const list = (count: number, draw: () => string) => Array.from({ length: count }, draw);
  const digits = (countMax: number) => list(1 + below(countMax), () => pick("0123456789")).join("");
  const number = () =>
    `${pick(["", "-"])}${1 + below(10 ** (1 + below(15)))} ${pick("//*")} 1e${below(12)}`;
  const numeral = () =>
    `"${pick(["", "", "-", " "])}${digits(12)}${pick(["", `.${digits(12)}`])}${pick(["", "", `e${below(60) - 30}`])}"`;
  const value = (depth: number): string => {
    const inner = (label: () => string) => list(below(4), () => label() + value(depth - 1)).join();
    let count = 0;
    const key = () => `"${pick(["", "k"])}${10 * below(9) + ++count}":`;
    const leaves = [number, numeral, () => pick(["null", "true", "undefined", '"\\t\\x1f\\\\"'])];
    return pick(
      depth > 0 ? [() => `[${inner(() => "")}]`, () => `{${inner(key)}}`, number] : leaves,
    )();
  };
  // The last two digits tell ties apart.
  const ties = () => Array.from({ length: below(40) }, (_, index) => 100 * below(6) + index);
  return {
    "seeded printing": list(
      20,
      () => `[${list(10, number)}].map(function (x) { return x + " " + x.toFixed(${below(7)}); })`,
    ),
    "seeded parsing": list(
      20,
      () => `[${list(10, numeral)}].map(${pick(["Number", "parseFloat"])})`,
    ),
    "seeded sort": list(
      40,
      () => `[${ties()}].sort(function (a, b) { return (a / 100 | 0) - (b / 100 | 0); }).join()`,
    ),
    "seeded JSON": list(
      40,
      () => `after(JSON.stringify(${value(3)}, null, ${below(2)}), JSON.parse)`,
    ),
  };
}
