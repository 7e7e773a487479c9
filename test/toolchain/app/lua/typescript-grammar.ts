/**
 * Small TypeScript programs, each the body of a function, over what docs/internals/language.md
 * accepts.
 */
import { Grammar } from "./grammar.js";

const NUMBERS =
  "0 0 1 1 2 3 7 10 0.1 0.5 1.5 2.5 0.125 255 1e21 1e-7 2147483648 1700000000123 1700000000123.456 0.49999999999999994 NaN Infinity";
const TEXTS = [
  "",
  "",
  "a",
  "b",
  "ab",
  "a,b,,c",
  " 12 ",
  "0",
  "1",
  "-1.5e2x",
  "0x1f",
  ".5",
  "%d.",
  "$&$$",
  '\n\t\\"',
  "Zz",
];

/** `<n>` is a number, `<s>` text, `<b>` a boolean, `<a>` an array, `<v>` any of the first three. */
const RULES = {
  n: {
    leaves: [
      ...NUMBERS.split(" "),
      "x",
      "x",
      "y",
      "y",
      "o.p",
      "box.v",
      "Level.High",
      "Math.PI",
      "Number.MAX_SAFE_INTEGER",
    ],
    forms: [
      ...["+", "-", "*", "/", "%", "%"].map((operator) => `(<n> ${operator} <n>)`),
      ...["abs", "floor", "ceil", "round", "trunc", "sign", "sqrt"].map(
        (name) => `Math.${name}(<n>)`,
      ),
      ..."(- <n>);(<i> ** 2);Math.pow(2, <i>);Math.max(<n>, <n>);Math.min(<n>, ...<a>);(1 / <n>)".split(
        ";",
      ),
      ..."(<N> && <n>);(<N> || <n>);(<c> ? <n> : <n>);(maybe(<n>) ?? <n>);(nullable(<n>) ?? <n>)".split(
        ";",
      ),
      ..."note(<n>);bump();(x++);(--y);(x = <n>);(y += <n>);(x %= <n>);(o.p *= <n>);(o.p++);(note(<n>), <n>)".split(
        ";",
      ),
      ..."<s>.length;<a>.length;<s>.indexOf(<s>, <i>);<s>.charCodeAt(<i>);<a>.indexOf(<n>)".split(
        ";",
      ),
      ..."Number(<v>);(+<s>);parseInt(<s>);parseInt(<s>, 16);parseFloat(<s>)".split(";"),
      ..."(<a>[<i>] ?? <n>);(xs.pop() ?? 0);(xs.shift() ?? 0);xs.push(<n>);xs.unshift(<n>);xs.push(<n>, <n>)".split(
        ";",
      ),
      "<a>.reduce((sum, item) => sum + item, <n>)",
      "<a>.reduceRight((sum, item) => sum - item, <n>)",
      "<a>.findIndex((item) => item % 2)",
      "(<a>.find((item) => item - 1) ?? <n>)",
      ..."sum(<n>, ...<a>);sum();scale(<n>);scale(<n>, maybe(<n>));box.add(<n>);box.double;(box.double = <n>)".split(
        ";",
      ),
      ..."new Big(<n>).add(<n>);new Big(<n>).double;Box.count;(map.get(<s>) ?? <n>);map.size;set.size".split(
        ";",
      ),
      ..."(table[<s>] ?? <n>);(pick(<n>)?.add(<n>) ?? -1);(pick(<n>)?.v ?? -1);(() => <n>)();o.get()".split(
        ";",
      ),
      "({ ...o, p: <n> }).p",
      "(word(<n>)?.length ?? -1)",
      "(list(<n>)?.length ?? -1)",
      "Object.assign({ p: <n> }, { q: <n> }).q",
    ],
  },
  N: { leaves: ["x", "y", "o.p"], forms: ["note(<n>)", "(<n> * <n>)"] },
  i: { leaves: ["0", "1", "2", "(-1)", "(-9)", "1.5", "5"], forms: ["note(<i>)", "xs.length"] },
  s: {
    leaves: [...TEXTS.map((text) => JSON.stringify(text)), "s", "s", "t"],
    forms: [
      ..."`${<v>}|${<v>}`;(<s> + <v>);(<n> + <s>);String(<v>);(<n>).toString();(<n>).toFixed(2);(<n>).toFixed()".split(
        ";",
      ),
      ..."Math.trunc(<i>).toString(2);(s += <v>);(<S> || <s>);(<S> && <s>);(<c> ? <s> : <s>);(typeof <v>)".split(
        ";",
      ),
      ..."slice(<i>);slice(<i>, <i>);substring(<i>, <i>);substr(<i>, <i>);charAt(<i>);padStart(<i>, <s>);padEnd(<i>);trim();trimStart();trimEnd();toUpperCase();toLowerCase();repeat(2);concat(<s>);replace(<s>, <s>);replace(<s>, (found) => found + found);split(<s>).join(<s>)"
        .split(";")
        .map((call) => `<s>.${call}`),
      ..."`${<s>[<i>]}`;`${<a>[<i>]}`;`${maybe(<n>)}`;<a>.join();<a>.join(<s>);Level[Level.Low];`${box}`".split(
        ";",
      ),
      ..."Object.keys(table).sort().join();[...map.keys()].join();[...map.values()].join();[...s].join('-')".split(
        ";",
      ),
      ..."String.fromCharCode(65, 97);[<b>, <b>].join();[<s>, <s>, <s>].sort().join();`${list(<n>)?.join(<s>)}`".split(
        ";",
      ),
      ..."`${list(<n>)?.slice(<i>).length}`;`${list(<n>)?.[0]}`;`${<c> ? xs[<i>] : <n>}`;`${<V> && <v>}`;`${<V> || <v>}`".split(
        ";",
      ),
      "`${word(<n>)?.[<i>]}`",
      "(word(<n>)?.slice(<i>) ?? <s>)",
      "`${count(<i>).next().value}`",
    ],
  },
  S: { leaves: ["s", "t"], forms: ["<s>.trim()"] },
  b: {
    leaves: ["flag", "true", "false"],
    forms: [
      ...["<", "<=", ">", "===", "!==", "=="].flatMap((operator) => [
        `(<N> ${operator} <n>)`,
        `(<S> ${operator} <s>)`,
      ]),
      ..."(!<c>);(!!<c>);Boolean(<v>);(<b> && <b>);(<b> || <b>);isNaN(<n>);isFinite(<n>);Number.isInteger(<n>)".split(
        ";",
      ),
      ..."Number.isNaN(<n>);Number.isFinite(<n>);<s>.includes(<s>);<s>.startsWith(<s>);<s>.endsWith(<s>, <i>)".split(
        ";",
      ),
      ..."<a>.includes(<n>);<a>.some((item) => item);<a>.every((item, at) => item - at);Array.isArray(<a>)".split(
        ";",
      ),
      ..."(maybe(<n>) === undefined);(nullable(<n>) === null);(maybe(<n>) == null);(<s> in table)".split(
        ";",
      ),
      ..."map.has(<s>);map.delete(<s>);set.has(<n>);set.delete(<n>);(pick(<n>) instanceof Big);(flag = <b>)".split(
        ";",
      ),
    ],
  },
  v: { leaves: ["<n>", "<s>", "<b>"], forms: ["<n>", "<n>", "<s>", "<b>"] },
  V: { leaves: ["<N>", "<S>"], forms: ["maybe(<n>)", "<N>", "<S>"] },
  c: {
    leaves: ["<V>", "flag"],
    forms: [
      "<V>",
      "<V>",
      "<b>",
      "(<c> && <c>)",
      "(<c> || <c>)",
      "pick(<n>)",
      "xs[<i>]",
      "pick(<n>)?.v",
      "(maybe(<n>) ?? <N>)",
    ],
  },
  a: {
    leaves: ["xs", "xs", "[3, 1, 10, 2]", "([] as number[])"],
    forms: [
      ..."[<n>, <n>];[<n>, ...<a>, <n>];Array.from(set);[...count(<i>)];Array.from(<a>, (item) => item + 1)".split(
        ";",
      ),
      ..."slice(<i>, <i>);concat(<a>, <n>);reverse();sort();splice(<i>);splice(<i>, <i>, <n>);fill(<n>, <i>);map((item, at) => item * at);filter((item) => item % 2);map(note);filter(note);flatMap((item) => [item, 1])"
        .split(";")
        .map((call) => `<a>.${call}`),
      "<a>.filter((item) => isFinite(item)).sort((one, other) => (one % 2) - (other % 2))",
    ],
  },
  do: {
    leaves: ["show(<v>);", "show(<v>);", "x = <n>;", "s += <v>;", "y %= <n>;"],
    forms: [
      ...Array(8).fill("show(<v>);"),
      "show(<a>.join());",
      "<do> <do>",
      "if (<c>) { <do> } else if (<c>) { <do> } else { <do> }",
      "if (<c>) return;",
      "if (<c>) throw <s>;",
      "for (let k = 0; k < 3; k++) { later.push(() => k); <loop> <loop> }",
      "for (let k = 0, m = 5; k < 4; k++, m--) { later.push(() => k++ + m); <loop> k += 0.5; }",
      "for (let k = 2; k; k--) { <loop> <loop> }",
      "for (const item of <a>.slice(0, 3)) { later.push(() => item); <loop> <loop> }",
      "for (const letter of <s>.slice(0, 2)) { show(letter); <loop> }",
      "for (const [key, value] of map) { show(key + value); }",
      "for (const [at, item] of <a>.entries()) { show(at + item); }",
      "for (const item of count(2)) { show(item); <loop> }",
      "{ let left = 3; while (left-- && <c>) { <loop> <loop> } }",
      "{ let left = 2; do { const step = left; <loop> show(step); } while (left--); }",
      "{ const step = 2; let left = 3; do { const step = 1; left -= step; <loop> } while (left > step - 1); }",
      "switch (<N> % 3) { case 0: { <do> } case <n>: { <do> } break; default: { <do> } case 2: { <do> } }",
      "switch (<S>) { case 'a': case <s>: if (<c>) break; <do> break; default: <do> }",
      "try { <do> <throw> } catch (cause) { show(`${cause}`); <do> }",
      "try { <do> <throw> } finally { <do> }",
      "try { <throw> } catch { <throw> } finally { <do> }",
      "show(((): number => { try { <throw> return <n>; } catch { return <n>; } finally { show(<v>); } })());",
      "show(((): number => { try { <throw> return <n>; } finally { if (<c>) return <n>; } })());",
      "{ const [first = <n>, ...rest] = <a>; show(first + rest.join()); }",
      "{ const { p, q = <n> } = { p: <n>, q: maybe(<n>) }; show(p + q); }",
      "{ show(inner(<n>)); function inner(x: number) { return x + <n>; } }",
      "{ let held = maybe(<n>); held ??= <n>; show(held); }",
      "{ const copy = <n>; { const x = copy + 1; show(x); } }",
      "[x, y] = [<n>, <n>];",
      "xs[xs.length] = note(<i>);",
      "xs.length = 0;",
      "table[<s>] = <n>;",
      "delete table[<s>];",
      "o.p += <n>;",
      "flag ||= <b>;",
      "<V> && show(<v>);",
      "<V> || show(<v>);",
      "map.set(<s>, <n>);",
      "set.add(<n>);",
      "set.clear();",
      "{ let left = 4; for (const item of set) { show(item); if (left-- < 0) break; set.delete(<n>); set.add(<n>); } }",
      "for (const key of map.keys()) { map.delete(key); show(map.size); }",
      "if (xs.length > 0) xs[0] += note(<i>) + (x++);",
      "box.double -= <n>;",
      "table[<S>] ??= <n>;",
      "{ const fields = { p: <n>, [<S>]: <n>, q: <n> }; show(fields.q); }",
      "try { try { <throw> if (<c>) return; } finally { <do> } show('inner'); } catch { <do> }",
      "{ function all(...values: number[]) { try { <throw> return sum(...values); } catch { return values.length; } } show(all(<n>, <n>)); }",
      "map.forEach((value, key) => show(key + value));",
      "<a>.slice(0, 3).forEach((item, at) => { show(item + at); <do> });",
      "<refused>",
    ],
  },
  throw: {
    leaves: ["if (<c>) throw <s>;"],
    forms: ["if (<c>) throw <s>;", "if (<c>) fail(<n>);", "show(<v>);"],
  },
  loop: {
    leaves: ["<do>"],
    forms: [
      "<do>",
      "<do>",
      "if (<c>) continue;",
      "if (<c>) break;",
      "switch (<N> % 2) { case 0: <loop> break; default: <loop> } show('after');",
      "try { <throw> } catch { <do> } finally { <loop> } show('after');",
    ],
  },
  // If one of these is ever accepted, it must be right.
  refused: {
    leaves: ["show(<n> | 0);"],
    forms: [
      "for (const key in table) show(key);",
      "show(`${nullable(<n>)}`);",
      "show([maybe(<n>), 1].length);",
      "show(`${<a>}`);",
      "x ||= <n>;",
      "for (const item of xs) { try { <throw> break; } catch { continue; } }",
      "show(Math.log(<n>));",
      "show((<s> as any) == <n>);",
      "table[1] = <n>;",
    ],
  },
};

