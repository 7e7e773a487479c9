/** A run's result, for a person at a terminal. */

import { formatDuration } from "../../../input/duration.js";
import type { BoardProfile } from "../../../toolchain/boards/profiles.js";
import { HEAP_BYTES } from "../../boards/nodemcu/sizes.js";
import { distinctFailuresOf, worstFirst } from "../failure.js";
import { formatAnomalies } from "../../checks/order/anomalies.js";
import { formatPeers } from "../../checks/peer/describe.js";
import type { NodeResult, RunResult } from "../result.js";
import type { Scenario } from "../../scenario/types.js";
import { WarningTally } from "./warnings.js";

const ROWS_MAX = 20;

const ESTIMATED_SPEEDS =
  "Handlers take time at each board's estimated speed. No board was measured.";

type Column = [title: string, cell: (node: NodeResult, profile: BoardProfile) => string];

const BUSY: Column = ["busy", (node) => `${(node.busyFraction * 100).toFixed(1)}%`];
const MEMORY: Column = ["peak memory", formatMemory];

const COLUMNS: Column[] = [
  ["board", (node) => node.id],
  ["synced", (node) => `${(node.syncedFraction * 100).toFixed(1)}%`],
  ["error rms", (node) => formatFigureMs(node.errorRmsMs)],
  ["p99", (node) => formatFigureMs(node.errorP99Ms)],
  ["max", (node) => formatFigureMs(node.errorMaxMs)],
  ["median bound", (node) => formatFigureMs(node.boundMedianMs)],
  ["requests", (node) => String(node.requests)],
  BUSY,
  MEMORY,
];

/** Peers have no error or bound. */
const PEER_COLUMNS: typeof COLUMNS = [
  ...COLUMNS.slice(0, 2),
  ["stamps", (node) => String(node.requests)],
  BUSY,
  MEMORY,
];

export function describeScenario(name: string, { nodes, durationMs }: Scenario): string {
  return `${name}: ${counted(nodes.length, "board")} for ${formatDuration(durationMs)}`;
}

export function describeSpeeds({ nodes }: Scenario): string[] {
  return nodes.some((node) => node.handlerTimeMs === undefined) ? [ESTIMATED_SPEEDS] : [];
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function formatRun(name: string, scenario: Scenario, result: RunResult): string {
  const faults = scenario.chaos ? `, ${counted(result.faults.length, "fault")}` : "";
  return [
    `${describeScenario(name, scenario)}, seed ${result.seed}${faults}`,
    ...formatTable(scenario, result, result.peers ? PEER_COLUMNS : COLUMNS),
    ...describeSpeeds(scenario),
    ...formatPeers(result.peers),
    ...formatAnomalies(result.anomalies),
    "",
    ...new WarningTally().add(result.warnings).format(),
    result.ok ? formatPass(result) : formatFailures(result),
  ].join("\n");
}

export function formatPass({ expectations }: RunResult): string {
  const met = expectations.length > 0 ? ", and every expectation was met" : "";
  return `PASS: every promise held${met}`;
}

export function formatFailures(result: RunResult): string {
  return firstOf(distinctFailuresOf(result).map(({ text }) => `FAIL ${text}`)).join("\n");
}

/** A table of some of the boards has the worst first. One of all keeps the scenario's order. */
function formatTable(scenario: Scenario, result: RunResult, columns: typeof COLUMNS): string[] {
  const { nodes } = result;
  const shown = nodes.length > ROWS_MAX ? worstFirst(result).slice(0, ROWS_MAX) : [...nodes.keys()];
  const rows = [
    columns.map(([title]) => title),
    ...shown.map((at) => columns.map(([, cell]) => cell(nodes[at], scenario.nodes[at].profile))),
  ];
  const widths = columns.map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  const lines = rows.map((row) =>
    row
      .map((cell, at) => (at === 0 ? cell.padEnd(widths[at]) : cell.padStart(widths[at])))
      .join("  "),
  );
  const hidden = nodes.length - shown.length;
  return hidden > 0 ? [...lines, `and ${hidden} more that did no worse (--json has all)`] : lines;
}

/** Against what the board has. Linux's pool has no end. */
function formatMemory(
  { variablesPeak, heapPeakBytes }: NodeResult,
  { variables }: BoardProfile,
): string {
  if (heapPeakBytes !== null) return `${heapPeakBytes}/${HEAP_BYTES} B`;
  if (variablesPeak === null) return "-";
  return Number.isFinite(variables) ? `${variablesPeak}/${variables}` : String(variablesPeak);
}

function firstOf(lines: string[]): string[] {
  const hidden = lines.length - ROWS_MAX;
  return hidden > 0 ? [...lines.slice(0, ROWS_MAX), `and ${hidden} more (--json has all)`] : lines;
}

/** A result's figure, which may have had no samples. */
export function formatFigureMs(valueMs: number | null): string {
  return valueMs === null ? "-" : `${valueMs.toFixed(3)} ms`;
}
