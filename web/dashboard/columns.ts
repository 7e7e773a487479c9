/** The table's columns, and the choice of boards that the table and the charts share. */
import type { NodeRow } from "../../gateway/services/node-row.js";
import {
  formatAge,
  formatBound,
  formatCount,
  formatMs,
  formatPpm,
  formatSignedMs,
} from "../views/format.js";
import { CONDITION_TONES, conditionOf } from "./condition.js";
import type { Board } from "./fleet-state.js";

export interface Column {
  title: string;
  hint: string;
  text(row: NodeRow, nowMs: number): string;
  /** Higher is worse, and sorts first. Without it, boards sort by id. */
  severity?(row: NodeRow, nowMs: number): number | null;
}

export interface Sort {
  column: Column;
  isReversed: boolean;
}

const CONDITIONS_WORST_FIRST = Object.keys(CONDITION_TONES);

const size = (value: number | null): number | null => (value === null ? null : Math.abs(value));

export const COLUMNS = {
  id: { title: "Board", hint: "The board's id", text: (row) => row.id },
  status: {
    title: "Status",
    hint: "As the board last reported it, unless it is away",
    text: conditionOf,
    severity: (row, nowMs) => -CONDITIONS_WORST_FIRST.indexOf(conditionOf(row, nowMs)),
  },
  bound: {
    title: "Bound",
    hint: "Half the width of the board's bounds at its last request",
    text: (row) => formatBound(row.boundMs),
    severity: (row) => row.boundMs,
  },
  error: {
    title: "Measured error",
    hint: "The board's time minus the gateway's, good to half a round trip",
    text: (row) => formatSignedMs(row.errorMs),
    severity: (row) => size(row.errorMs),
  },
  drift: {
    title: "Drift",
    hint: "The board's estimate of its oscillator's rate error; positive is fast",
    text: (row) => formatPpm(row.driftPpm),
    severity: (row) => size(row.driftPpm),
  },
  roundTrip: {
    title: "Round trip",
    hint: "Of the last exchange that the board reported",
    text: (row) => formatMs(row.rttMs),
    severity: (row) => row.rttMs,
  },
  audit: {
    title: "Audit failures",
    hint: "Bounds that the gateway's own stamps proved wrong",
    text: (row) => formatCount(row.auditFailures),
    severity: (row) => row.auditFailures,
  },
  lastHeard: {
    title: "Last heard",
    hint: "The time since the board's last message",
    text: (row, nowMs) => formatAge(nowMs - row.lastHeardMs),
    severity: (row) => -row.lastHeardMs,
  },
} satisfies Record<string, Column>;

/** Puts lamp2 before lamp10. */
const compareIds = new Intl.Collator("en", { numeric: true }).compare;

/** The filter matches any part of an id, or the start of a status: "synced" is not "unsynced". */
export function selectBoards(boards: Board[], filter: string, sort: Sort, nowMs: number): Board[] {
  const wanted = filter.trim().toLowerCase();
  const direction = sort.isReversed ? -1 : 1;
  const compare = ({ row: a }: Board, { row: b }: Board): number => {
    const { severity } = sort.column;
    if (severity === undefined) return direction * compareIds(a.id, b.id);
    const [ofA, ofB] = [severity(a, nowMs), severity(b, nowMs)];
    if (ofA === ofB) return compareIds(a.id, b.id);
    // Unknown figures go last in both directions.
    if (ofA === null || ofB === null) return ofA === null ? 1 : -1;
    return direction * (ofB - ofA);
  };
  return boards
    .filter(
      ({ row }) =>
        row.id.toLowerCase().includes(wanted) || conditionOf(row, nowMs).startsWith(wanted),
    )
    .sort(compare);
}