/** What every program may use, in a file of its own. */
export const COMMON = `
export function show(value: number | string | boolean): void { print(\`\${typeof value} \${value}\`); }
export function note(value: number): number { show(value); return value; }
export function fail(value: number): void { throw value; }
export const maybe = (value: number) => (value > 2 ? undefined : value);
export const nullable = (value: number) => (value > 2 ? null : value);
export const list = (value: number) => (note(value) > 2 ? undefined : [value, 1]);
export const word = (value: number) => (value > 2 ? undefined : "w" + value);
export const scale = (value: number, factor = 2) => value * factor;
export function sum(...values: number[]): number { let total = 0; for (const value of values) total += value; return total; }
export function* count(end: number) { for (let at = 0; at < end && at < 4; at++) yield at; }
export enum Level { Low, High = 5 }
export class Box {
  static count = 0;
  constructor(public v: number) { Box.count++; }
  add(value: number): number { return (this.v += value); }
  get double(): number { return this.v * 2; }
  set double(value: number) { this.v = value / 2; }
  toString(): string { return "box " + this.v; }
}
export class Big extends Box {
  private extra = this.v + 1;
  add(value: number): number { return super.add(value) + this.extra; }
}
export const pick = (value: number) => (value > 2 ? undefined : value > 1 ? new Big(value) : new Box(value));
`;

export function typeScriptProgram(seed: number): string {
  return new Grammar(RULES, seed).expand(
    `import { show, note, fail, maybe, nullable, list, word, scale, sum, count, pick, Level, Box, Big } from "./common.js";
let x = 0, y = -7, s = "", t = "ab", flag = false as boolean;
const xs = [0, 5, -2], later: (() => number)[] = [], table: Record<string, number> = { a: 0 };
const o = { p: 1, get() { return this.p; } }, box = new Box(1);
const map = new Map<string, number>([["a", 1]]), set = new Set<number>([2, 0]);
function bump() { return ++x; }
${[1, 2, 3, 4].map((step) => `function step${step}(): void { <do> }`).join("\n")}
export function main() {
  Box.count = 0;
  for (const step of [step1, step2, step3, step4]) try { step(); } catch (cause) { show(\`threw \${cause}\`); }
  show([x, y, s, flag, o.p, box.v, xs.join(), later.map((each) => each()).join()].join(";"));
}`,
    4,
  );
}
