import { expect, test } from "vitest";
import { build, compareAll, runOnNode, runOnNodeMcu } from "./compare.js";

const PRELUDE = `const n = (value: number) => value, s = (value: string) => value;
  const show = (...values: (number | string | boolean)[]) => print(values.join(" "));`;

/** Its name, the body of a function, and what that prints. */
const MENDED = [
  [
    "% takes the sign of its left side",
    "let a = -7; a %= 3; show(a, n(7) % -3, n(5) % Infinity, n(1e21) % 7)",
    "-1 1 5 6",
  ],
  [
    "0, NaN and empty text are false",
    'show(n(0) ? 1 : 2, !s(""), n(NaN) || 3, n(0) && 4, Boolean(0))',
    "2 true 3 0 false",
  ],
  [
    "a callback's 0 is false",
    "show([1, 2, 3].filter((x) => x % 2).join(), [0].some((x) => x))",
    "1,3 false",
  ],
  ["a missing item is chosen by ?:", "const xs = [1]; show(`${n(1) ? xs[5] : 2}`)", "undefined"],
  [
    "each turn has its own counter",
    "const fs: (() => number)[] = []; for (let i = 0; i < 3; i++) fs.push(() => i); show(fs.map((f) => f()).join())",
    "0,1,2",
  ],
  [
    "continue leaves a switch",
    "for (const i of [0, 1]) { switch (i) { case 0: continue; } show(i); }",
    "1",
  ],
  [
    "numbers have all their digits",
    "show(`${n(0.1) + 0.2}`, 1700000000123.456, '' + 1e21, 1e-7, n(0) / 0, -1 / n(0))",
    "0.30000000000000004 1700000000123.456 1e+21 1e-7 NaN -Infinity",
  ],
  [
    "toFixed rounds a tie up",
    "show((2.5).toFixed(), (0.125).toFixed(2), (1.005).toFixed(2), (255).toString(16))",
    "3 0.13 1.00 ff",
  ],
  [
    "text is read as a number",
    'show(Number(""), Number("1x"), Number("0b11"), parseInt("0x1f"), parseFloat("1e2x"))',
    "0 NaN 3 31 100",
  ],
  [
    "rounding works on dates and near a half",
    "show(Math.ceil(1700000000000.5), Math.round(0.49999999999999994), Math.round(-2.5))",
    "1700000000001 0 -2",
  ],
  [
    "min and max take NaN and nothing",
    "show(Math.max(1, NaN), Math.min(), n(1) ** NaN)",
    "NaN Infinity NaN",
  ],
  ["0 and -0 stay apart", "show(1 / n(-0), 1 / n(0))", "-Infinity Infinity"],
  ["a left operand is read first", "let x = 1; const bump = () => ++x; show(x + bump())", "3"],
  ["a compound target is read first", "const o = { p: 1 }; o.p += o.p++ + 1; show(o.p)", "3"],
  [
    "a condition may hold a function that is called at once",
    "if ((() => n(0))() && n(1)) show(1); else show(2)",
    "2",
  ],
  [
    "sort is stable, and compares text by default",
    "show([10, 9, 1].sort().join(), [1, 2, 3, 4, 5, 6].sort((a, b) => (a % 2) - (b % 2)).join())",
    "1,10,9 2,4,6,1,3,5",
  ],
  ["a named function is a callback", "show([0, 1].filter(n).map(n).join())", "1"],
  [
    "text is measured after ?.",
    'const f = (t?: string) => `${t?.length} ${t?.[0]}`; show(f("ab"), f())',
    "2 a undefined undefined",
  ],
  ["replace expands $&", 'show("a.b".replace(".", "[$&$$]"))', "a[.$]b"],
  [
    "a class's toString makes its text",
    'class A { toString() { return "a"; } } show(`${new A()}`)',
    "a",
  ],
  ["a Set holds NaN", "show(new Set([NaN, NaN]).size)", "1"],
  [
    "a Map may change in a loop",
    "const m = new Map([[1, 1], [2, 2]]); for (const [k] of m) { show(k); m.delete(2); m.set(3, 3); }",
    "1\n3",
  ],
  [
    "null works where it is the only missing value",
    "const f = (x: number | null) => x === null; show(f(null), f(0))",
    "true false",
  ],
];

const outcomes = await compareAll(
  MENDED.map(([, body]) => `${PRELUDE} export function main() { ${body} }`),
);

test.each(MENDED.map(([name, , printed], at) => [name, `${printed}\n`, outcomes[at]]))(
  "%s",
  (_name, printed, outcome) => {
    expect(outcome).toEqual({ node: printed, lua: printed });
  },
);

