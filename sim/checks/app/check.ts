import type { Check, Trial } from "../common/check.js";

/** No script throws, never returns, or uses something that is not emulated. */
export function checkApps({ world, violate }: Trial<"app">): Check {
  return {
    // A stuck handler is dated by its start, since it may have run far past the end of the run.
    failed: (node, message, isStuck) =>
      violate("app", node, message, isStuck ? world.queue.nowMs : node.localMs()),
  };
}
