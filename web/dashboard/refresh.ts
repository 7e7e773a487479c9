/** How soon a board's page loads its stored history again. */
import type { BoardHistory } from "../../gateway/history/types.js";
import type { NodeRow } from "../../gateway/services/fleet/node-row.js";
import type { TimeRange } from "../views/sync-history.js";

/** Also longer than news takes to reach the store. */
const REFRESH_MS_MIN = 2000;
/** However long a step of the charts is, the timeline beside them is news. */
const REFRESH_MS_MAX = 15_000;

export function refreshMsOf(
  shown: BoardHistory | undefined,
  row: NodeRow | undefined,
  wanted: TimeRange,
): number {
  if (shown === undefined || shown.points.length === 0) return REFRESH_MS_MIN;
  const changedMs = Math.max(row?.conditionSinceMs ?? 0, row?.rebootedMs ?? 0);
  const mayLackChange = shown.toMs < wanted.toMs && changedMs > shown.toMs - REFRESH_MS_MIN;
  return mayLackChange
    ? REFRESH_MS_MIN
    : Math.min(Math.max(shown.stepMs, REFRESH_MS_MIN), REFRESH_MS_MAX);
}
