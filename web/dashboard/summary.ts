/** The fleet in a few figures and sentences. */
import type { GatewayStatus } from "../../gateway/feed-types.js";
import type { NodeRow } from "../../gateway/services/node-row.js";
import { formatBound, formatCount, UNKNOWN } from "../views/format.js";
import { CONDITION_TONES, conditionOf, type Tone } from "./condition.js";

export interface Tile {
  title: string;
  value: string;
  detail: string;
  tone: Tone;
}

const NAMES_MAX = 5;

export function headlineTiles(rows: NodeRow[], gateway: GatewayStatus): Tile[] {
  return [
    syncedTile(rows, gateway.nowMs),
    worstBoundTile(rows),
    auditTile(rows),
    hostTile(gateway.hostSynchronised),
  ];
}

/** What needs someone's attention, each with its cure. */
export function notices(rows: NodeRow[]): string[] {
  const audited = rows.filter((row) => row.auditFailures > 0);
  const clashing = rows.filter((row) => row.clash);
  const found: string[] = [];
  if (audited.length > 0) {
    found.push(
      `The audit caught a wrong bound on ${names(audited)}. Check that the board's rating covers its oscillator.`,
    );
  }
  if (clashing.length > 0) {
    found.push(
      `Two running boards share an id: ${names(clashing)}. Build each board with its own --id.`,
    );
  }
  return found;
}

function names(rows: NodeRow[]): string {
  const listed = rows.slice(0, NAMES_MAX).map((row) => row.id);
  const moreCount = rows.length - listed.length;
  return listed.join(", ") + (moreCount > 0 ? ` and ${formatCount(moreCount)} more` : "");
}

function syncedTile(rows: NodeRow[], nowMs: number): Tile {
  const title = "Boards synced";
  if (rows.length === 0) return { title, value: UNKNOWN, detail: "No boards yet", tone: "neutral" };
  const conditions = rows.map((row) => conditionOf(row, nowMs));
  const count = (wanted: string): number => conditions.filter((each) => each === wanted).length;
  const present = Object.entries(CONDITION_TONES).filter(([condition]) => count(condition) > 0);
  const others = present
    .filter(([condition]) => condition !== "synced")
    .map(([condition]) => `${formatCount(count(condition))} ${condition}`);
  return {
    title,
    value: `${formatCount(count("synced"))} of ${formatCount(rows.length)}`,
    detail: others.join(", ") || "Every board has a proven bound",
    tone: present[0][1],
  };
}

function worstBoundTile(rows: NodeRow[]): Tile {
  let worst: NodeRow | undefined;
  for (const row of rows) {
    if (row.online && (row.boundMs ?? -1) > (worst?.boundMs ?? -1)) worst = row;
  }
  return {
    title: "Worst bound",
    value: formatBound(worst?.boundMs ?? null),
    detail: worst ? `${worst.id}, at its last request` : "No online board has a bound",
    tone: "neutral",
  };
}

function auditTile(rows: NodeRow[]): Tile {
  const failures = rows.reduce((sum, row) => sum + row.auditFailures, 0);
  return {
    title: "Audit failures",
    value: formatCount(failures),
    detail: "Bounds that the gateway proved wrong",
    tone: failures > 0 ? "bad" : "neutral",
  };
}

function hostTile(isSynchronised: boolean | null): Tile {
  const title = "Host clock";
  if (isSynchronised === true) {
    return { title, value: "Synchronised", detail: "It follows a time server", tone: "good" };
  }
  const detail = "Bounds hold, but may be far from UTC";
  return isSynchronised === false
    ? { title, value: "Not synchronised", detail, tone: "warning" }
    : { title, value: "Unknown", detail: "Bounds are against this host, not UTC", tone: "neutral" };
}

const GROUP_LOG_NOTICES: Partial<Record<GatewayStatus["groupLog"], string>> = {
  full: "The group log cannot be written, so commands are refused and no lock changes hands. Free some space on the gateway's disk.",
  "in-use":
    "Another gateway on this data folder has the group log, so this one serves no groups. Stop it, or give each its own --data.",
  damaged:
    "The group log cannot be read, so no groups are served. The gateway's log names the cause.",
};

export function groupLogNotices({ groupLog }: GatewayStatus): string[] {
  const notice = GROUP_LOG_NOTICES[groupLog];
  return notice === undefined ? [] : [notice];
}
