import { expect, test } from "vitest";
import { digitsOf } from "../../../gateway/services/digits.js";

test("a number is printed as String prints it", () => {
  const powers = Array.from({ length: 23 }, (_, power) => 10 ** power);
  const edges = [...powers, 2 ** 31, 2 ** 53, 1_002_003_040_500].flatMap((n) => [n - 1, n, n + 1]);
  const values = [...edges, 0.5, 1234.5, Infinity, NaN].flatMap((value) => [value, -value]);
  expect(values.map(digitsOf)).toEqual(values.map(String));
});
