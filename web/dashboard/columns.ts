/** The table's columns, and the choice of boards that the table and the charts share. */
import type { BoardDiagnosisKind } from "../../gateway/services/fleet/diagnosis.js";
import type { NodeRow } from "../../gateway/services/fleet/node-row.js";
import {
  formatAge,
  formatBound,
  formatCount,
  formatDuration,
  formatMs,
  formatPpm,
  formatSignedMs,
  UNKNOWN,
} from "../views/format.js";
import { type MeasuredPoint, measuredPoint } from "../views/sync-history.js";
import { ageIfOld, newestSharp } from "./live-history.js";
import { CONDITIONS_WORST_FIRST } from "./condition.js";
import type { Board } from "./fleet-state.js";

export interface Column {
  title: string;
  hint: string;
  text(board: Board, nowMs: number): string;
  /** Higher is worse, and sorts first. Without it, boards sort by id. */
  severity?(board: Board): number | null;
}

export interface Sort {
  column: Column;
  isReversed: boolean;
}

/** Worst first. */
const DIAGNOSIS_LABELS: Record<BoardDiagnosisKind, string> = {
  "shared-id": "shared id",
  "boot-loop": "boot loop",
  throwing: "throwing",
  "wrong-bound": "wrong bound",
  oscillator: "outside rating",
  rebooted: "rebooted",
  "power-save": "power save",
  congested: "congested",
};
const DIAGNOSES_WORST_FIRST = Object.keys(DIAGNOSIS_LABELS);

export const labelOf = (kind: string): string | undefined =>
  DIAGNOSIS_LABELS[kind as BoardDiagnosisKind];

const size = (value: number | null): number | null => (value === null ? null : Math.abs(value));

/** A large fleet's snapshot has no samples for most boards, so the row's last one stands in. */
export function measuredErrorOf({ row, history }: Board): MeasuredPoint | undefined {
  const { lastHeardMs, errorMs, rttMs, boundMs } = row;
  if (errorMs === null || rttMs === null || boundMs === null) return undefined;
  if (history.measured.length > 0) return newestSharp(history.measured);
  return newestSharp([measuredPoint(lastHeardMs, errorMs, rttMs, boundMs)]);
}

export function formatErrorBound({ errorBoundMs, errorBoundUntilMs }: NodeRow): string {
  const isPast = errorBoundMs !== null && errorBoundUntilMs === null;
  return formatBound(errorBoundMs) + (isPast ? " when heard" : "");
}

function describeBuild({ app, appErrors }: NodeRow): string {
  const errors = appErrors && `${formatCount(appErrors)} ${appErrors === 1 ? "error" : "errors"}`;
  return [app, errors].filter(Boolean).join(", ") || UNKNOWN;
}

export const COLUMNS = {
  id: { title: "Board", hint: "The board's id", text: ({ row }) => row.id },
  status: {
    title: "Status",
    hint: "As the board last reported it, unless it is away",
    text: ({ row }) => row.condition,
    severity: ({ row }) => -CONDITIONS_WORST_FIRST.indexOf(row.condition),
  },
  since: {
    title: "For",
    hint: "How long it has had that status",
    text: ({ row }, nowMs) => formatDuration(nowMs - row.conditionSinceMs),
    severity: ({ row }) => row.conditionSinceMs,
  },
  diagnosis: {
    title: "Diagnosis",
    hint: "What the gateway finds wrong. The board's page has the cure",
    text: ({ row }) => row.diagnoses.map(labelOf).join(", "),
    severity: ({ row }) =>
      row.diagnoses.length === 0 ? null : -DIAGNOSES_WORST_FIRST.indexOf(row.diagnoses[0]),
  },
  bound: {
    title: "Bound",
    hint: "The furthest that the board's time can be from the gateway's now",
    text: ({ row }) => formatErrorBound(row),
    severity: ({ row }) => row.errorBoundMs,
  },
  error: {
    title: "Measured error",
    hint: "The board's time minus the gateway's, from its last exchange that was quick enough to tell",
    text: (board, nowMs) => {
      const measured = measuredErrorOf(board);
      const age = measured && ageIfOld(measured, nowMs);
      return formatSignedMs(measured?.errorMs ?? null) + (age ? `, ${age}` : "");
    },
    severity: (board) => size(measuredErrorOf(board)?.errorMs ?? null),
  },
  drift: {
    title: "Drift",
    hint: "The board's estimate of its oscillator's rate error; positive is fast",
    text: ({ row }) => formatPpm(row.driftPpm),
    severity: ({ row }) => size(row.driftPpm),
  },
  trip: {
    title: "Round trip",
    hint: "Of the last exchange that the board reported",
    text: ({ row }) => formatMs(row.rttMs),
    severity: ({ row }) => row.rttMs,
  },
  audit: {
    title: "Audit failures",
    hint: "Bounds that the gateway's own stamps proved wrong",
    text: ({ row }) => formatCount(row.auditFailures),
    severity: ({ row }) => row.auditFailures,
  },
  app: {
    title: "Build",
    hint: "The build that the board runs, and how many uncaught errors that has had",
    text: ({ row }) => describeBuild(row),
    severity: ({ row }) => row.appErrors,
  },
  heard: {
    title: "Last heard",
    hint: "The time since the board's last message",
    text: ({ row }, nowMs) => formatAge(nowMs - row.lastHeardMs),
    severity: ({ row }) => -row.lastHeardMs,
  },
} satisfies Record<string, Column>;

/** Reads a view's `sort`. One that names no column sorts by id. */
export function parseSort(text: string): Sort {
  const named = Object.entries(COLUMNS).find(([name]) => name === text.replace(/^-/, ""));
  return { column: named?.[1] ?? COLUMNS.id, isReversed: text.startsWith("-") };
}

/**
 * The filter matches any part of an id, or the start of a status or a diagnosis: "synced" is not
 * "unsynced". `boardsById` must be in order of id, which then breaks ties.
 */
export function selectBoards(boardsById: Board[], filter: string, sort: Sort): Board[] {
  const wanted = filter.trim().toLowerCase();
  const matches = boardsById.filter(
    ({ row }) =>
      row.condition.startsWith(wanted) ||
      row.id.toLowerCase().includes(wanted) ||
      row.diagnoses.some((kind) => labelOf(kind)?.startsWith(wanted)),
  );
  const { severity } = sort.column;
  if (severity === undefined) return sort.isReversed ? matches.reverse() : matches;
  const direction = sort.isReversed ? 1 : -1;
  return matches
    .map((board) => {
      const figure = severity(board);
      // Unknown figures go last in both directions.
      return { board, place: figure === null ? Number.MAX_VALUE : direction * figure };
    })
    .sort((a, b) => a.place - b.place)
    .map(({ board }) => board);
}
