import type { Warning } from "../result.js";
import { SIMULATOR_PREFIX } from "../warnings.js";

const LINES_SHOWN_MAX = 5;
/** Beyond this many different lines, the rest are only counted. */
const LINES_TALLIED_MAX = 1000;

/** Sums up the warnings of any number of runs, in constant memory. */
export class WarningTally {
  private total = 0;
  private readonly byMessage = new Map<string, { count: number; first: string }>();

  /** `run` says which one these came from, if there are several. */
  add(warnings: Warning[], run = ""): this {
    for (const { node, atS, message, count } of warnings) {
      this.total += count;
      const known = this.byMessage.get(message);
      if (known) known.count += count;
      else if (this.byMessage.size < LINES_TALLIED_MAX) {
        this.byMessage.set(message, { count, first: `${node} at ${atS.toFixed(3)}s${run}` });
      }
    }
    return this;
  }

  /** The commonest first. */
  format(): string[] {
    if (this.total === 0) return [];
    const tallies = [...this.byMessage].sort(([, a], [, b]) => b.count - a.count);
    const lines = tallies.slice(0, LINES_SHOWN_MAX).map(([message, { count, first }]) => {
      const times = count === 1 ? "" : `${count} times, first `;
      return `  ${message} (${times}on ${first})`;
    });
    const more = tallies.length > LINES_SHOWN_MAX ? ["  and others (--json has all)"] : [];
    const isAllPrinted = !tallies.some(([message]) => message.startsWith(SIMULATOR_PREFIX));
    return [
      `${this.total} warning${this.total === 1 ? "" : "s"}${isAllPrinted ? " from the firmware" : ""}:`,
      ...lines,
      ...more,
    ];
  }
}
