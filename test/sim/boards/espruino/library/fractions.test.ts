import { expect, test } from "vitest";
import { isSameValue } from "../../../../../sim/boards/espruino/library/fractions.js";

test.each([
  ["[0.58568586478]", "[0.58568586477]", true],
  ["[0.58568586478]", "[0.58568586479]", false],
  ["[0.5]", "[0.49999999999]", false],
  ['["0.58568586478"]', '["0.58568586477"]', false],
  ["[1,2]", "[1]", false],
  ["[1]", "[1,0]", false],
])("%s may be shown as %s: %s", (written, shown, isSame) => {
  expect(isSameValue(written, shown)).toBe(isSame);
});
