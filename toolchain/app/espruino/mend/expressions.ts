/**
 * Espruino evaluates `a` or `a.b` to a place, and reads the place later, once, twice or never.
 * Where an app could tell, these rewrites make it read when the language says to.
 */
import type {
  AnyNode,
  AssignmentExpression,
  CallExpression,
  Program,
  UpdateExpression,
} from "acorn";
import {
  analyseScopes,
  contains,
  memberName,
  nodesOf,
  replaceNode,
  type Scopes,
} from "../../../syntax-tree.js";
import { ownNodesOf } from "./reading.js";
import { codeAt, type Part, type Site, sequenceAt, sitesOf, type Temporaries } from "./editor.js";
import { type Getters, isGetter, mayBeGetter } from "./getters.js";

interface Context {
  scopes: Scopes;
  getters: Getters;
  temporaries: Temporaries;
  prefix: string;
  /** What stands left of a `+=` anywhere: variables and members, by name. */
  appended: Set<string | undefined>;
}

/** Built-ins that run none of the app's code and change none of its values. */
const INERT =
  /^(Math|Date|String|getTime|require|analogRead|digitalRead|(Ui|I)nt\d+Array|Float\d+Array)$/;

export function mendExpressions(
  program: Program,
  getters: Getters,
  temporaries: Temporaries,
  prefix: string,
): void {
  const sites = sitesOf(program);
  const appended = new Set(
    sites.flatMap(({ node }) =>
      node.type === "AssignmentExpression" && node.operator === "+=" ? [placeName(node.left)] : [],
    ),
  );
  const context = { scopes: analyseScopes(program), getters, temporaries, prefix, appended };
  for (const site of sites) mend(site, context);
}

function mend(site: Site, context: Context): void {
  const { node } = site;
  const code = codeAt(node);
  switch (node.type) {
    case "MemberExpression":
      if (node.computed && mayChange(node.object, node.property, context)) readNow(node.object);
      if (!isUsed(site) && mayBeGetter(node, context.getters.withEffects, context.scopes))
        readNow(node);
      break;
    case "AssignmentExpression":
    case "UpdateExpression":
      mendWrite({ ...site, node }, context);
      break;
    case "CallExpression":
      mendGetterCall({ ...site, node }, context);
      break;
    case "NewExpression":
      // Espruino cannot parse `new new`.
      if (nodesOf(node.callee).some((each) => each.type === "NewExpression")) readNow(node.callee);
      break;
    case "BinaryExpression":
      // `+=` appends in place to a string that has one holder, even while it waits as an operand.
      if (isPlace(node.left) && context.appended.has(placeName(node.left))) {
        if (!mayChange(node.left, node.right, context)) break;
        node.left = code`${context.temporaries.at(site)()} = ${node.left}` as never;
      }
      break;
    case "ConditionalExpression":
      // The test would ask an object for its `valueOf`, which `!` does not.
      if (!/^(Binary|Unary)Expression$/.test(node.test.type)) {
        replaceNode(node, code`!${node.test} ? ${node.alternate} : ${node.consequent}`);
      }
      break;
    case "UnaryExpression":
      // Espruino answers false for a member that was not there.
      if (node.operator === "delete" && node.argument.type !== "Identifier" && isUsed(site)) {
        replaceNode(node, code`${node}, true`);
      }
      break;
  }
}

/**
 * Espruino finds or makes the member before it evaluates the right side, reads the old value after
 * that, and reads the member once more for the result.
 */
function mendWrite(site: Site<AssignmentExpression | UpdateExpression>, context: Context): void {
  const { node } = site;
  const code = codeAt(node);
  const isUpdate = node.type === "UpdateExpression";
  const [target, right] = isUpdate ? [node.argument, code`1`] : [node.left, node.right];
  const operator = node.operator.slice(0, -1);
  if (target.type !== "MemberExpression") {
    if (isUpdate || !operator || !mayChange(target, right, context)) return;
    const old = operator === "+" ? code`${context.temporaries.at(site)()} = ${target}` : target;
    replaceNode(node, code`${target} = ${old} ${operator} ${right}`);
    return;
  }
  const isPostfix = isUpdate && !node.prefix;
  const rereads = !isPostfix && mayBeGetter(target, context.getters.withEffects, context.scopes);
  const givesValue = isUsed(site);
  if (!rereads && effectsOf(right, context).length === 0 && (isPostfix || !givesValue)) return;

  const next = context.temporaries.at(site);
  const steps: AnyNode[] = [];
  const hold = (part: AnyNode, isSafe: boolean): Part => {
    if (isSafe) return part;
    const name = next();
    steps.push(code`${name} = ${part}`);
    return name;
  };
  const holdsStill = (part: AnyNode): boolean =>
    /^(Identifier|Literal|ThisExpression)$/.test(part.type) &&
    ![target.property, right].some((later) => mayChange(part, later, context));
  const object = hold(target.object, holdsStill(target.object));
  const name = memberName(target);
  const key = name ? JSON.stringify(name) : hold(target.property, holdsStill(target.property));
  const place = name ? code`${object}.${name}` : code`${object}[${key}]`;
  let result: AnyNode = right;
  if (isUpdate) result = code`+${place} ${operator} 1`;
  else if (operator) result = code`${hold(place, operator !== "+")} ${operator} ${right}`;
  const value = hold(result, result.type === "Literal" && !result.regex);
  steps.push(
    rereads ? code`${context.prefix}put(${object}, ${key}, ${value})` : code`${place} = ${value}`,
  );
  if (givesValue) steps.push(code`${value}`);
  replaceNode(node, sequenceAt(node, steps));
}

