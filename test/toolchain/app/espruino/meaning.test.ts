import { describe, expect, test } from "vitest";
import { testConformance } from "../../../support/record.js";
import { run } from "../../../sim/run.js";
import { batch, builtFrom, runOnNode } from "./compare.js";

/** Programs that a build or Espruino once got wrong, and what they report. */
const CASES: Record<string, [string, string]> = {
  "a template asks for text": [
    "out([`${new Date(0)}`.length > 10, `${{ valueOf: () => 1, toString: () => 's' }}${undefined}`])",
    '[true,"sundefined"]',
  ],
  "spread of a typed array": ["out(Math.max(...new Uint8Array([1, 9, 3])))", "9"],
  "spread of a string": ['var s = "c"; out([..."ab", ...s])', '["a","b","c"]'],
  "spread of arguments": [
    "(function () { out([[0, ...arguments], [...arguments]]) })(1, 2)",
    "[[0,1,2],[1,2]]",
  ],
  "spread after a hole": ["var a = [2]; out([1, , ...a])", "[1,undefined,2]"],
  "spread into new": [
    "class A { constructor(a, b) { this.n = a + b } } var a = [1, 2]; out([new A(...a), new Array(...a)])",
    "[[n:3],[1,2]]",
  ],
  "spread into an object": [
    'var o = { n: 1, get g() { return this.n } }; out({ ...o, ...null, ...5, n: 2 }); out({ ..."a" })',
    '[n:2,g:1] [0:"a"]',
  ],
  "the rest of a string": ['var [a, ...rest] = "abc"; out(rest)', '["b","c"]'],
  "super in accessors": [
    `class A { get v() { return this.n } set v(n) { this.n = n } }
    class B extends A { get v() { return super.v + 1 } set v(n) { super.v = n; super.v += 2 } }
    var b = new B(); b.v = 2; out([b.v, b])`,
    "[5,[n:4]]",
  ],
  "a static that changes after it is inherited": [
    `class A { static n = 1; static get twice() { return this.n * 2 } } class B extends A {}
    A.n = 2; A.late = 7; out([B.n, B.late]); B.n = 3; out([A.twice, B.twice])`,
    "[2,7] [4,6]",
  ],
  "super in an object made in a loop": [
    "var r = []; for (var i of [0, 1]) r.push({ __proto__: { k: i }, m() { return super.k } }); out(r.map((x) => x.m()))",
    "[0,1]",
  ],
  "a field hides an accessor": [
    "class A { get x() { return 1 } set x(v) { out(v) } } class B extends A { x = 2 } out(new B().x)",
    "2",
  ],
  "a pair of accessors with computed keys": [
    'class A { get [t("q")]() { return 1 } set [t("q")](v) {} } out(new A().q)',
    '"q" "q" 1',
  ],
  "a bracketed optional method keeps its this": [
    "var o = { n: 1, m() { return this.n } }; out((o?.m)())",
    "1",
  ],
  "new of a new": ["function F() { return function () { this.q = 1 } } out(new new F()().q)", "1"],
  "in at the start of a for": ['for (var a = ("x" in { x: 1 }); a; a = false) out(a)', "true"],
  "destructuring gives its right side": ['var a, b; out([a, ...b] = "xy")', '"xy"'],
  "a do is not tested after a break": ["do { if (t(1)) break } while (t(2))", "1"],
  "the object of **= and ||= is read before its key": [
    "var a = [2]; function f() { a = [a[0] + 1]; return 0 } out([a[f()] **= 2, a[f()] ||= 9])",
    "[4,3]",
  ],
  "a late static of a parent that is an expression": [
    "class A {} class B extends (t(0), A) {} A.late = 7; out(B.late)",
    "0 7",
  ],
  "a pattern reads its source once": [
    "var o = { y: 1 }; function f() { o = { y: 2 } } var { x = f(), y, ...r } = o; out(y); ({ x: o = 0, y } = o); out(y)",
    "1 2",
  ],
  "a field with no value": ["class A { a } out(new A())", "[a:undefined]"],
  "computed keys of a class, in order": [
    'class A { [t("a")] = 1; [t("b")]() {} } out(new A())',
    '"a" "b" [a:1]',
  ],
  "for-in passes over methods, and null": [
    "class A { n = 1; m() {} } class B extends A { get g() {} } for (var k in new B()) out(k); for (k in null) out(k)",
    '"n"',
  ],
  "accessors with any name": [
    'var o = { get [t("k")]() { return 1 }, get "a b"() { return 2 }, get if() { return 3 } }; out(o)',
    '"k" [k:1,a b:2,if:3]',
  ],
  "compound assignment with an index that has effects": [
    "var a = [1, 1], i = 0; function f() { a[0] = 5; return 1 } a[i++] += f(); out([a, i])",
    "[[2,1],1]",
  ],
  "an index that replaces its object": [
    "var a = [1]; function f() { a = [2]; return 0 } out(a[f()])",
    "1",
  ],
  "a member made by the right side": [
    "var o = {}; function f() { o.b = 2; return 3 } o.b = f(); out(o)",
    "[b:3]",
  ],
  "an assignment gives the value assigned": [
    "var a = new Uint8Array([255]); out([++a[0], a[0] = 300])",
    "[256,300]",
  ],
  "a getter runs once for each read, and never for a write": [
    "var o = { get g() { return t(1) }, set g(v) { out(v) } }; o.g; o.g = 2; o.g += 3",
    "1 2 1 4",
  ],
  "a getter that gives a function": [
    "var o = { n: 1, get f() { var n = this.n; return () => n } }; out(o.f())",
    "1",
  ],
  "a string appended to while it is an operand": [
    'var s = "a"; s += "b"; function f() { s += "!"; return "c" } out(s + f())',
    '"abc"',
  ],
  "a function may end on a bare return": [
    "function a() { var n = 1; return; } function b(x) { if (x) return; } function c() { for (;;) return; } out([a(), b(1), c()].length)",
    "3",
  ],
  "an object is true whatever its valueOf": ["var d = new Date(0); out(d ? 1 : 2)", "1"],
  "delete of a missing member": ["var o = {}; out(delete o.a)", "true"],
  "cases after a match are not evaluated": ["switch (1) { case t(1): out(0); case t(2): }", "1 0"],
  "leaving a finally": [
    `out((function () { try { throw 1 } finally { return 2 } })());
    try { try {} finally { throw 3 } } catch (e) { out(e) }
    for (var i = 0; i < 3; i++) try { continue } finally { if (t(i)) break }`,
    "2 3 0 1",
  ],
  "arguments is not padded": ["(function (a, b) { out(arguments.length) })(1)", "1"],
  "an inner function has its own arguments": [
    "(function (...a) { (function (...b) { out([a, b]) })(2, 3) })(1)",
    "[[1],[2,3]]",
  ],
  "long numbers keep every bit": [
    "out([123456789012345680000 > 1e20, 0.30000000000000004 === t(1) / 10 + 2 / 10]); bits(1e300)",
    "1 [true,true] [-2013235812,2117592124]",
  ],
  "a power is exact where its result is": [
    `var id = (n) => n, n = 10; n **= id(15);
    out([2 ** id(32) === 4294967296, n === 1e15, 10 ** id(-3) === 0.001, (-3) ** id(11), id(9) ** 0.5 === 3]);
    out([Math.pow(...[2, 53]) === 9007199254740992, 2 ** id(1024), 2 ** id(Infinity), id(NaN) ** id(0), 2 ** id(NaN), 0 ** id(-1), 2 ** id("11")]);
    bits(2 ** id(-1074)); bits(0.5 ** id(100)); out(Math.round(1.0001 ** id(1e4) * 1e13))`,
    "[true,true,true,-177147,true] [true,Infinity,Infinity,1,NaN,Infinity,2048] [1,0] [0,967835648] 27181459268249",
  ],
  "the root of a square is whole": [
    "var { abs, sqrt } = Math; for (var n = 0, missed = 0; n < 2000; n++) if (sqrt(n * n) !== n) missed++; out([missed, Math.sqrt(-1), Math.sqrt(Infinity)])",
    "[0,NaN,Infinity]",
  ],
  "minus zero": ["out([1 / -0, -0 === 0, `${-0}`, [7][-0]])", '[-Infinity,true,"0",7]'],
  "strict code that tests this": [
    `class A { m() { return [typeof this, this?.n] } n = 1 } var a = new A(), m = a.m;
    function strict() { "use strict"; return !this } function loose() { return !this }
    out([a.m(), m(), strict(), loose()])`,
    '[["object",1],["undefined",undefined],true,false]',
  ],
  "new gives no primitive": [
    `function F(v) { this.n = 1; return v } class A { constructor(v) { this.n = 2; return v } }
    class B extends A { constructor(v, w) { super(v); this.k = 3; return w } }
    out([new F(5), new F(null).constructor === F, new F([6]), F.call({}, 7), new A("s"), new B(8), new B(8, [9])])`,
    "[[n:1],true,[6],7,[n:2],[n:2,k:3],[9]]",
  ],
  "a computed key that names an accessor": [
    `var o = { n: 1, get g() { return t(1) }, set g(v) { out(v) }, get f() { var n = this.n; return () => n } };
    for (var k of ["g", "n"]) { o[k] = 2; o[k] += 3; o[k] } k = "f"; out(o[k]())`,
    "2 1 4 1 5",
  ],
  "an accessor from defineProperty": [
    'var o = {}; Object.defineProperty(o, "g", { get() { return t(1) }, set(v) { out(v) } }); o.g = 2; o.g += 3',
    "2 1 4",
  ],
  "a pattern may read __proto__": [
    'var p = { n: 1 }, { ["__proto__"]: q } = { __proto__: p }; out(q)',
    "[n:1]",
  ],
  "an app may use the helpers' names": [
    "var _$1 = 1, two = 2; function _$list() {} function _inherits() {} class A {} class B extends A {} out([`${_$1}`, ...[two], new B() instanceof A])",
    '["1",2,true]',
  ],
};

