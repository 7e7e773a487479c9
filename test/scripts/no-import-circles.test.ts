import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Linter } from "eslint";
import tseslint from "typescript-eslint";
import { expect, test } from "vitest";
import { noImportCircles } from "../../scripts/no-import-circles.js";
import { temporaryFolder } from "../support/espruino.js";

/** Lints the first file. */
function lint(files) {
  const root = temporaryFolder(files);
  const path = join(root, Object.keys(files)[0]);
  const config = {
    files: ["**/*.ts"],
    languageOptions: { parser: tseslint.parser },
    plugins: { tree: { rules: { circles: noImportCircles(root, ["s"]) } } },
    rules: { "tree/circles": "error" },
  };
  const problems = new Linter({ cwd: root }).verify(readFileSync(path, "utf8"), config, path);
  return problems.map(({ message }) => message);
}

test.each([
  'import type { B } from "../b/y.js";',
  'export * from "../b/y.js";',
  'await import("../b/y.js");',
])("%s closes a circle", (line) => {
  expect(lint({ "s/a/x.ts": line, "s/b/z.ts": 'import "../a/w.js";' })).toEqual([
    "Import circle: s/a → s/b → s/a",
  ]);
});

test("a folder and its child may not import each other", () => {
  expect(lint({ "s/x.ts": 'import "./a/y.js";', "s/a/y.ts": 'import "../z.js";' })).toHaveLength(1);
});

test("two branches may not import each other through different folders", () => {
  const files = {
    "s/a/1/x.ts": 'import "../../b/1/y.js";',
    "s/b/2/y.ts": 'import "../../a/2/x.js";',
  };
  expect(lint(files)).toEqual(["Import circle: s/a/** → s/b/** → s/a/**"]);
});

test("imports that run one way pass", () => {
  expect(lint({ "s/a/x.ts": 'import "../b/y.js";', "s/b/y.ts": 'import "./z.js";' })).toEqual([]);
});
