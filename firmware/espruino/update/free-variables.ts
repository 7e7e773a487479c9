/** What a running app must have free for the updater's modules to run beside it, counted in a bare timer. */

export const ANSWER_VARIABLES = 340;
export const INVENTORY_VARIABLES = 450;

/** On Linux the pool grows as it is needed. */
export function hasFree(variables: number): boolean {
  return process.env.BOARD === "LINUX" || process.memory().free > variables;
}
