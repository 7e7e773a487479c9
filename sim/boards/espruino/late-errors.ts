/** Mistakes that surface after the user's line has left the stack. Both engines note them early. */
import type { AnyNode } from "acorn";
import { memberName } from "../../../toolchain/syntax-tree.js";

/** To stay small, the firmware calls these methods' second argument unchecked. */
const TAKE_CALLBACKS = ["at", "whenPast", "every", "on", "subscribe"];
const NOT_CALLABLE = /is not a function|Function ".*" not found|Expecting function/;

export const BAD_CALLBACK = "The callback given here is not a function";

export function isFailedCall(message: string): boolean {
  return NOT_CALLABLE.test(message);
}

/** The callback of what may be a driftlock call, unless it is plainly a function. */
export function doubtfulCallback(node: AnyNode): AnyNode | undefined {
  if (node.type !== "CallExpression" || node.callee.type !== "MemberExpression") return undefined;
  if (!TAKE_CALLBACKS.includes(memberName(node.callee) ?? "")) return undefined;
  const callback = node.arguments[1];
  return callback && !/Function|Spread/.test(callback.type) ? callback : undefined;
}

/** Whether the last node is a call of `Promise.reject`, or of an executor's second parameter. */
export function isRejection(ancestors: AnyNode[]): boolean {
  const call = ancestors.at(-1);
  if (call?.type !== "CallExpression") return false;
  const { callee } = call;
  if (callee.type === "MemberExpression") return memberName(callee) === "reject";
  return ancestors.some((node) => {
    if (node.type !== "NewExpression" || !("params" in (node.arguments[0] ?? {}))) return false;
    const reject = (node.arguments[0] as { params: AnyNode[] }).params[1];
    return (
      reject?.type === "Identifier" && callee.type === "Identifier" && reject.name === callee.name
    );
  });
}

/** A `try` statement's `catch` and `finally` blocks. */
export function recoveriesOf(node: AnyNode): AnyNode[] {
  if (node.type !== "TryStatement") return [];
  return [node.handler?.body, node.finalizer].flatMap((block) => block ?? []);
}