describe.each(Object.entries(CASES))("%s", (name, [source, expected]) => {
  const build = async () => batch([await builtFrom({ "app.js": source })]);

  test("on Node, as source and built", async () => {
    expect(runOnNode(batch([source]))).toEqual([expected]);
    expect(runOnNode(await build())).toEqual([expected]);
  });
  testConformance(name, build, () => [expected]);
});

test("every case holds in the simulator, as built", async () => {
  const cases = Object.values(CASES);
  const code = batch(await Promise.all(cases.map(([source]) => builtFrom({ "app.js": source }))));
  const { texts, violations } = await run({ nodes: [{ code }] });
  expect([violations, texts]).toEqual([[], cases.map(([, expected]) => expected)]);
});

describe("an ES module is strict", () => {
  const source = "export function f() { return this === undefined } out(f())";
  const build = async () => batch([await builtFrom({ "app.js": source })]);

  test("on Node", async () => expect(runOnNode(await build())).toEqual(["true"]));
  testConformance("an ES module is strict", build, () => ["true"]);
});

test("small powers, counted indexes and plain constructors cost nothing", async () => {
  const source = `function F() { if (!(this instanceof F)) return new F(); }
    var o = { get g() { return t(1) } }, a = []; for (var i = 0; i < 9; i++) a[i + 1] = a[i] = i ** 2;`;
  expect(await builtFrom({ "app.js": source })).not.toMatch(/_\$[a-z]/);
});

test("an app that needs no helper gets none", async () => {
  const source = "var n = 0, s = ''; setInterval(() => { n++; s += `n=${n}` }, 1000);";
  expect(await builtFrom({ "app.js": source })).toBe(
    'var n=0,s="";setInterval(function(){n++;s+="n="+String(n)},1000);',
  );
});
