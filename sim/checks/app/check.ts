import type { Check, Trial } from "../common/check.js";

/** No script throws, never returns, or uses something that is not emulated. */
export function checkApps({ violate }: Trial<"app">): Check {
  return { failed: (node, message) => violate("app", node, message) };
}
