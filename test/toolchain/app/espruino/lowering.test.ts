import { join } from "node:path";
import { runInNewContext } from "node:vm";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { buildApp } from "../../../../toolchain/app/espruino/app.js";
import {
  compileModule,
  compileModules,
} from "../../../../toolchain/modules/espruino/compile-module.js";
import { describeOnEspruino, runEspruino, temporaryFolder } from "../../../support/espruino.js";
import { recordBuilt } from "../../../support/record.js";

/** Function bodies that Espruino gets wrong as they stand. `id` hides a value from the minifier. */
const FAULTS = {
  "var used above its declaration": "x = 1; var seen = global.x; var x; return [id(x), seen]",
  "var in a branch not taken": "if (id(false)) { var x = id(1); id(x) } return id(x)",
  "var written by an early call":
    "function set() { x = id(2) } set(); set(); var x; return [x, global.x]",
  "function used above its declaration": "return f(1) + f(2); function f(n) { return id(n) }",
  "closure over a let counter":
    "const fs = []; for (let i = 0; i < 2; i++) fs.push(() => i); return fs.map((f) => f())",
  "class field": "class A { a = [] } new A().a.push(1); return new A().a",
  "two levels of super": `
    class A { m() { return 1 } static s() { return 5 } }
    class B extends A { m() { return super.m() + 1 } }
    class C extends B { get g() { return 7 } m() { return super.m() + 1 } }
    return [new C().m(), new C().g, C.s(), new C() instanceof A]`,
  "return before a line break": "return\n42",
  "compound assignment to a changed variable": "var a = id(1); a += (a = id(5)); return a",
  "compound assignment around a call":
    "var a = 1; function f() { a = 5; return 1 } a += id(f)(); return a",
  "compound assignment to a member":
    "var o = id([1]); function f() { o[0] = 5; return 1 } o[0] += f(); return o",
  "comma in an index": "var n = 0; return id([1, 2])[id(n++), id(n)]",
  "comma in a case": "switch (id(1)) { case id(0), id(1): return 3 }",
  "division after ++": "var a = id(4); return [a++ / 2 + id(a) / 2 / 1]",
  "decimal literals": "return [0.3 === id(3) / 10, 1e-6 === id(1) / 1e6]",
  "constant power": "return Math.pow(2, 32) === id(4294967296)",
  "modern syntax": `
    const { a, ...rest } = id({ a: 1, length: 2 }), [b, c = 4] = id([3]);
    const f = (x = 5, ...more) => [x, ...more];
    let d = id(undefined); d ||= 2 ** 3;
    for (const [p, q] of id([[1, 2]])) d += p + q;
    return [a, { ...rest, [id("k")]: b }, c, f(), f(1, 2), d, id(undefined)?.a ?? \`\${b}!\`]`,
};

const PRELUDE = "global.id = function (value) { return value };\n";

function printing(body: string) {
  return `print(JSON.stringify([(function () { ${body} })()]));`;
}

function runOnNode(script: string) {
  const lines: string[] = [];
  runInNewContext(`var global = this; ${PRELUDE}${script}`, { print: lines.push.bind(lines) });
  return lines;
}

function asModule(code: string) {
  return `Modules.addCached("m", ${JSON.stringify(code)});`;
}

async function compileBothWays(source: string) {
  const path = join(temporaryFolder({ "a.js": `const id = global.id;\n${source}` }), "a.js");
  return { app: (await buildApp(path)).code, module: await compileModule(path) };
}

describe("lowered code means the same on Node", () => {
  test.each(Object.entries(FAULTS))("%s", async (_, body) => {
    const { app, module } = await compileBothWays(printing(body));
    const expected = runOnNode(printing(body));
    expect(runOnNode(app)).toEqual(expected);
    expect(runOnNode(`(function () { ${module} })()`)).toEqual(expected);
  });
});

for (const [name, body] of Object.entries(FAULTS)) {
  recordBuilt(name, async () => JSON.stringify(await compileBothWays(printing(body))));
}

