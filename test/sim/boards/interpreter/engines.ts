import { resolve } from "node:path";
import { expect } from "vitest";
import { runWithPeak } from "../../run.js";

export const interpreter = resolve(process.env.ESPRUINO_BIN ?? "");

export function interpreted(code: string, node = {}, rest = {}) {
  return runWithPeak({
    duration: "3s",
    interpreter,
    nodes: [{ code, board: "ESP32C3", ...node }],
    ...rest,
  });
}

/** The log, which must be the same on both engines, to the microsecond. */
export async function sameOnBoth(code: string, node = {}, rest = {}) {
  const real = await interpreted(code, node, rest);
  const emulated = await interpreted(code, node, { ...rest, interpreter: undefined });
  expect(real.violations).toEqual([]);
  expect(real.log).toEqual(
    emulated.log.map((each) => ({ ...each, atMs: expect.closeTo(each.atMs, 2) })),
  );
  return real;
}
