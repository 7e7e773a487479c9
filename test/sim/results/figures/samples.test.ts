import { expect, test } from "vitest";
import type { Sample } from "../../../../sim/results/figures/sample.js";
import { run, steady } from "../../run.js";

test("onSample hears of every node each second, and changes nothing", async () => {
  const scenario = {
    duration: "1min",
    nodes: [{ oscillator: steady(20) }, {}],
    faults: [{ at: "30500ms", kind: "crash", node: "b" }],
  };
  const samples: Sample[] = [];
  const result = await run(scenario, { onSample: (sample) => samples.push(sample) });
  expect(result.digest).toBe((await run(scenario)).digest);

  const [a, b] = [0, 1].map((index) => samples.filter(({ nodeIndex }) => nodeIndex === index));
  const secondsMs = Array.from({ length: 60 }, (_, index) => (index + 1) * 1000);
  expect(a.map(({ atMs }) => atMs)).toEqual(secondsMs);
  expect(b.map(({ atMs }) => atMs)).toEqual(secondsMs);
  expect(a[59].status).toBe("synced");
  expect(a[59].phaseErrorMs).toBeCloseTo(1.2, 6);
  expect(a[59].earliestMs).toBeLessThan(0);
  expect(a[59].latestMs).toBeGreaterThan(0);
  const errorsMs = a.map(({ errorMs }) => Math.abs(errorMs ?? 0));
  expect(Math.max(...errorsMs)).toBe(result.nodes[0].errorMaxMs);
  expect(b[30]).toMatchObject({ status: "off", errorMs: undefined, latestMs: undefined });
});
