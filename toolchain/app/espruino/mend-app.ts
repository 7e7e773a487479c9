/**
 * Lowers a user's app, which may hold anything that the language allows. Our own modules take only
 * the cheaper passes of lower.ts, and their tests show that those are enough.
 */
import type { Program } from "acorn";
import { nodesOf, parseScript } from "../../syntax-tree.js";
import type { Script } from "./bundle.js";
import { mendForEspruino, printScript, runSwc } from "./lower.js";
import { mendArguments } from "./mend/arguments.js";
import { defineMarkedFields, mendClasses, mendConstructors, staticsOf } from "./mend/classes.js";
import { Temporaries } from "./mend/editor.js";
import { mendExpressions } from "./mend/expressions.js";
import { gettersOf } from "./mend/getters.js";
import { addHelpers, replaceSwcHelpers } from "./mend/helpers.js";
import { mendJson } from "./mend/json.js";
import { mendModernForms } from "./mend/modern.js";
import { mendNumbers } from "./mend/numbers.js";
import { mendOrders } from "./mend/orders.js";
import { mendStatements } from "./mend/statements.js";
import { mendStrictThis } from "./mend/strict-this.js";

/** Where swc may cut corners: Espruino has no symbols, hidden members or `Function.length`. */
const ASSUMPTIONS = {
  ignoreFunctionLength: true,
  ignoreFunctionName: true,
  noClassCalls: true,
  noDocumentAll: true,
  objectRestNoSymbols: true,
  setClassMethods: true,
  setComputedProperties: true,
  setPublicClassFields: true,
  setSpreadProperties: true,
  superIsCallableConstructor: true,
};

/** `modulePaths` names the sources that are ES modules, and so strict. */
export async function mendApp(
  program: Program,
  { code, sourceMap }: Script,
  modulePaths: string[],
): Promise<Script> {
  // Starts every name that the mends add.
  let prefix = "_$";
  while (code.includes(prefix)) prefix += "$";
  const nodes = nodesOf(program);
  const [getters, statics] = [gettersOf(nodes), staticsOf(nodes)];
  const has = (type: string): boolean => nodes.some((node) => node.type === type);
  const marksClasses = has("ForInStatement") && has("ClassBody");

  mendStrictThis(program, sourceMap, modulePaths);
  mendConstructors(program, prefix);
  mendModernForms(program, prefix);
  mendClasses(program, prefix, marksClasses);
  const es5 = await runSwc(await printScript(program, sourceMap), { assumptions: ASSUMPTIONS });

  const lowered = parseScript(es5.code);
  replaceSwcHelpers(lowered, es5.sourceMap, prefix, statics);
  defineMarkedFields(lowered, prefix);
  mendOrders(lowered, prefix);
  const temporaries = new Temporaries(prefix);
  mendExpressions(lowered, getters, temporaries, prefix);
  mendStatements(lowered, temporaries, prefix, marksClasses);
  mendArguments(lowered, prefix);
  temporaries.declare();
  mendNumbers(lowered, prefix);
  mendJson(lowered, prefix);
  addHelpers(lowered, prefix, statics);
  const mended = await printScript(lowered, es5.sourceMap);

  // Hoisting goes by positions in the text, which new nodes lack.
  const placed = parseScript(mended.code);
  mendForEspruino(placed);
  return printScript(placed, mended.sourceMap);
}
