/** One word for how a board is doing. */
import type { NodeRow } from "../../gateway/services/node-row.js";

export type Tone = "good" | "warning" | "bad" | "neutral";

/** Worst first, which is how the status column sorts. */
export const CONDITION_TONES = {
  "id clash": "bad",
  fault: "bad",
  offline: "bad",
  unsynced: "warning",
  holdover: "warning",
  asleep: "neutral",
  synced: "good",
} as const satisfies Record<string, Tone>;

export type Condition = keyof typeof CONDITION_TONES;

export function conditionOf(row: NodeRow, nowMs: number): Condition {
  if (row.clash) return "id clash";
  if (row.online) return row.status;
  // The status that an absent board last reported says nothing about it now.
  return row.asleepUntilMs !== null && nowMs < row.asleepUntilMs ? "asleep" : "offline";
}

export function showCondition(badge: HTMLElement, condition: Condition): void {
  if (badge.textContent === condition) return;
  badge.textContent = condition;
  badge.dataset.tone = CONDITION_TONES[condition];
}
