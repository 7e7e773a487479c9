import { join } from "node:path";
import { runInNewContext } from "node:vm";
import { originalPositionFor, TraceMap } from "@jridgewell/trace-mapping";
import { describe, expect, test } from "vitest";
import { DESK_PARTS, MQTT_PARTS } from "../../../../toolchain/install/espruino-modules.js";
import { type AppOptions, buildApp } from "../../../../toolchain/app/espruino/app.js";
import { missingRegexFeature } from "../../../../toolchain/app/espruino/check-regex.js";
import { MISSING_METHODS, STATIC_MEMBERS } from "../../../../toolchain/boards/espruino-library.js";
import { InputError } from "../../../../input/input-error.js";
import { describeOnEspruino, runEspruino, temporaryFolder } from "../../../support/espruino.js";
import { recordBuilt } from "../../../support/record.js";

/** The first file is the app. */
function build(files: Record<string, string>, options?: AppOptions) {
  return buildApp(join(temporaryFolder(files), Object.keys(files)[0]), options);
}

const BUNDLES: Record<string, [Record<string, string>, string[]]> = {
  "a sloppy script keeps its globals": [
    {
      "app.js": `
        count = 010; var package = 1; const later = 2;
        function onInit() { return eval("count") }
        print([global.onInit(), global.package, global.later, this === global].join());`,
      "package.json": '{ "type": "module" }',
    },
    ["8,1,2,true"],
  ],
  "modules are found by path and by name, and see the app's globals": [
    {
      "app.js": `var site = "lab";
        print(require("./lib/a").name + require("b").where() + require("c") + require("./d.json").n);`,
      "lib/a.js": 'exports.name = require("c");',
      "modules/b.js": "exports.where = function () { return site };",
      "c.js": 'module.exports = "c";',
      "d.json": '{ "n": 4 }',
      "package.json": '{ "type": "module" }',
    },
    ["clabc4"],
  ],
  "TypeScript, imports and requires mix": [
    {
      "app.ts": `
        import old from "./old.js"; import * as all from "./new.js"; import { Level } from "./new.js";
        export function onInit(): void {}
        print([old.n, all.n, Level.High, require("./late").n, typeof global.onInit].join());`,
      "old.js": "exports.n = 1;",
      "new.ts": "export const n: number = 2; export enum Level { Low, High }",
      "late.ts": "export const n = 3;",
    },
    ["1,2,1,3,function"],
  ],
  "TypeScript that can never run is not refused": [
    {
      "app.ts": `import { n } from "./lib"; class A {}
        if (false) { print(n); class B extends A { constructor(public b: number) { super() } } }
        print("built");`,
      "lib.ts": "export const n = 1;",
    },
    ["built"],
  ],
  "text becomes UTF-8 bytes, and byte escapes stay single bytes": [
    {
      "app.js": `\ufeff// 20 °C
        var texts = ["é", "\\u00e9", "\\xe9", \`€\${1}\`, "😀", "\\u{1f600}", "\\ud83d\\ude00", "\\\\u00e9"];
        print(texts.map((text) => text.length).join() + (/°C/.test("20 °C") && /^[a-zü]+$/.test("für")) + "é".charCodeAt(1));`,
    },
    ["2,2,1,4,4,4,4,6true169"],
  ],
};

