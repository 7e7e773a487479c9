/** How the page shows and explains a board's condition. */
import type { GatewayStatus } from "../../gateway/http/feed-types.js";
import type { Condition, NodeRow } from "../../gateway/services/fleet/node-row.js";
import { setText } from "../views/dom.js";
import { formatDuration, formatMoment } from "../views/format.js";
import type { Tone } from "../views/labels.js";

/** Worst first, which is how the status column sorts. */
export const CONDITION_TONES: Record<Condition, Tone> = {
  "id clash": "bad",
  fault: "bad",
  offline: "bad",
  overdue: "bad",
  unsynced: "warning",
  holdover: "warning",
  asleep: "neutral",
  synced: "good",
};

export const CONDITIONS_WORST_FIRST = Object.keys(CONDITION_TONES) as Condition[];

export function showCondition(badge: HTMLElement, condition: Condition): void {
  if (badge.textContent === condition) return;
  badge.textContent = condition;
  badge.dataset.tone = CONDITION_TONES[condition];
}

/** As `showCondition`, but a board that is listed for its reboots gets no green badge. */
export function showTrouble(badge: HTMLElement, { condition, reboots, diagnoses }: NodeRow): void {
  const isLooping = diagnoses.includes("boot-loop");
  const isOtherwiseWell = condition === "synced" || condition === "asleep";
  if (!isLooping && !(reboots > 0 && isOtherwiseWell)) return showCondition(badge, condition);
  setText(badge, isLooping ? "boot loop" : "rebooted");
  badge.dataset.tone = isLooping ? "bad" : "warning";
}

export function describeSince({ conditionSinceMs }: NodeRow, nowMs: number): string {
  return `for ${formatDuration(nowMs - conditionSinceMs)}, since ${formatMoment(conditionSinceMs, nowMs)}`;
}

/** What is wrong, and where to look. Empty for a synced board that has not rebooted or thrown. */
export function explainCondition(row: NodeRow, nowMs: number): string {
  const thrown = row.diagnoses.includes("throwing") ? `Throwing: ${row.lastError}. ` : "";
  const meaning = `${thrown}${meaningOf(row, nowMs)}`.trimEnd();
  if (row.rebootedMs === null) return meaning;
  const times = row.reboots > 1 ? ` ${row.reboots} times, last` : "";
  return `Rebooted${times} at ${formatMoment(row.rebootedMs, nowMs)}. ${meaning}`.trimEnd();
}

function meaningOf(row: NodeRow, nowMs: number): string {
  const wake = (): string => formatMoment(row.asleepUntilMs ?? nowMs, nowMs);
  switch (row.condition) {
    case "id clash":
      return "Two running boards use this id.";
    case "fault":
      return "Its clock contradicted its rating, so it gives no bounds until its exchanges agree.";
    case "offline":
      return `Last heard at ${formatMoment(row.lastHeardMs, nowMs)}. Check its power and its network.`;
    case "overdue":
      return `It was due to wake at ${wake()}. Check its battery and its network.`;
    case "unsynced":
      return "It has asked for the time, and has no bounds yet.";
    case "holdover":
      return "It has had no reply for a while, so its bound is growing. Check its link.";
    case "asleep":
      return `It is due to wake at ${wake()}.`;
    case "synced":
      return "";
  }
}

/** The gateway's words for what it finds wrong with this board, worst first. */
export function diagnosesOf(row: NodeRow, gateway: GatewayStatus): GatewayStatus["diagnoses"] {
  return gateway.diagnoses.filter(({ kind }) => row.diagnoses.some((own) => own === kind));
}
