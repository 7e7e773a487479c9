import { join } from "node:path";
import { expect, test } from "vitest";
import { compileModule } from "../../../toolchain/modules/espruino/compile-module.js";
import { markedFunctionsIn } from "../../../toolchain/modules/marks.js";
import { temporaryFolder } from "../../support/espruino.js";

const fileOf = (name: string, text: string) => join(temporaryFolder({ [name]: text }), name);

test("a mark belongs to the function below its comment, in Lua too", () => {
  const path = fileOf("a.lua", "-- @build part rare\n-- More words.\nfunction exports.load() end");
  expect(markedFunctionsIn(path)).toEqual([{ mark: "part rare", name: "load", line: 3 }]);
});

test.each([
  ["/** @build unmovd */\nfunction f() {}", /a\.ts:1: "@build unmovd" is none of/],
  ["/** @build part nowhere */\nfunction f() {}", /is none of/],
  ["/** @build unmoved */\nconst n = 1;", /is not above a function/],
  ["/** @build hot */\nfunction f() { print(1) }\nexports.f = f;", /is no public method/],
])("the build refuses %j", async (source, cause) => {
  const path = fileOf("a.ts", `${source}\nexports.n = 1;`);
  await expect(compileModule(path)).rejects.toThrow(cause);
});

test("a mark keeps its own function in place, and not another of that name", async () => {
  const source = (mark: string, word: string) =>
    `/** ${mark} */\nfunction once(x) { print("${word}"); print(x) }\nexport const run = (x) => { once(x); print(0) };`;
  const folder = temporaryFolder({
    "a.ts": source("", "moved"),
    "b.ts": source("@build unmoved", "stays"),
    "main.ts": `import { run as a } from "./a.js"; import { run as b } from "./b.js";
      exports.a = a; exports.b = b;`,
  });
  const code = await compileModule(join(folder, "main.ts"));
  expect(code).toMatch(/"moved"\)[^}]*print\(0\)/);
  expect(code).toMatch(/"stays"\)[^}0]*\}/);
});
