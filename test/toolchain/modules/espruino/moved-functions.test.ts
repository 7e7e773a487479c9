import { join } from "node:path";
import { runInNewContext } from "node:vm";
import { describe, expect, test } from "vitest";
import { compileModule } from "../../../../toolchain/modules/espruino/compile-module.js";
import { describeOnEspruino, runEspruino, temporaryFolder } from "../../../support/espruino.js";
import { recordBuilt } from "../../../support/record.js";

/** Enough to be gathered. Each calls the one before, twice, so that none is moved to its caller. */
const COLD = [1, 2, 3, 4, 5, 6, 7]
  .map(
    (n) =>
      `/** @build cold */\nfunction f${n}(x) { f${n - 1}(x + ${n}); if (x < 2) f${n - 1}(-x) }`,
  )
  .join("\n");

/** In each, `once` has one caller, so the build moves it there. */
const MODULES = {
  "an argument has the name of a parameter":
    "function once(a, b) { out(a); out(b) } exports.run = (a, b) => { once(b + 1, a + 1); out(a) }",
  "an argument has the name of a local":
    "function once(x) { const a = x + 1; out(a * a); out(x) } exports.run = (a) => { once(a); out(a) }",
  "the body writes its parameter":
    "function once(x) { x += 5; out(x); out(x) } exports.run = (a) => { once(a); out(a) }",
  "a later argument writes an earlier one":
    "function once(x, y) { out(x); out(y) } exports.run = (a) => { once(a, ++a); out(a) }",
  "the body writes the variable that it was given":
    "let n = 1; function once(x) { n += 1; out(x); out(n) } exports.run = () => { once(n); out(n) }",
  "a closure writes the variable that it was given": `
    function once(x, fn) { fn(); out(x) }
    exports.run = (a) => { const bump = () => a++; once(a, bump); out(bump()) }`,
  "a local starts afresh at each turn of a loop": `
    function once(x) { let seen; if (x === 0) seen = 7; out(seen); out(x) }
    exports.run = (a) => { for (let i = 0; i <= a; i++) once(i) }`,
  "the body returns early":
    "function once(x) { if (x) return; out(0) } exports.run = (a) => { once(a); out(a) }",
  "the body makes a closure": `
    const fns = []; function once(x) { fns.push(() => x); out(x) }
    exports.run = (a) => { for (let i = 0; i <= a; i++) once(i); out(fns[0]()) }`,
  "its own callee stands above it and was moved first": `
    function inner(y) { out(y); out(y + 1) }
    function once(x) { const twice = 2 * x; inner(twice); out(twice) }
    exports.run = (a) => { once(a); out(a) }`,
  "it is cold, and is both called and handed on": `const f0 = out;\n${COLD}
    exports.run = (a, b) => { f7(a); [a, b].forEach(f7) }`,
};

const PRELUDE = "global.out = function (value) { print('' + value) };";
const compile = (source) =>
  compileModule(join(temporaryFolder({ "a.js": `const out = global.out;\n${source}` }), "a.js"));

function runOnNode(module) {
  const lines: string[] = [];
  runInNewContext(
    `var global = this, exports = {}; ${PRELUDE} (() => { ${module} })(); exports.run(1, 10)`,
    { print: lines.push.bind(lines) },
  );
  return lines;
}

describe("a moved function means the same when", () => {
  test.each(Object.entries(MODULES))("%s", async (_, source) => {
    expect(runOnNode(await compile(source))).toEqual(runOnNode(source));
  });
});

for (const [name, source] of Object.entries(MODULES)) recordBuilt(name, () => compile(source));

describeOnEspruino("a moved function means the same on the interpreter when", () => {
  test.each(Object.entries(MODULES))("%s", async (_, source) => {
    const module = JSON.stringify(await compile(source));
    const script = `${PRELUDE} Modules.addCached("m", ${module}); require("m").run(1, 10);`;
    expect(await runEspruino(script)).toEqual(runOnNode(source));
  });
});

describeOnEspruino("a closure holds no other function's variables", () => {
  const BIG = "const big = new Array(300).fill(a / 3); out(big[0]); out(big.length);";

  test.each([
    ["a callee's", `function once(a) { ${BIG} } exports.run = (a) => { once(a); return () => a }`],
    [
      "the caller's, if it is marked",
      `/** @build unmoved */
      function grant(x) { out(x); return () => x }
      exports.run = (a) => { ${BIG} return grant(a) }`,
    ],
  ])("%s", async (_, source) => {
    const lines = await runEspruino(`${PRELUDE}
      Modules.addCached("m", ${JSON.stringify(await compile(source))});
      var kept = require("m").run(1), used = process.memory().usage;
      kept = 0;
      print(used - process.memory().usage);`);
    expect(Number(lines.at(-1))).toBeLessThan(30);
  });
});

test("a plain function with one caller leaves no function behind", async () => {
  const code = await compile(MODULES["its own callee stands above it and was moved first"]);
  expect(code.match(/=>|function/g)).toHaveLength(1);
});

describeOnEspruino("cold functions", () => {
  test("take no variables of their own until they are used", async () => {
    const source = MODULES["it is cold, and is both called and handed on"];
    const variablesOf = async (text: string) => {
      const [line] = await runEspruino(`${PRELUDE} var used = process.memory().usage;
        Modules.addCached("m", ${JSON.stringify(await compile(text))});
        print(process.memory().usage - used);`);
      return Number(line);
    };
    expect(await variablesOf(source)).toBeLessThan(
      (await variablesOf(source.replaceAll("@build cold", ""))) - 15,
    );
  });
});
