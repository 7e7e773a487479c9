/** Seeded values, and their source text in each language. */
import type { Random } from "../../../sim/physics/random.js";
import { luaLiteral } from "../../../toolchain/install/lua-literal.js";

const TEXTS = [
  ...["", "a", "b", "B", "ab", "a b", "length", "constructor", "toJSON", "null", "[,:{", "1.5"],
  "0".repeat(80),
  ...["0", "7", "10", "07", "-1", "3e5", "4294967294", "4294967295", " 2", "1".repeat(31)],
  ...['"', "\\", "\\u0041", 'x"2.5', "\0", "a\0b", "\n\t\b\f\r\v\x1f", "\x7f", "/"],
  ...["é", "Ã©", "é\x01", "€2.5", "\ufffd", "😀", "\u{10ffff}"],
];

export const NUMBERS = [
  ...[0, -0, 1, -1, 2 ** 31, -(2 ** 31), 2 ** 32, 1798690776123, 2 ** 53 - 1, 2 ** 53, 1e21, 1e23],
  ...[21.5, 0.1, -0.001, 0.1 + 0.2, 1 / 3, 0.99999995, 1e-7, 1798690776123.456, 2 ** 52 - 0.5],
  ...[Number.MAX_VALUE, Number.MIN_VALUE, 2.2250738585072014e-308, 1e-22, 1.5e-300],
];

export function drawDouble(random: Random): number {
  const [value] = new Float64Array(Uint8Array.from({ length: 8 }, () => random.below(256)).buffer);
  if (!Number.isFinite(value)) return drawDouble(random);
  const everyday = random.between(-1, 1) * 10 ** (random.below(24) - 8);
  return [value, everyday, Number(everyday.toFixed(random.below(5)))][random.below(3)];
}

export function drawValue(random: Random, depth = 3): unknown {
  const pick = <Item>(items: Item[]): Item => items[random.below(items.length)];
  const several = <Item>(draw: () => Item) => Array.from({ length: random.below(6) }, draw);
  const inner = () => drawValue(random, depth - 1);
  if (depth > 0 && random.chance(0.7)) {
    // A map keeps the order of its keys as drawn.
    return random.chance(0.4) ? several(inner) : new Map(several(() => [pick(TEXTS), inner()]));
  }
  return pick([pick(TEXTS), pick(NUMBERS), drawDouble(random), pick([true, false, null])]);
}

export function plain(value: unknown): unknown {
  if (value instanceof Map) return Object.fromEntries([...value].map(([k, v]) => [k, plain(v)]));
  return Array.isArray(value) ? value.map(plain) : value === 0 ? 0 : value;
}

export function asJavaScript(value: unknown): string {
  if (value instanceof Map) {
    return `record([${[...value].map((entry) => asJavaScript(entry))}])`;
  }
  if (Array.isArray(value)) return `[${value.map(asJavaScript)}]`;
  return Object.is(value, -0) ? "-0" : JSON.stringify(value);
}

export function asLua(value: unknown): string {
  if (value instanceof Map) return `{${[...value].map(([k, v]) => `[${asLua(k)}]=${asLua(v)}`)}}`;
  if (Array.isArray(value)) return `values.list({${value.map(asLua)}})`;
  return value === null ? "values.null" : luaLiteral(value);
}
