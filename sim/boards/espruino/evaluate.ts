/** Code that a script gives as text. It runs in the global scope. */
import type { Boot } from "./boot.js";
import { holds } from "./memory/held.js";
import { compile } from "./program.js";

/**
 * Gives the value of the last statement, if that is an expression. The added semicolon makes that
 * statement wider than its expression, so that what other passes wrap stays inside the `return`.
 */
export function evaluator(boot: Boot, code: string): () => unknown {
  const program = compile({ path: "eval", code: `${code}\n;` }, "eval");
  const run = (): unknown => program.run(boot.realm, boot.globals, boot.hooks, boot.memory);
  return holds(run, () => ({ variables: 0, values: [code] }));
}

/** Timers and watches take either. */
export function toCallback(boot: Boot, callback: unknown): (...values: unknown[]) => void {
  if (typeof callback === "function") return callback as () => void;
  if (typeof callback === "string") return evaluator(boot, callback);
  throw new TypeError("A callback must be a function or a string of code");
}