describe("buildApp", () => {
  test.each(Object.entries(BUNDLES))("%s", async (_, [files, expected]) => {
    const { code } = await build(files);
    const lines: string[] = [];
    runInNewContext(`var global = this; ${code}`, { print: lines.push.bind(lines) });
    expect(lines).toEqual(expected);
    expect(code).toMatch(/^[ -~]*$/);
  });

  test.each([
    'import { connect } from "driftlock/board"; connect();',
    'import * as driftlock from "driftlock/board"; driftlock.connect();',
    'import driftlock from "driftlock/board"; driftlock.connect();',
    'require("driftlock").connect();',
  ])("%s needs the module and no helper", async (source) => {
    const { code, modules } = await build({ "app.ts": source });
    expect(modules).toEqual([...MQTT_PARTS, ...DESK_PARTS, "driftlock"]);
    expect(code).toContain('require("driftlock")');
    expect(code).not.toMatch(/function|default/);
  });

  test("accepts pins, built-in modules, and whatever the app or its stubs provide", async () => {
    const source = `
      digitalWrite([D4, LED1, NodeMCU.D1, B15], sensor.read(I2C1, require("Wifi"), require("BME280")));
      Math.trunc = Math.floor; global.shared = { flat() {} };
      if (typeof Bangle !== "undefined") Bangle.beep(Math.trunc(shared.flat()));`;
    const options = { extraGlobals: ["sensor"], extraModules: ["BME280"] };
    const { code, modules } = await build({ "app.js": source }, options);
    expect(code).toContain('require("Wifi"),require("BME280")');
    expect(modules).toEqual([]);
  });

  test("the source map leads from a throw to the user's line", async () => {
    const { code, sourceMap } = await build({
      "app.ts": 'import { fail } from "./lib.js";\nfail([1]);',
      "lib.ts": "// é\nexport function fail([n]: number[]) {\n  if (n)\n    throw new Error();\n}",
    });
    const column = code.indexOf("new Error");
    expect(originalPositionFor(new TraceMap(sourceMap), { line: 1, column })).toMatchObject({
      source: expect.stringMatching(/^\/.*\/lib\.ts$/),
      line: 4,
    });
  });

  test.each([
    ["var = 1", "Expected identifier"],
    ["async function f() {}", "async"],
    ["function* f() {}", "generators"],
    ["outer: for (;;) break outer", "labels"],
    ["class A { #x = 1 }", "#private"],
    ["class A extends Error {}", "built-in Error"],
    ["exports.f = function (a) { a = 1; return arguments[0] }", "tie arguments"],
    ["exports.f = function (a) { arguments[0] = 1; return a }", "tie arguments"],
    ["for (let i = 0; setTimeout(() => i), i < 2; i++);", "head of a for"],
    ["switch (E) { case 0: function f() {} case 1: f() }", "above the switch"],
    ['print({ ["__proto__"]: 1 })', "always the prototype"],
    ["var __proto__ = 1; print({ __proto__ })", "always the prototype"],
    ["class A { __proto__ = 1 }", "always the prototype"],
    ["class A { static n = 1 } Object.keys(A)", "among its keys"],
    ["class A { static n = A.name } for (var key in A);", "among its keys"],
    ["const A = class {}, B = A; print({ ...B })", "among its keys"],
    ["class A {} Object.assign({}, A.prototype)", "among its keys"],
    ["print(1n)", "BigInt"],
    ["switch (E) { default: case 1: }", "default"],
    ["var list = []; list.length = 0", "splice"],
    ["new Map()", "Map is not defined"],
    ["digitalWrit(D4, 1)", "digitalWrit is not defined"],
    ["Number.isInteger(1)", "Number.isInteger"],
    ["[[1]].flat()", ".flat()"],
    ["Object.create({}, {})", "one argument"],
    ["Uint8Array.from([1])", "no Uint8Array.from"],
    ["new Uint8Array(1).BYTES_PER_ELEMENT", "no BYTES_PER_ELEMENT"],
    ["new Date(0).setUTCHours(1)", "no .setUTCHours()"],
    ["/colou?r/.test('')", "? quantifier"],
    ["new RegExp('a{2}')", "{n}"],
    ["var größe = 1", "only ASCII outside text"],
    ["exports.über = 'é'", "only ASCII outside text"],
    ["print('é' 1)", 'Expected ")"'],
    ["'für'.replace(/[äü]/g, '_')", "part of a character"],
    ["/^°+C/.test('°°C')", "part of a character"],
    ["require('./gone')", 'Cannot find the file "./gone"'],
    ["require('DHT22')", "modules folder"],
    ["require('wifi')", 'Did you mean "Wifi"?'],
    ["require('driftlock/sim')", "not a board module"],
  ])("refuses %s, naming the file and line", async (source, cause) => {
    const files = { "app.js": 'require("./lib");', "lib.js": `// é\nexports.a = 1;\n${source}` };
    const error = await build(files).catch((each) => each);
    expect(error).toBeInstanceOf(InputError);
    expect(error.message).toContain("lib.js:3: ");
    expect(error.message).toContain(cause);
  });

  test("refuses an app that is not there", async () => {
    await expect(buildApp(join(temporaryFolder(), "gone.js"))).rejects.toThrow(InputError);
  });
});

for (const [name, [files]] of Object.entries(BUNDLES)) {
  recordBuilt(name, async () => (await build(files)).code);
}

describeOnEspruino("built apps", () => {
  test.each(Object.entries(BUNDLES))("%s", async (_, [files, expected]) => {
    expect(await runEspruino((await build(files)).code)).toEqual(expected);
  });

  test("a built-in module can be imported in every way", async () => {
    const { code } = await build({
      "app.ts": `import Storage, { write } from "Storage"; import * as all from "Storage";
        write("a", "b"); print(Storage.read("a") + all.read("a"));`,
    });
    expect(await runEspruino(code)).toEqual(["bb"]);
  });
});

describeOnEspruino("the checks agree with the interpreter", () => {
  test.each([
    [/a?b/, "b"],
    [/a{2}/, "aa"],
    [/(?:a)/, "a"],
    [/a(?=b)/, "ab"],
    [/a+?/, "a"],
    [/^(ab)+c/, "ababc"],
    [/^x(a|b)c$/, "xbc"],
    [/\bab/, "ab"],
    [/(a)\1/, "aa"],
    [/\u0041/, "A"],
    [/^a/m, "b\na"],
    [/^a$|^b$/, "b"],
    [/(a)|(b)/, "b"],
    [/^(\d+)\.(\w*)\s[^a-c]$/gi, "12.ab d"],
    [/[?{(|]\?\\b\(x\)+/, "??\\b(x))"],
  ])("%s is refused only if it fails", async (regex, text) => {
    const [matched] = await runEspruino(`print(${regex}.test(${JSON.stringify(text)}))`);
    expect(regex.test(text)).toBe(true);
    expect(missingRegexFeature(regex.source, regex.flags) === undefined).toBe(matched === "true");
  });

  test("on every standard static member", async () => {
    const members = [...STATIC_MEMBERS].flatMap(([object, present]) => {
      const standard = Object.getOwnPropertyNames(Reflect.get(globalThis, object) ?? {});
      const names = new Set([...standard, ...present]);
      for (const name of ["length", "name", "prototype"]) names.delete(name);
      return [...names].map((name) => [`${object}.${name}`, present.has(name)]);
    });
    const script = members.map(([name]) => `print("${name}", ${name} !== undefined);`).join("\n");
    expect(await runEspruino(script)).toEqual(members.map((each) => each.join(" ")));
  });

  test("on the missing methods", async () => {
    const receivers = '[[], "", 1, new Date(), Promise.resolve(), new Uint8Array(1)]';
    const script = [...MISSING_METHODS, "padStart"]
      .map((name) => `if (${receivers}.some((x) => x.${name} !== undefined)) print("${name}");`)
      .join("\n");
    expect(await runEspruino(script)).toEqual(["padStart"]);
  });
});
