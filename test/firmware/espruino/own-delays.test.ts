/** The time that a board takes between its stamps and its socket must not become error. */
import { expect, test } from "vitest";
import { simulate } from "../../../sim/campaign/simulate.js";
import { resolveScenario } from "../../../sim/scenario/resolve.js";

test.each([
  { board: "ESP8266_4MB" },
  { board: "ESP32" },
  { board: "NODEMCU_LUA" },
  // No table of costs has this delay, so only the board's own measurement can find it.
  { board: "ESP32", handlerTime: "2ms" },
])("on an even link, now() is not biased on %o", async (node) => {
  const scenario = await resolveScenario({
    duration: "20min",
    nodes: [{ id: "a", link: "ideal", ...node }],
  });
  // With no jitter at all, the filters take a quarter of an hour to settle.
  const errorsMs: number[] = [];
  const { violations } = simulate(scenario, {
    onSample: ({ atMs, errorMs = NaN }) => atMs > 900_000 && errorsMs.push(errorMs),
  });
  const meanMs = errorsMs.reduce((sum, errorMs) => sum + errorMs) / errorsMs.length;
  expect(violations).toEqual([]);
  expect(Math.abs(meanMs)).toBeLessThan(0.1);
});