const REFUSED = [
  ["for (const key in { a: 1 }) print(key);", "no order of keys"],
  ["Object.keys({ a: 1 }).join();", "no order of keys"],
  ["Object.values({ a: 1 });", "no order of keys"],
  ["(x?: number | null) => x === null;", "null from undefined"],
  ["(x: number | null) => `${x}`;", "null from undefined"],
  ["const kept: unknown = null;", "null from undefined"],
  ["(x?: number) => [x, 1];", "cannot hold undefined"],
  ["(xs: number[]) => delete xs[0];", "cannot hold undefined"],
  ["(xs: number[]) => { xs.length = 5; };", "Use splice"],
  ["(o: Record<string, number>) => o[1];", "different keys"],
  ['(o: { a?: number }) => "a" in o;', "Compare with undefined"],
  ["(o: { a: number | undefined }) => ({ ...{ a: 1 }, ...o });", "by name"],
  ["(a: string | number, b: number) => a == b;", "use ==="],
  ["(a: any) => a + 1;", "Number() or String()"],
  ["(a: any) => a.length;", "Give it a type"],
  ["(a: string | number[]) => a.length;", "Narrow it"],
  ["(a: number) => (a ||= 1);", "a = a || b"],
  ["(a: number) => a & 1;", "no bit operators"],
  ['"é".length;', "UTF-8 bytes"],
  ['"\\x001";', "two strings"],
  ["`${[1]}`;", "no text of an object"],
  ["const o: { a?: number } = { a: undefined }; ({ a: 1, ...o });", "by name"],
  ["Object.keys({ b: undefined }).length;", "by name"],
  ["((...all: unknown[]) => all.length)(undefined);", "cannot hold undefined"],
  ["(xs: number[]) => { [xs[3]] = [1]; };", "Assign the item"],
  ["Array.isArray({});", "{} from []"],
  ["const { length } = [1];", "Use .length"],
  ["const [first] = new Set([1]);", "Spread it first"],
  ["const sized: { length: number } = [1];", "Use that type"],
  ["class A { #p = 1; }", "Use private"],
  ["out: for (;;) break out;", "no labels"],
  ["Math.sin(1);", "no Math.sin"],
  ["new Uint8Array(1);", "no Uint8Array"],
  ['throw new Error("x");', "Throw text"],
  ["[1].map(Math.abs);", "arrow function"],
  ["async () => 1;", "Use a callback"],
  ['/a/.test("a");', "RegExp"],
  ["for (;;) try { break; } catch {}", "Set a flag"],
  ["for (let i = 0, f = () => i; ; ) {}", "Move it to the body"],
];

const refusals = await compareAll(REFUSED.map(([code]) => `export function main() {\n${code}\n}`));

test.each(REFUSED.map((row, at) => [...row, refusals[at]]))(
  "%s is refused at its line",
  (_code, cause, outcome) => {
    expect(outcome).toEqual({ refusal: expect.stringMatching(/^p\d+\.ts:2: /) });
    expect(outcome).toEqual({ refusal: expect.stringContaining(cause as string) });
  },
);

test("too many locals are refused at the function's line in the source", async () => {
  const locals = Array.from({ length: 51 }, (_, at) => `const v${at} = ${at};`).join(" ");
  await expect(build({ app: `print(1);\n\nfunction f() { ${locals} }` })).rejects.toThrow(
    "app.ts:3: 51 locals",
  );
  const files = { app: 'import "./other.js";', other: `${locals}\nfunction f() {}` };
  await expect(build(files)).rejects.toThrow(/other\.ts:1: 5\d locals in one file/);
});

test("an app may need more of the compiler's library than a function has locals", async () => {
  const locals = Array.from({ length: 25 }, (_, at) => `const v${at} = ${at};`).join(" ");
  const app = `${locals}
    class A { n = 1; static s = 2; get v() { return this.n; } set v(n: number) { this.n = n; } }
    class B extends A { get v() { return super.v + 1; } set v(n: number) { super.v = n; } }
    function* count() { yield 1; yield* [2, 3]; }
    const b = new B(), map = new Map([["k", 1]]), set = new Set(count()), xs = [...set];
    const { p, ...rest } = Object.assign({ p: 1, q: 2 }, { r: 3 });
    const loose: { a?: number } = { a: 1 }, kind: unknown = b;
    b.v = 2; delete loose.a; xs.unshift(0); xs.reverse();
    for (const [at, x] of xs.entries()) map.set(\`\${at}\`, x);
    print([b.v, p, rest.q, v24, map.size, xs.reduce((a, x) => a + x), xs.reduceRight((a, x) => a - x), ...Array.from(set), ...xs.concat([9]).flatMap((x) => [x, x])].join());
    print([b instanceof A, Array.isArray(xs), isNaN(p), isFinite(p), Number.isFinite(p), typeof kind, "a,b".split(",").join("+"), "abc"[1]].join());
    xs.length = 0;`;
  expect(runOnNodeMcu(await build({ app }))).toBe(runOnNode({ app }));
});

test("an imported let is refused, since its copy would go stale", async () => {
  const files = { app: '\nimport { count } from "./other.js";', other: "export let count = 0;" };
  await expect(build(files)).rejects.toThrow("app.ts:2: Lua copies what it imports");
});

test("a write that would leave a hole throws", async () => {
  const code = await build({ app: "const xs = [1]; xs[3] = 1;" });
  expect(() => runOnNodeMcu(code)).toThrow("index 3 would leave a hole");
});

test("an app's variables do not replace NodeMCU's, and it carries only the helpers it uses", async () => {
  const code = await build({
    app: 'let table = 7, string = "a"; print(string.toUpperCase().concat("b"));',
  });
  expect(runOnNodeMcu(code)).toBe("Ab\n");
  expect(code).not.toContain("Infinity");
});
