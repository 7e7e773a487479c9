/** The fleet, or one board, in a few figures and sentences. */
import type { BrokerAddress, GatewayStatus } from "../../gateway/http/feed-types.js";
import type { Condition, NodeRow } from "../../gateway/services/fleet/node-row.js";
import type { FileState } from "../../gateway/sqlite/file-state.js";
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
import type { Tone } from "../views/labels.js";
import { measuredErrorOf } from "./columns.js";
import { CONDITION_TONES, CONDITIONS_WORST_FIRST } from "./condition.js";
import type { Board } from "./fleet-state.js";

export interface Tile {
  title: string;
  value: string;
  detail: string;
  tone: Tone;
}

function tile(title: string, value: string, detail: string, tone: Tone = "neutral"): Tile {
  return { title, value, detail, tone };
}

export function headlineTiles(rows: NodeRow[], gateway: GatewayStatus): Tile[] {
  return [
    syncedTile(rows),
    worstBoundTile(rows),
    skewTile(rows, gateway),
    auditTile(rows),
    hostTile(gateway),
  ];
}

export function boardTiles(board: Board, nowMs: number): Tile[] {
  const { row } = board;
  const measured = measuredErrorOf(board);
  const doubt = measured
    ? `Good to ${formatBound(measured.rttMs / 2)}, ${formatAge(nowMs - measured.atMs)}`
    : "No recent exchange can tell";
  const age = formatAge(nowMs - row.lastHeardMs);
  return [
    tile("Bound", formatBound(row.errorBoundMs), `${meaningOfBound(row)}. Heard ${age}`),
    tile("Measured error", formatSignedMs(measured?.errorMs ?? null), doubt),
    tile("Drift", formatPpm(row.driftPpm), "Its own estimate. Positive is fast"),
    tile("Round trip", formatMs(row.rttMs), `Last reported ${age}`),
    auditTile([row]),
  ];
}

/** The boards that are neither synced nor asleep, or reboot or throw: worst first, then the latest. */
export function troubledRows(rows: NodeRow[]): NodeRow[] {
  const rank = ({ condition, diagnoses }: NodeRow): number =>
    diagnoses.includes("boot-loop") ? -1 : CONDITIONS_WORST_FIRST.indexOf(condition);
  return rows
    .filter(
      ({ condition, reboots, diagnoses }) =>
        (condition !== "synced" && condition !== "asleep") ||
        reboots > 0 ||
        diagnoses.includes("throwing"),
    )
    .sort((a, b) => rank(a) - rank(b) || b.conditionSinceMs - a.conditionSinceMs);
}

function syncedTile(rows: NodeRow[]): Tile {
  const title = "Boards synced";
  if (rows.length === 0) return tile(title, UNKNOWN, "No boards yet");
  const counts = new Map<Condition, number>();
  for (const { condition } of rows) counts.set(condition, (counts.get(condition) ?? 0) + 1);
  const count = (condition: Condition): string => formatCount(counts.get(condition) ?? 0);
  const present = CONDITIONS_WORST_FIRST.filter((condition) => counts.has(condition));
  const others = present
    .filter((condition) => condition !== "synced")
    .map((condition) => `${count(condition)} ${condition}`);
  return tile(
    title,
    `${count("synced")} of ${formatCount(rows.length)}`,
    others.join(", ") || "Every board has a proven bound",
    CONDITION_TONES[present[0]],
  );
}

function worstBoundTile(rows: NodeRow[]): Tile {
  let worst: NodeRow | undefined;
  let unboundedCount = 0;
  for (const row of rows) {
    if (row.errorBoundUntilMs === null) unboundedCount += 1;
    if ((row.errorBoundMs ?? -1) > (worst?.errorBoundMs ?? -1)) worst = row;
  }
  if (worst === undefined) return tile("Worst bound", UNKNOWN, "No board has a bound at present");
  const others = unboundedCount > 0 ? `. ${formatCount(unboundedCount)} may be further off` : "";
  return tile("Worst bound", formatBound(worst.errorBoundMs), `On ${worst.id}${others}`);
}

