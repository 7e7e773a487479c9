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

test("every case holds in the simulator", async () => {
  const cases = Object.values(CASES);
  const code = batch(cases.map(([source]) => source));
  const { texts, violations } = await run({ nodes: [{ code }] });
  expect([violations, texts]).toEqual([[], cases.map(([, expected]) => expected)]);
});

test("an app that needs no helper gets none", async () => {
  const source = "var n = 0, s = ''; setInterval(() => { n++; s += `n=${n}` }, 1000);";
  expect(await builtFrom({ "app.js": source })).toBe(
    'var n=0,s="";setInterval(function(){n++;s+="n="+String(n)},1000);',
  );
});
