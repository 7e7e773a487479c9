import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import Slugger from "github-slugger";
import { describe, expect, test } from "vitest";
import { PAGES, tokensOf } from "./manual.js";

const REPO_PATH =
  /(?<![\w./-])(?:\.ci|benchmarks|cli|deploy|docs|examples|firmware|gateway|input|scripts|sim|test|toolchain|web)\/[\w./-]*[\w/](?![\w./-]*\*)/g;

function linksOf(page: string) {
  return tokensOf(page)
    .flatMap((token) => (token.type === "link" || token.type === "image" ? token.href : []))
    .filter((href: string) => !/^https?:/.test(href))
    .map((href: string) => {
      const [path, anchor] = href.split("#");
      return { href, path: path === "" ? page : join(dirname(page), path), anchor };
    });
}

function anchorsOf(page: string) {
  const slugger = new Slugger();
  return tokensOf(page).flatMap((token) =>
    token.type === "heading" ? slugger.slug(token.text) : [],
  );
}

/** vitest takes a test file's name without its ending. */
const exists = (path: string) => existsSync(path) || existsSync(`${path}.test.ts`);

describe.each(PAGES)("%s", (page) => {
  test("has no dead link or anchor", () => {
    const dead = linksOf(page).filter(
      ({ path, anchor }) => !existsSync(path) || (anchor && !anchorsOf(path).includes(anchor)),
    );
    expect(dead.map(({ href }) => href)).toEqual([]);
  });

  test("names only paths that exist", () => {
    const paths = tokensOf(page).flatMap((token) =>
      token.type === "code" || token.type === "codespan" ? (token.text.match(REPO_PATH) ?? []) : [],
    );
    expect(paths.filter((path) => !exists(path))).toEqual([]);
  });
});

test("the README links to every page for users, and the internals' index to the rest", () => {
  const indexOf = (page: string) =>
    /^docs\/internals\/(?!README)/.test(page) ? "docs/internals/README.md" : "README.md";
  const isLinked = (page: string) => linksOf(indexOf(page)).some(({ path }) => path === page);
  expect(PAGES.filter((page) => !isLinked(page))).toEqual(["README.md"]);
});

test("each headline figure of the README stands in docs/figures.md", () => {
  const numbersIn = (text: string): string[] => text.match(/\d+(?:[.,]\d+)*/g) ?? [];
  const sections = readFileSync("README.md", "utf8").split(/^## /m);
  const headlines = numbersIn(sections.find((text) => text.startsWith("Figures")) ?? "");
  const measured = numbersIn(readFileSync("docs/figures.md", "utf8"));
  expect(headlines).not.toEqual([]);
  expect(headlines.filter((number) => !measured.includes(number))).toEqual([]);
});

test("the protocol lists every topic that the source names", () => {
  const topics = ["firmware/core", "gateway"]
    .flatMap((folder) =>
      readdirSync(folder, { recursive: true, encoding: "utf8" }).map((path) => join(folder, path)),
    )
    .filter((path) => path.endsWith(".ts"))
    .flatMap((path) => [...readFileSync(path, "utf8").matchAll(/_TOPIC = "(.+)"/g)])
    .map(([, topic]) => `<prefix>${topic}`);
  const protocol = readFileSync("docs/internals/protocol.md", "utf8");
  expect(topics).toContain("<prefix>/sync/");
  expect(topics.filter((topic) => !protocol.includes(topic))).toEqual([]);
});
