/** Holds one measure to its limit, and says whom to blame for a miss. */
import type { Scenario } from "../../scenario/types.js";
import { circumstancesOf, struckFirst } from "../blame.js";
import type { ExpectationResult } from "../result.js";
import type { NodeFigures } from "./node-figures.js";
import type { Suspects } from "./pin-blame.js";

export interface Subject {
  index: number;
  figures: NodeFigures;
}

export interface Measure {
  name: string;
  limit: number | undefined;
  of: (subject: Subject) => number | null;
  /** Several nodes are judged by the worst of them, or by their total. */
  combine: "largest" | "smallest" | "total";
  unit: string;
  /** Whether a node without samples fails it, even though others have some. */
  needsEveryNode?: boolean;
  /** `missing` are those beyond the limit, worst first. For a total, that is all of them. */
  blame: (missing: Subject[], limit: number) => Suspects;
  /** By default, the boards without samples are blamed at the end of the run. */
  blameLack?: (lacking: Subject[], limit: number) => Suspects;
}

export function judgeOne(
  measure: Measure,
  subjects: Subject[],
  scenario: Scenario,
): ExpectationResult | undefined {
  const { name, limit, combine, unit } = measure;
  if (limit === undefined) return undefined;
  const sign = combine === "largest" ? 1 : -1;
  const isMet = (value: number): boolean => sign * value <= sign * limit;
  const samples = subjects
    .map((subject) => ({ ...subject, value: measure.of(subject) }))
    .filter((sample): sample is Subject & { value: number } => sample.value !== null)
    .sort((a, b) => sign * (b.value - a.value));
  const lacking = subjects.filter((subject) => measure.of(subject) === null);

  if (samples.length === 0 || (lacking.length > 0 && measure.needsEveryNode)) {
    const atTheEnd = { nodes: indexesOf(lacking), atMs: scenario.durationMs, isTie: true };
    const blame = resolve(measure.blameLack?.(lacking, limit) ?? atTheEnd, scenario);
    const message = `${name} has no samples${samples.length > 0 ? ` on ${blame.nodes[0]}` : ""}`;
    return { name, ok: false, limit, actual: null, message, ...blame };
  }
  const isTotal = combine === "total";
  const actual = isTotal ? samples.reduce((sum, { value }) => sum + value, 0) : samples[0].value;
  const ok = isMet(actual);
  const missing = samples.filter(({ value }) => !isMet(value));
  const blame = ok ? undefined : resolve(measure.blame(missing, limit), scenario);
  const where = isTotal ? "" : ` on ${blame?.nodes[0] ?? scenario.nodes[samples[0].index].id}`;
  const wanted = `${combine === "largest" ? "at most" : "at least"} ${limit}${unit}`;
  const message = `${name} is ${Number(actual.toFixed(4))}${unit}${where}; expected ${wanted}`;
  return { name, ok, limit, actual, message, ...blame };
}

export function indexesOf(subjects: Subject[]): number[] {
  return subjects.map(({ index }) => index);
}

function resolve(
  { nodes: indexes, atMs: foundMs, isTie }: Suspects,
  { nodes: specs, faults, durationMs }: Scenario,
): Pick<ExpectationResult, "during" | "after"> & { nodes: string[]; atS: number } {
  const atMs = Math.min(foundMs, durationMs);
  const ids = indexes.map((index) => specs[index].id);
  const nodes = isTie ? struckFirst(faults, ids, atMs) : ids;
  return { nodes, atS: atMs / 1000, ...circumstancesOf(faults, nodes[0], atMs) };
}