function meaningOfBound({ errorBoundMs, errorBoundUntilMs }: NodeRow): string {
  if (errorBoundMs === null) return "None is known at present";
  return errorBoundUntilMs === null
    ? "Only at its last request"
    : "The most that it can be off now";
}

function skewTile(rows: NodeRow[], { skew }: GatewayStatus): Tile {
  const title = skew?.holdsNow === false ? "Worst skew when heard" : "Guaranteed worst skew";
  if (skew === null) return tile(title, UNKNOWN, "Needs two boards with bounds");
  const covered = skew.boardCount < rows.length ? " with a bound" : "";
  const when = skew.holdsNow ? "drift included" : `up to ${formatDuration(skew.ageMsMax)} ago`;
  const detail = `Any two of ${formatCount(skew.boardCount)}${covered}, ${when}`;
  return tile(title, formatBound(skew.boundMs).replace("±", "≤\u00a0"), detail);
}

function auditTile(rows: NodeRow[]): Tile {
  const failures = rows.reduce((sum, row) => sum + row.auditFailures, 0);
  const detail = "Bounds that were proved wrong";
  return tile("Audit failures", formatCount(failures), detail, failures > 0 ? "bad" : "neutral");
}

function hostTile({ hostSynchronised: isSynchronised, dateConfirmed, utc }: GatewayStatus): Tile {
  const title = "Host clock";
  if (dateConfirmed === false) {
    // An unsynchronised host has its cure under "Needs attention".
    const detail =
      isSynchronised === false ? "Its date may be wrong" : "Its date may be wrong: set the clock";
    return tile(title, "Unconfirmed", detail, "warning");
  }
  if (isSynchronised) {
    const detail = utc
      ? `The gateway is within ${formatBound(Math.abs(utc.offsetMs) + utc.errorMs)} of UTC`
      : "Offset from UTC unknown: its daemon states no error";
    return tile(title, "Synchronised", detail, "good");
  }
  return isSynchronised === false
    ? tile(title, "Unsynchronised", "Boards may be far from UTC", "warning")
    : tile(title, "Unknown", "Bounds are against this host, not UTC");
}

const GROUP_LOG_NOTICES: Partial<Record<FileState, string>> = {
  full: "The group log cannot be written, so commands are refused and no lock changes hands. Free some space on the gateway's disk.",
  "in-use":
    "Another gateway on this data folder has the group log, so this one serves no groups. Stop it, or give each its own --data.",
  damaged:
    "The group log cannot be read, so no groups are served. The gateway's log names the cause.",
};

const HISTORY_NOTICES: Partial<Record<FileState, string>> = {
  full: "History cannot be written. Time is still served. Free some space on the gateway's disk.",
  "in-use":
    "Another gateway on this data folder has the history, so this one keeps none. Stop it, or give each its own --data.",
  damaged: "History cannot be read. Time is still served. The gateway's log names the cause.",
};

const BROKER_NOTICES: Partial<Record<BrokerAddress["state"], string>> = {
  unreachable: "cannot be reached. The gateway's log names the cause.",
  apart: "gets none of the gateway's messages: it is an unrelated broker, or the cluster is split.",
};

export function brokerNotices({ brokers = [] }: GatewayStatus): string[] {
  return brokers.flatMap(({ url, state }) =>
    state in BROKER_NOTICES ? `The broker ${url} ${BROKER_NOTICES[state]}` : [],
  );
}

export function storageNotices({ groupLog, history, lostFiles }: GatewayStatus): string[] {
  const losses = lostFiles.map(
    (name) =>
      `${name} was emptied or deleted. Restore a backup, or go on without it: driftlock restore --accept-loss`,
  );
  return [...losses, GROUP_LOG_NOTICES[groupLog], HISTORY_NOTICES[history]].filter(
    (notice) => notice !== undefined,
  );
}
