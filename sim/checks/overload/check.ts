/** A board keeps up with its work: sooner or later it has nothing left to do. */
import { formatDuration } from "../../../input/duration.js";
import type { VirtualNode } from "../../engine/virtual-node.js";
import type { Check, Trial } from "../common/check.js";

/** A burst may last this long. It is under the 60 s of `progress`, so that the cause is seen first. */
const BURST_MS_MAX = 45_000;
/** Work that the end of the run cuts short is judged after this long, or half of a shorter run. */
const LAST_BURST_MS_MAX = 10_000;
/** Less may be no more than a boot. */
const JUDGED_MS_MIN = 2000;
const LIKE_BURST_FACTOR = 1.5;
/** A board that is 90% busy takes nine times as long as a stall to catch up with it. */
const CATCH_UP_FACTOR = 10;

export function checkOverload({ world, violate }: Trial<"overload">): Check {
  const reported = new Set<VirtualNode>();

  function judge(node: VirtualNode, limitMs: number): void {
    const { restedUntilMs, heldUpMs } = node.load;
    const workedMs = node.load.burstMs();
    if (workedMs <= limitMs + CATCH_UP_FACTOR * heldUpMs || reported.has(node)) return;
    reported.add(node);
    const line = node.work.busiestLine();
    const blame = line ? `${line} takes the most` : "no line of the app stands out";
    const length = formatDuration(Math.round(workedMs / 1000) * 1000);
    const message = `it cannot keep up: from this time it had no rest for ${length}, and ${blame}`;
    violate("overload", node, message, restedUntilMs);
  }

  return {
    failed(node, _message, isStuck): void {
      // The `app` check has named the line that never returns.
      if (isStuck) reported.add(node);
    },
    handlerEnded: (node) => judge(node, BURST_MS_MAX),
    ended(): void {
      const { durationMs } = world.scenario;
      const limitMs = Math.max(Math.min(LAST_BURST_MS_MAX, durationMs / 2), JUDGED_MS_MIN);
      for (const node of world.nodes) {
        if (!node.board.isOn || !node.load.isWorkingAt(durationMs)) continue;
        // It has come through such a burst before.
        judge(node, Math.max(limitMs, LIKE_BURST_FACTOR * node.load.longestBurstMs));
      }
    },
  };
}
