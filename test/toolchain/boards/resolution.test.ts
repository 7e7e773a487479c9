import { describe, expect, test } from "vitest";
import { findProfile } from "../../../toolchain/boards/profiles.js";
import { boardSettings } from "../../../toolchain/install/board-files.js";
import { run, steady } from "../../sim/run.js";

/** With no delay on the link or in a handler, the clock's step is all that a bound has to cover. */
async function promisesBrokenWith(board: string, resolutionMs?: number) {
  const rating = { tolerancePpm: 2, stabilityPpm: 1 };
  const code = `require("driftlock").connect(${JSON.stringify({ resolutionMs })});`;
  const link = { preset: "ideal", floor: "0s" };
  const node = { board, code, rating, oscillator: steady(0.7), link, handlerTime: "0s" };
  const { violations } = await run({ duration: "2min", interval: "500ms", nodes: [node] });
  return violations.map(({ promise }) => promise);
}

describe.each([
  ["ESPRUINOWIFI", 32_768],
  ["PICO_R1_3", 32_000],
])("%s", (board, stepsPerS) => {
  test("counts in the steps of its RTC", async () => {
    const code = `setInterval(function () { print(getTime() * ${stepsPerS}); }, 100.01);`;
    const { texts } = await run({ duration: "1s", nodes: [{ board, code }] });
    expect(texts.length).toBeGreaterThan(5);
    for (const steps of texts.map(Number)) expect(steps).toBeCloseTo(Math.round(steps), 4);
  });

  test("keeps its bounds with the resolution that it is given, and not with 1 µs", async () => {
    const choices = { id: "a", broker: "mqtt://hub", prefix: "driftlock" };
    const { resolutionMs } = boardSettings(findProfile(board), choices);
    expect(await promisesBrokenWith(board, resolutionMs)).toEqual([]);
    expect(await promisesBrokenWith(board, 0.001)).toContain("bounds");
  });
});
