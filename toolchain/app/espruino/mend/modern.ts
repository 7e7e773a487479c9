/** Rewrites, before swc sees them, the modern forms that it would lower wrongly for Espruino. */
import type { AnyNode, AssignmentExpression, Program, TemplateLiteral } from "acorn";
import { replaceNode } from "../../../syntax-tree.js";
import { codeAt, sitesOf, Temporaries } from "./editor.js";
import { buildInSteps } from "./objects.js";

const LOWERED_ASSIGNMENT = /^(\*\*|\|\||&&|\?\?)=$/;
const IS_PRIMITIVE = /^(Binary|Unary|Update)Expression$/;

export function mendModernForms(program: Program, prefix: string): void {
  const temporaries = new Temporaries(`${prefix}o`);
  const sites = sitesOf(program);
  const isStringHidden = sites.some(
    ({ node, parent }) =>
      node.type === "Identifier" && node.name === "String" && !parent.type.endsWith("Expression"),
  );
  for (const site of sites) {
    const { node } = site;
    switch (node.type) {
      case "TemplateLiteral":
        joinTemplate(node, isStringHidden ? "global.String" : "String");
        break;
      case "ObjectExpression":
        buildInSteps({ ...site, node }, temporaries, prefix);
        break;
      case "ArrayExpression":
        // Espruino's `concat` closes up holes.
        if (node.elements.some((each) => each?.type === "SpreadElement")) {
          node.elements = node.elements.map((each) => each ?? (codeAt(node)`void 0` as never));
        }
        break;
      case "SpreadElement":
        // For these two swc would call `Array.from` and `Array.prototype.slice`.
        if (
          node.argument.type === "Literal" ||
          ("name" in node.argument && node.argument.name === "arguments")
        ) {
          node.argument = codeAt(node)`0, ${node.argument}` as never;
        }
        break;
      case "VariableDeclarator":
        if (node.init) readSourceOnce(node.id, node.init);
        break;
      case "AssignmentExpression":
        readSourceOnce(node.left, node.right);
        if (LOWERED_ASSIGNMENT.test(node.operator)) readObjectFirst(node.left);
        if (node.left.type !== "ArrayPattern" || site.parent.type === "ExpressionStatement") break;
        if (node.left.elements.at(-1)?.type === "RestElement") keepAssignedValue(node, prefix);
        break;
      case "CallExpression":
        // `(a?.b)()` throws without `a` in any case, and swc would lose its `this`.
        if (node.callee.type === "ChainExpression" && !node.optional) {
          node.callee = Object.assign(node.callee.expression, { optional: false });
        }
        break;
    }
  }
  temporaries.declare();
}

/** `+` alone would ask an object for `valueOf`, and Espruino's `concat` drops `undefined`. */
function joinTemplate(node: TemplateLiteral, toText: string): void {
  const code = codeAt(node);
  const texts = node.quasis.map(({ value }) => JSON.stringify(value.cooked));
  let joined = code`${texts[0]}`;
  for (const [at, part] of node.expressions.entries()) {
    const text = IS_PRIMITIVE.test(part.type) ? part : codeAt(part)`${toText}(${part})`;
    joined = at === 0 && text !== part && texts[0] === '""' ? text : code`${joined} + ${text}`;
    if (texts[at + 1] !== '""') joined = code`${joined} + ${texts[at + 1]}`;
  }
  replaceNode(node, joined);
}

/** swc would read a plain name again for each part of a pattern, though a part may change it. */
function readSourceOnce(pattern: AnyNode, source: AnyNode): void {
  if (pattern.type !== "ObjectPattern" || source.type !== "Identifier") return;
  if (pattern.properties.length > 1) replaceNode(source, codeAt(source)`0, ${source}`);
}

/** swc reads a plain name after the key, and any other expression before it. */
function readObjectFirst(target: AnyNode): void {
  if (target.type !== "MemberExpression" || target.object.type !== "Identifier") return;
  if (/^(Identifier|Literal)$/.test(target.property.type)) return;
  target.object = codeAt(target)`0, ${target.object}` as never;
}

/** swc would give the list that it made of the right side, and not the right side. */
function keepAssignedValue(node: AssignmentExpression, prefix: string): void {
  const code = codeAt(node);
  const value = `${prefix}value`;
  const assignment = { ...node, right: code`${value}` } as AnyNode;
  replaceNode(node, code`((${value}) => (${assignment}, ${value}))(${node.right})`);
}
