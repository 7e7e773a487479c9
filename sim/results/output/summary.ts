import { failuresOf } from "../failure.js";
import type { RunResult } from "../result.js";
import { counted, formatFigureMs, formatPass } from "./table.js";
import { WarningTally } from "./warnings.js";

const SEEDS_SHOWN_MAX = 8;

/** Sums up any number of one scenario's runs, in constant memory. */
export class Summary {
  private runCount = 0;
  private failedCount = 0;
  private faultCount = 0;
  private readonly warnings = new WarningTally();
  private passLine = "";
  private worst: { errorP99Ms: number; id: string; seed: number } | undefined;
  private readonly byKind = new Map<string, { count: number; firstSeeds: number[] }>();

  add(result: RunResult): void {
    const { seed } = result;
    this.runCount++;
    this.faultCount += result.faults.length;
    this.warnings.add(result.warnings, ` with seed ${seed}`);
    if (result.ok) this.passLine = formatPass(result);
    else this.failedCount++;
    for (const { id, errorP99Ms } of result.nodes) {
      if (errorP99Ms !== null && errorP99Ms > (this.worst?.errorP99Ms ?? -1)) {
        this.worst = { errorP99Ms, id, seed };
      }
    }
    for (const kind of new Set(failuresOf(result).map((failure) => failure.kind))) {
      const tally = this.byKind.get(kind) ?? { count: 0, firstSeeds: [] };
      this.byKind.set(kind, tally);
      if (++tally.count <= SEEDS_SHOWN_MAX) tally.firstSeeds.push(seed);
    }
  }

  format(): string {
    const { runCount, failedCount, worst } = this;
    const lines = [
      `${runCount - failedCount} passed and ${failedCount} failed, under ${counted(this.faultCount, "fault")}`,
    ];
    if (worst) {
      const { errorP99Ms, id, seed } = worst;
      lines.push(`Largest p99 error: ${formatFigureMs(errorP99Ms)}, on ${id} with seed ${seed}`);
    }
    lines.push(...this.warnings.format());
    for (const [kind, { count, firstSeeds }] of this.byKind) {
      const more = count > firstSeeds.length ? ", ..." : "";
      lines.push(`FAIL ${kind} with ${counted(count, "seed")}: ${firstSeeds.join(", ")}${more}`);
    }
    return (failedCount === 0 ? [...lines, this.passLine] : lines).join("\n");
  }
}