/** A getter that gives a function would run with the wrong `this`. */
function mendGetterCall(site: Site<CallExpression>, context: Context): void {
  const { callee } = site.node;
  if (callee.type !== "MemberExpression") return;
  if (!mayBeGetter(callee, context.getters.all, context.scopes)) return;
  const code = codeAt(site.node);
  const self = context.temporaries.at(site)();
  callee.object = code`${self} = ${callee.object}` as never;
  readNow(callee);
  site.node.callee = code`${callee}.call` as never;
  site.node.arguments.unshift(code`${self}` as never);
}

/** The branches of `?:` are among the few things that Espruino reads at once. */
export function readNow(node: AnyNode): void {
  replaceNode(node, codeAt(node)`1 ? ${node} : 0`);
}

function isPlace(node: AnyNode): boolean {
  return node.type === "Identifier" || node.type === "MemberExpression";
}

function placeName(node: AnyNode): string | undefined {
  return node.type === "Identifier" ? node.name : memberName(node);
}

/** Whether anything takes the node's value. */
function isUsed({ node, parent, ancestors }: Site): boolean {
  const isParentUsed = (): boolean =>
    isUsed({
      node: parent,
      parent: ancestors.at(-2) as AnyNode,
      ancestors: ancestors.slice(0, -1),
    });
  switch (parent.type) {
    case "ExpressionStatement":
      return false;
    case "UnaryExpression":
      return parent.operator !== "void";
    case "ForStatement":
      return parent.test === node;
    case "SequenceExpression":
      return parent.expressions.at(-1) === node && isParentUsed();
    case "LogicalExpression":
      return parent.left === node || isParentUsed();
    default:
      return true;
  }
}

/** What `root` does besides giving a value. */
function effectsOf(root: AnyNode, { scopes, getters }: Context): AnyNode[] {
  const isInert = (callee: AnyNode): boolean => {
    const owner = callee.type === "MemberExpression" ? callee.object : callee;
    return scopes.referenceAt(owner)?.resolved === null && INERT.test(placeName(owner) ?? "");
  };
  return ownNodesOf(root).filter((node) => {
    if (node.type === "CallExpression" || node.type === "NewExpression")
      return !isInert(node.callee);
    if (node.type === "MemberExpression") return isGetter(node, getters.withEffects);
    if (node.type === "UnaryExpression") return node.operator === "delete";
    return node.type === "AssignmentExpression" || node.type === "UpdateExpression";
  });
}

/** Whether `place` may give another value, or act out of turn, if it is read after `later`. */
function mayChange(place: AnyNode, later: AnyNode, context: Context): boolean {
  if (place.type === "MemberExpression" && isGetter(place, context.getters.withEffects)) {
    return later.type !== "Literal";
  }
  if (effectsOf(later, context).length === 0) return false;
  if (place.type !== "Identifier") return /^(Member|Logical|Sequence)Exp/.test(place.type);
  const reference = context.scopes.referenceAt(place);
  if (!reference) return true;
  const { resolved, from } = reference;
  const uses =
    resolved?.references ??
    context.scopes.top.through.filter((each) => each.identifier.name === place.name);
  // A declaration's own write runs once, before any code that could race with it.
  return uses.some(
    (each) =>
      each.isWrite() &&
      !resolved?.identifiers.includes(each.identifier) &&
      (each.from.variableScope !== from.variableScope ||
        resolved?.scope.variableScope !== from.variableScope ||
        contains(later, each.identifier)),
  );
}
