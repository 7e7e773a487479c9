import { Recorder, type ReportRun } from "../../../../sim/results/report/index.js";
import { resolveScenario } from "../../../../sim/scenario/resolve.js";
import { type RunOptions, simulate } from "../../../../sim/campaign/simulate.js";

export async function recorded(written: object, options?: RunOptions): Promise<ReportRun> {
  const scenario = await resolveScenario(written);
  const recorder = new Recorder(scenario);
  const result = simulate(scenario, {
    ...options,
    onSample: recorder.onSample,
    onOrder: recorder.onOrder,
  });
  const recording = structuredClone(recorder.finish());
  return { name: "lamps.yaml", replay: "driftlock sim lamps.yaml --seed 1", result, recording };
}
