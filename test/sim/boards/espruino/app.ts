import { expect } from "vitest";
import { run, steady } from "../../run.js";

/** A board that takes no time of its own, so that only the hardware's shows. */
export function runApp(code: string, node = {}, rest = {}) {
  return run({ nodes: [{ code, oscillator: steady(), handlerTime: "0s", ...node }], ...rest });
}

export async function printed(code: string, node = {}, rest = {}) {
  const { violations, texts } = await runApp(code, node, rest);
  expect(violations).toEqual([]);
  return texts;
}

/** The message, which must blame the app's second line, where `code` is put. */
export async function failure(code: string, board = "ESP32") {
  const { violations } = await runApp(`\n${code}`, { board });
  expect(violations).toMatchObject([
    { promise: "app", message: expect.stringMatching(/^app\.js:2:/) },
  ]);
  return violations[0].message;
}