describeOnEspruino("lowering mends Espruino's faults", () => {
  test.each(Object.entries(FAULTS))("%s", async (_, body) => {
    const { app, module } = await compileBothWays(printing(body));
    const expected = runOnNode(printing(body));
    expect(await runEspruino(PRELUDE + printing(body))).not.toEqual(expected);
    expect(await runEspruino(PRELUDE + app)).toEqual(expected);
    expect(await runEspruino(PRELUDE + asModule(module))).toEqual(expected);
  });

  test("any decimal literal of up to 15 digits keeps every bit", async () => {
    const decimal = fc.tuple(fc.integer({ min: 1, max: 1e15 }), fc.integer({ min: -22, max: 0 }));
    const values = fc.sample(decimal, { seed: 1, numRuns: 200 }).map((e) => Number(e.join("e")));
    const script = printing(
      `return [].slice.call(new Int32Array(new Float64Array([${values}]).buffer))`,
    );
    const { app } = await compileBothWays(script);
    expect(await runEspruino(app)).toEqual(runOnNode(script));
  });
});

describe("a whole number stays an integer", () => {
  const source = `for (const n of [600000000, 6e8, 10 * 60 * 1e6, 1.5e3, 1000.0, -2e9, 2 ** 20]) {
    trace(id(n));
  }`;
  recordBuilt("whole numbers", async () => JSON.stringify(await compileBothWays(source)));

  test("in the text of an app and of a module", async () => {
    for (const code of Object.values(await compileBothWays(source))) {
      expect(code).toContain("600000000,600000000,");
      expect(code).not.toMatch(/\de\d|\d\./);
    }
  });

  describeOnEspruino("on the real interpreter", () => {
    test("in an app and in a module", async () => {
      const { app, module } = await compileBothWays(source);
      const kindsIn = async (script: string) =>
        (await runEspruino(PRELUDE + script)).join().match(/Integer|Double/g);
      expect(await kindsIn("trace(6e8)")).toEqual(["Double"]);
      expect(await kindsIn(app)).toEqual(Array(7).fill("Integer"));
      expect(await kindsIn(asModule(module))).toEqual(Array(7).fill("Integer"));
    });
  });
});

describe("a compiled module", () => {
  const compile = (source: string) =>
    compileModule(join(temporaryFolder({ "a.ts": source }), "a.ts"));

  test("keeps the API's, Espruino's and the built-ins' names, and shortens the rest", async () => {
    const code = await compile(`
      exports.makeThing = () => ({ earliest: 1, readJSON: 2, push: 3, privateRate: 4, makeThing: 5 });`);
    const exports: Record<string, () => object> = {};
    runInNewContext(code, { exports });
    const keys = Object.keys(exports.makeThing());
    expect(keys).toEqual([
      "earliest",
      "readJSON",
      "push",
      expect.stringMatching(/^.$/),
      "makeThing",
    ]);
  });

  test("has no wrapper, and no variable for a constant", async () => {
    const code = await compile(`
      const DAY_MS = 86_400_123, BACK_MS = -DAY_MS * 2, FILE = "a long file name";
      exports.f = (x) => [x * DAY_MS, x % DAY_MS, x + DAY_MS, x > BACK_MS, x[FILE], x(FILE)];`);
    expect(code).toMatch(/^exports\.f=/);
    expect(code).not.toContain("var");
  });

  test("agrees with its companions on private names", async () => {
    const folder = temporaryFolder({
      "a.ts": "exports.make = () => ({ firstSecret: 1, secondSecret: 2 });",
      "b.ts": "exports.take = (thing) => thing.secondSecret;",
    });
    const exports: Record<string, (thing?: unknown) => unknown> = {};
    for (const code of await compileModules([join(folder, "a.ts"), join(folder, "b.ts")])) {
      expect(code).not.toContain("Secret");
      runInNewContext(code, { exports });
    }
    expect(exports.take(exports.make())).toBe(2);
  });

  test("is checked as an app is", async () => {
    await expect(compile("\nexports.f = Math.trunc;")).rejects.toThrow(/a\.ts:2: .*Math\.trunc/);
  });
});
