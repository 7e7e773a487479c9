import { failuresOf, Recorder, type ReportRun } from "../../../../sim/results/report/index.js";
import { resolveScenario } from "../../../../sim/scenario/resolve.js";
import { type RunOptions, simulate } from "../../../../sim/campaign/simulate.js";

export async function recorded(written: object, options?: RunOptions): Promise<ReportRun> {
  const scenario = await resolveScenario(written);
  const play = (recorder: Recorder) => {
    const { onSample, onOrder, observe } = recorder;
    const result = simulate(scenario, { ...options, onSample, onOrder, observe });
    return { result, recording: structuredClone(recorder.finish(result)) };
  };
  const first = play(new Recorder(scenario));
  const { result, recording } = first.result.ok
    ? first
    : play(new Recorder(scenario, failuresOf(first.result)));
  return { name: "lamps.yaml", replay: "driftlock sim lamps.yaml --seed 1", result, recording };
}
