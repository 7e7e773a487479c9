/** Runs what `driftlock sim` was asked for, and sends each result where it should go. */
import type { JunitFile } from "../results/output/junit.js";
import { describeShrunk, formatFewest, replayCommand } from "../results/output/replay.js";
import { Summary } from "../results/output/summary.js";
import {
  counted,
  describeScenario,
  describeSpeeds,
  formatFailures,
  formatRun,
} from "../results/output/table.js";
import { Terminal } from "../results/output/terminal.js";
import type { RunResult } from "../results/result.js";
import { Exhibits } from "./exhibits.js";
import { type Failure, failuresOf } from "../results/failure.js";
import type { Batch } from "./plan.js";
import { runSeeds } from "./seeds.js";
import { shrinkFailure } from "./shrink.js";

export interface CampaignOptions {
  seeds?: number;
  jobs?: number;
  json?: boolean;
  shrink: boolean;
  log?: string;
  report?: string;
}

export class Campaign {
  isOk = true;
  private readonly runCount: number;
  private readonly terminal: Terminal;
  private readonly exhibits: Exhibits;

  constructor(
    private readonly batches: Batch[],
    private readonly options: CampaignOptions,
    private readonly junit?: JunitFile,
  ) {
    this.runCount = batches.reduce((sum, { seeds }) => sum + seeds.count, 0);
    this.terminal = new Terminal(this.runCount);
    this.exhibits = new Exhibits(options);
  }

  /** Returns notes for standard error. */
  async run(): Promise<string[]> {
    try {
      for (const [index, batch] of this.batches.filter(({ seeds }) => seeds.count > 0).entries()) {
        if (index > 0) await this.say("");
        await this.runBatch(batch);
      }
    } finally {
      this.terminal.close();
    }
    this.junit?.close();
    const notes = this.exhibits.write();
    return this.runCount === 0 ? ["This shard has no runs"] : notes;
  }

  private async runBatch(batch: Batch): Promise<void> {
    const { name, scenario, seeds } = batch;
    const { json, jobs, report } = this.options;
    const summary = (this.options.seeds ?? 1) > 1 ? new Summary() : undefined;
    if (summary) {
      const steps = seeds.step > 1 ? ` in steps of ${seeds.step}` : "";
      const range = `${counted(seeds.count, "seed")} from ${seeds.first}${steps}`;
      const title = `${describeScenario(name, scenario)}, ${range}`;
      await this.say([title, ...describeSpeeds(scenario)].join("\n"));
    }
    const kindsSeen = new Set<string>();
    // A summary shows no board's figures.
    const wantsPeak = !summary || json === true || report !== undefined;
    const results =
      this.runCount === 1
        ? [this.exhibits.runOnly(batch)]
        : runSeeds(scenario, seeds, { jobs, wantsPeak });
    for await (const result of results) {
      this.isOk &&= result.ok;
      this.terminal.count(result.ok);
      this.exhibits.add(batch, result);
      summary?.add(result);
      if (json) await this.terminal.print(JSON.stringify(result));
      if (!summary) await this.say(formatRun(name, scenario, result));

      // One bug fails many seeds, so only the first failure of each kind is explained.
      const fresh = failuresOf(result).filter(
        ({ kind }) => !kindsSeen.has(kind) && kindsSeen.add(kind),
      );
      if (summary && fresh.length > 0)
        await this.say(`\nSeed ${result.seed}\n${formatFailures(result)}`);
      const lines = await this.explain(batch, result, fresh);
      this.junit?.add(name, result, [formatFailures(result), ...lines].join("\n"));
    }
    if (summary) await this.say((kindsSeen.size > 0 ? "\n" : "") + summary.format());
  }

  /** Each part is printed as soon as it is known, since shrinking takes many more runs. */
  private async explain(batch: Batch, result: RunResult, fresh: Failure[]): Promise<string[]> {
    const { shrink, json, report } = this.options;
    const parts = [`Replay: ${replayCommand(batch, result.seed)}`];
    if (fresh.length > 0) await this.say(parts[0]);
    if (!shrink || result.faults.length === 0 || (json && !this.junit && !report)) return parts;
    for (const failure of fresh) {
      const shrunk = shrinkFailure(batch.scenario, result, failure);
      const fewest = describeShrunk(batch, result, shrunk);
      this.exhibits.addFewest(result, fewest);
      const text = formatFewest(fewest, shrunk);
      parts.push(text);
      await this.say(text);
    }
    return parts;
  }

  /** Text for a person, which `--json` replaces. */
  private async say(text: string): Promise<void> {
    if (!this.options.json) await this.terminal.print(text);
  }
}
