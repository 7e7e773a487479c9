/** The pages that are followed as written. They share one file, so that the toolchain is loaded once. */
import { expect, test } from "vitest";
import "./followed/first-ten-minutes.js";
import "./followed/live-recipes.js";
import "./followed/reference-pages.js";
import "./followed/simulated-recipes.js";
import { FOLLOWED_PAGES } from "./manual.js";
import { TESTED_PAGES } from "./reader.js";

test("a test follows every one of those pages", () => {
  expect(TESTED_PAGES).toEqual(new Set(FOLLOWED_PAGES));
});
