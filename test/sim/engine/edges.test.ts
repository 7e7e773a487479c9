import { expect, test } from "vitest";
import { CONNECT, run, steady } from "../run.js";

test("an app that closes in its sync handler has synced", async () => {
  const code = `${CONNECT} clock.on("sync", () => clock.close());`;
  const { expectations } = await run({ nodes: [{ code }], expect: { syncWithin: "2s" } });
  expect(expectations).toMatchObject([{ ok: true }]);
});

const PULSE = "digitalPulse(D4, 1, [20, 10, 5]);";

test.each([
  ["a stall", PULSE, { faults: [{ at: "1005ms", kind: "stall", for: "1s" }] }, {}],
  ["a slow handler", PULSE, {}, { handlerTime: "500ms" }],
  ["a busy-wait", `${PULSE} var end = getTime() + 0.1; while (getTime() < end);`, {}, {}],
])("a pulse keeps its widths during %s", async (_, action, scenario, node) => {
  const code = `setTimeout(() => { ${action} }, 1000);`;
  const { log } = await run({ nodes: [{ code, oscillator: steady(), ...node }], ...scenario });
  expect(log.map(({ atMs, value }) => [Math.round(atMs), value])).toEqual([
    [1000, 1],
    [1020, 0],
    [1030, 1],
    [1035, 0],
  ]);
});

test("a pulse does not outlive its boot", async () => {
  const code = `if (!require("Storage").read("f")) digitalPulse(D4, 0, 2000); require("Storage").write("f", "1");`;
  expect((await run({ nodes: [{ code }] })).log).toMatchObject([{ value: 1 }]);
  expect((await run({ nodes: [{ code }], faults: [{ at: "1s", kind: "reboot" }] })).log).toEqual(
    [],
  );
});

test.each([500_000, -500_000])("a drift of %d ppm runs", async (byPpm) => {
  const code = `setTimeout(() => print("due"), 3000);`;
  const faults = [{ at: 0, kind: "drift", byPpm }];
  const { log } = await run({ nodes: [{ code, oscillator: steady() }], faults });
  expect(log[0].atMs).toBeCloseTo(3000 / (1 + byPpm / 1e6), 1);
});

test("a drift that could stop a slow oscillator is refused", async () => {
  const faults = [{ at: 0, kind: "drift", byPpm: -500_000 }];
  await expect(run({ nodes: [{ oscillator: steady(-500_000) }], faults })).rejects.toThrow(
    "can slow a by over 990000 ppm",
  );
});
