/** What a program needs of the interpreter's pool, judged without running it. A test holds it to `sim`. */
import type { AnyNode, Node } from "acorn";
import { ancestor } from "acorn-walk";
import {
  bufferVariables,
  functionVariables,
  type Layout,
  nameVariables,
} from "../boards/variables.js";
import type { StorageFile } from "./installer.js";
import { parseScript } from "../syntax-tree.js";

/** What each module adds to the budget for variables, on Linux. */
const MODULE_VARIABLES: Record<string, number> = {
  driftlock: 540,
  "driftlock-order": 300,
  "driftlock-group": 160,
  "driftlock-replica": 490,
  "driftlock-mutex": 200,
  "driftlock-pins": 200,
  // A peer also has a `driftlock`, which only forwards to it and stands for it here.
  "driftlock-peer": 0,
  "driftlock-esp32": 100,
  "driftlock-sleep": 20,
  "driftlock-date": 40,
  "driftlock-calendar": 60,
  "driftlock-outbox": 70,
  "driftlock-eras": 80,
  "driftlock-edges": 40,
  // Not measured: it is about as long as the mutex.
  "driftlock-snapshot": 200,
};
/** The budgets hold between handlers. Inside one, every nested call has a scope of its own. */
const HANDLER_VARIABLES = 400;
/** A board's variables are smaller, so its text takes more of them. */
const BOARD_FACTOR = 1.1;
const TYPED_ARRAY = /^(?:Uint|Int|Float)(\d+)(?:Clamped)?Array$/;

/** The app's share is a floor: it counts only what the top level declares. */
export function variablesNeeded(files: StorageFile[], appCode: string, layout: Layout): number {
  let variables =
    HANDLER_VARIABLES +
    BOARD_FACTOR * files.reduce((sum, { name }) => sum + (MODULE_VARIABLES[name] ?? 0), 0);
  const count = (node: Node, _: unknown, path: Node[]): void => {
    const around = path.slice(0, -1).map(({ type }) => type);
    const isKept = [node.type, ...around].some((type) => type.endsWith("Declaration"));
    const mayNotRun = around.some((type) => /Function|If|Conditional|Switch/.test(type));
    if (isKept && !mayNotRun) variables += costOf(node as AnyNode, layout);
  };
  ancestor(parseScript(appCode), {
    VariableDeclarator: count,
    Function: count,
    ArrayExpression: count,
    ObjectExpression: count,
    NewExpression: count,
  });
  return Math.round(variables);
}

function costOf(node: AnyNode, layout: Layout): number {
  switch (node.type) {
    case "VariableDeclarator":
      return nameVariables(layout, node.id.end - node.id.start);
    case "ArrayExpression":
      return 1 + node.elements.length;
    case "ObjectExpression":
      return 1 + node.properties.length;
    case "NewExpression": {
      const bits = node.callee.type === "Identifier" && TYPED_ARRAY.exec(node.callee.name)?.[1];
      const [length] = node.arguments;
      const isSized = bits && length?.type === "Literal" && typeof length.value === "number";
      return isSized ? 1 + bufferVariables(layout, (Number(length.value) * Number(bits)) / 8) : 1;
    }
    default:
      return functionVariables(layout, [], 0);
  }
}
