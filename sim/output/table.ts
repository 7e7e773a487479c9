/** A run's result, for a person at a terminal. */
import type { NodeResult, RunResult } from "../result.js";
import { formatDuration } from "../scenario/duration.js";

const ROWS_MAX = 20;

const COLUMNS: [title: string, cell: (node: NodeResult) => string][] = [
  ["board", (node) => node.id],
  ["synced", (node) => `${(node.syncedFraction * 100).toFixed(1)}%`],
  ["error rms", (node) => formatMs(node.errorRmsMs)],
  ["p99", (node) => formatMs(node.errorP99Ms)],
  ["max", (node) => formatMs(node.errorMaxMs)],
  ["median bound", (node) => formatMs(node.boundMedianMs)],
  ["requests", (node) => String(node.requests)],
];

export function formatRun(path: string, durationMs: number, result: RunResult): string {
  const { nodes, violations, expectations } = result;
  const boards = nodes.length === 1 ? "1 board" : `${nodes.length} boards`;
  const missed = expectations.filter((expectation) => !expectation.ok);
  const lines = [
    `${path}: ${boards} for ${formatDuration(durationMs)}, seed ${result.seed}`,
    ...formatTable(nodes),
    "",
    ...firstOf(
      violations.map(
        ({ promise, node, atS, message }) =>
          `FAIL ${promise} on ${node} at ${atS.toFixed(3)}s: ${message}`,
      ),
    ),
    ...firstOf(
      missed.map(
        ({ name, node, message }) => `FAIL expect.${name}${node ? ` on ${node}` : ""}: ${message}`,
      ),
    ),
  ];
  if (!result.ok) lines.push(`Replay: driftlock sim ${shellWord(path)} --seed ${result.seed}`);
  else if (expectations.length === 0) lines.push("PASS: every promise held");
  else lines.push("PASS: every promise held, and every expectation was met");
  return lines.join("\n");
}

/** A long table keeps the boards with the largest errors, and first those that never synced. */
function formatTable(nodes: NodeResult[]): string[] {
  const errorMs = (node: NodeResult): number => node.errorMaxMs ?? Number.MAX_VALUE;
  const worst = new Set(nodes.toSorted((a, b) => errorMs(b) - errorMs(a)).slice(0, ROWS_MAX));
  const rows = [
    COLUMNS.map(([title]) => title),
    ...nodes.filter((node) => worst.has(node)).map((node) => COLUMNS.map(([, cell]) => cell(node))),
  ];
  const widths = COLUMNS.map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  const lines = rows.map((row) =>
    row
      .map((cell, at) => (at === 0 ? cell.padEnd(widths[at]) : cell.padStart(widths[at])))
      .join("  "),
  );
  const hidden = nodes.length - worst.size;
  return hidden > 0 ? [...lines, `and ${hidden} more with smaller errors (--json has all)`] : lines;
}

function firstOf(lines: string[]): string[] {
  const hidden = lines.length - ROWS_MAX;
  return hidden > 0 ? [...lines.slice(0, ROWS_MAX), `and ${hidden} more (--json has all)`] : lines;
}

function formatMs(valueMs: number | null): string {
  return valueMs === null ? "-" : `${valueMs.toFixed(3)} ms`;
}

function shellWord(text: string): string {
  return /^[\w./:@+-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
