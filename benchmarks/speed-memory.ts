/**
 * Weighs what a run keeps, early and late. A process's peak cannot show it, since V8 lets garbage
 * pile up for the first few seconds. Needs `--expose-gc`.
 */
import { packagePath } from "../toolchain/package-path.js";
import type { Sample } from "../sim/results/figures/sample.js";
import { resolveScenario } from "../sim/scenario/resolve.js";
import { simulate } from "../sim/campaign/simulate.js";
import { printColumns, printProblems } from "./rig/report.js";

const HOUR_MS = 3_600_000;
/** One number kept for each board-second would add 6 MB. */
const GROWTH_MEGABYTES_MAX = 1;

const scenario = await resolveScenario({
  duration: "24h",
  nodes: [{ id: "lamp", count: 10, app: packagePath("examples/blink/app.js") }],
  expect: { pinSkew: { pin: "D4", max: "1s" } },
});
const keptMegabytes: Record<string, number> = {};

function weigh({ nodeIndex, atMs }: Sample): void {
  if (nodeIndex !== 0 || (atMs !== 2 * HOUR_MS && atMs !== 24 * HOUR_MS)) return;
  (gc as () => void)();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  keptMegabytes[`after ${atMs / HOUR_MS} h`] = (heapUsed + arrayBuffers) / 2 ** 20;
}

simulate(scenario, { onSample: weigh });
printColumns({ "10 blinking boards, MB kept": keptMegabytes });
const [earlyMegabytes, lateMegabytes] = Object.values(keptMegabytes);
const isFlat = lateMegabytes - earlyMegabytes <= GROWTH_MEGABYTES_MAX;
printProblems(isFlat ? [] : ["Missed: memory grows with simulated time"]);
