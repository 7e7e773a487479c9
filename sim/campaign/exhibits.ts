/** `--log` and `--report`. They cannot hold every run of many, so they hold the telling ones. */
import { LogFile } from "../results/output/log-file.js";
import { type Fewest, replayCommand } from "../results/output/replay.js";
import {
  failuresOf,
  Recorder,
  type Recording,
  type ReportRun,
  writeReport,
} from "../results/report/index.js";
import { DETAILED_RUNS_MAX, LISTED_RUNS_MAX } from "../results/report/limits.js";
import type { RunResult } from "../results/result.js";
import { simulate } from "./simulate.js";
import type { Batch } from "./plan.js";

interface Run {
  batch: Batch;
  result: RunResult;
  recording?: Recording;
}

export class Exhibits {
  private readonly failed: Run[] = [];
  private readonly passed: Run[] = [];
  private readonly fewest = new WeakMap<RunResult, Fewest[]>();
  private runCount = 0;
  private failedCount = 0;
  private isOnlyRunWatched = false;

  constructor(private readonly paths: { log?: string; report?: string }) {}

  /** When there is just one run, watching it as it goes saves running it again. */
  runOnly(batch: Batch): RunResult {
    const recorder = this.paths.report === undefined ? undefined : new Recorder(batch.scenario);
    const run = watch(batch, batch.seeds.first, this.paths.log, recorder);
    // The mutex's probe changes no timing, but moves the moments at which variables are counted.
    if (run.recording?.parts.mutexes) run.result = watch(batch, batch.seeds.first).result;
    // A failure is played again, by recorders that know when it comes.
    if (run.result.ok) this.passed.push(run);
    else this.failed.push({ batch, result: run.result });
    this.isOnlyRunWatched = true;
    return run.result;
  }

  add(batch: Batch, result: RunResult): void {
    this.runCount++;
    if (!result.ok) this.failedCount++;
    if (this.isOnlyRunWatched) return;
    const runs = result.ok ? this.passed : this.failed;
    const countMax = this.paths.report === undefined ? 1 : LISTED_RUNS_MAX;
    if (runs.length < countMax || result.seed === batch.seeds.first) runs.push({ batch, result });
  }

  addFewest(result: RunResult, fewest: Fewest): void {
    this.fewest.set(result, [...(this.fewest.get(result) ?? []), fewest]);
  }

  /** Returns what the user should know about the files. */
  write(): string[] {
    const { log, report } = this.paths;
    const notes: string[] = [];
    const [first] = [...this.failed, ...this.passed];
    if (log !== undefined && !this.isOnlyRunWatched) {
      if (first) {
        const { batch, result } = first;
        watch(batch, result.seed, log);
        const which = result.ok ? "first run" : "first run that failed";
        notes.push(`${log} holds the ${which}: ${batch.name}, seed ${result.seed}`);
      } else new LogFile(log).close();
    }
    if (report !== undefined) {
      const runs = this.reportRuns();
      writeReport(report, runs, { runs: this.runCount, failed: this.failedCount });
      if (runs.length < this.runCount) {
        notes.push(`${report} lists ${runs.length} of the ${this.runCount} runs, failures first`);
      }
    }
    return notes;
  }

  /** Failures get charts, and so does the first run of each scenario. */
  private reportRuns(): ReportRun[] {
    const isFirst = ({ batch, result }: Run): boolean => result.seed === batch.seeds.first;
    const telling = [...this.failed, ...this.passed.filter(isFirst)];
    const listed = [...telling, ...this.passed.filter((run) => !isFirst(run))];
    const chartedCount = Math.min(telling.length, DETAILED_RUNS_MAX);
    return listed.slice(0, LISTED_RUNS_MAX).map((run, index) => {
      const { batch, result } = run;
      let { recording } = run;
      if (index < chartedCount && !recording) {
        const recorder = new Recorder(batch.scenario, failuresOf(result), 1 / chartedCount);
        ({ recording } = watch(batch, result.seed, undefined, recorder));
      }
      const replay = replayCommand(batch, result.seed);
      return { name: batch.name, replay, fewest: this.fewest.get(result), result, recording };
    });
  }
}

function watch(batch: Batch, seed: number, logPath?: string, recorder?: Recorder): Run {
  const log = logPath === undefined ? undefined : new LogFile(logPath);
  try {
    const { onSample, onOrder, observe } = recorder ?? {};
    const onLog = log?.write.bind(log);
    const result = simulate(batch.scenario, { seed, onLog, onSample, onOrder, observe });
    return { batch, result, recording: recorder?.finish(result) };
  } finally {
    log?.close();
  }
}
