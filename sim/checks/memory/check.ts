import type { Check, Trial } from "../common/check.js";

/** No board runs out of memory. Each kind of board counts its own. */
export function checkMemory({ violate }: Trial<"memory">): Check {
  return { outOfMemory: (node, message) => violate("memory", node, message) };
}
