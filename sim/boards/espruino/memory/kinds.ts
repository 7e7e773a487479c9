/** What an expression's value must be, as far as a script's text shows. */
import type { AnyNode, Identifier } from "acorn";
import { full } from "acorn-walk";
import {
  memberName,
  objectName,
  type Scopes,
  type Variable,
} from "../../../../toolchain/syntax-tree.js";

const BITWISE = /^([&|^~]|<<|>>>?)=?$/;
const COMPARISON = /^([!=]==?|[<>]=?|in|instanceof|!|delete)$/;
const WHOLE_METHODS = /^(charCodeAt|(last)?[iI]ndexOf|findIndex|randInt|round|hwRand)$/;
const TEXT_METHODS = /^(substr(ing)?|join|toString|toFixed|stringify|trim|replace)$/;

type Test = (node: AnyNode, seen: Set<Variable>) => boolean;

export class Kinds {
  /** A variable's sources: expressions, or for a parameter or a loop's variable the declaration. */
  private readonly sources = new Map<Variable, AnyNode[]>();

  constructor(
    tree: AnyNode,
    private readonly scopes: Scopes,
  ) {
    const assign = (variables: (Variable | null | undefined)[], source: AnyNode): void => {
      for (const each of variables) {
        if (each) this.sources.set(each, [...this.sourcesOf(each), source]);
      }
    };
    full(tree, (node) => {
      if (node.type === "VariableDeclarator" && node.init) {
        assign(scopes.declaredBy(node), node.id.type === "Identifier" ? node.init : node);
      } else if (node.type === "AssignmentExpression") {
        assign([this.variableOf(node.left)], node);
      } else if (node.type === "ForInStatement" || node.type === "ForOfStatement") {
        assign([...scopes.declaredBy(node.left), this.variableOf(node.left)], node);
      } else if (node.type.includes("Function")) {
        for (const each of scopes.declaredBy(node)) {
          assign([each], each.defs[0].type === "Parameter" ? each.identifiers[0] : node);
        }
      }
    });
  }

  variableOf(node: AnyNode): Variable | undefined {
    return this.scopes.referenceAt(node)?.resolved ?? undefined;
  }

  sourcesOf(variable: Variable): AnyNode[] {
    return this.sources.get(variable) ?? [];
  }

  /** What a name stands for, if it is given a value only once. */
  definitionOf(node: AnyNode): AnyNode {
    const variable = this.variableOf(node);
    const sources = variable ? this.sourcesOf(variable) : [];
    return sources.length === 1 ? sources[0] : node;
  }

  /** Whether it calls a built-in that gives a number. */
  callsArithmetic(callee: AnyNode): boolean {
    const target = this.definitionOf(callee);
    const isClock = (target as Identifier).name === "getTime" && !this.variableOf(target);
    return isClock || objectName(target) === "Math";
  }

  /** A number or a boolean. */
  readonly isNumber = (node: AnyNode, seen = new Set<Variable>()): boolean => {
    switch (node.type) {
      case "Literal":
        return typeof node.value === "number" || typeof node.value === "boolean";
      case "UpdateExpression":
        return true;
      case "UnaryExpression":
        return node.operator !== "typeof";
      case "CallExpression":
        return this.callsArithmetic(node.callee);
      case "BinaryExpression":
      case "AssignmentExpression":
        if (!/^(\+|\+?=|&&=|\|\|=|\?\?=)$/.test(node.operator)) return true;
    }
    return this.holdsOfParts(node, seen, this.isNumber);
  };

  /**
   * Espruino keeps a float apart from its name even when it is whole, as `Math.floor` gives it.
   * JavaScript cannot tell the two, so only the text can rule it out.
   */
  readonly isNeverFloat = (node: AnyNode, seen = new Set<Variable>()): boolean => {
    switch (node.type) {
      case "Literal":
        return typeof node.value !== "number" || Number.isInteger(node.value);
      case "ArrayExpression":
      case "ObjectExpression":
      case "NewExpression":
      case "FunctionExpression":
      case "FunctionDeclaration":
      case "ArrowFunctionExpression":
        return true;
      case "UpdateExpression":
      case "UnaryExpression":
        return /[!~]|typeof|void/.test(node.operator) || this.isNeverFloat(node.argument, seen);
      case "MemberExpression":
        return memberName(node) === "length";
      case "CallExpression":
        return WHOLE_METHODS.test(memberName(node.callee) ?? "") || this.isText(node);
      case "BinaryExpression":
      case "AssignmentExpression":
        if (BITWISE.test(node.operator) || COMPARISON.test(node.operator)) return true;
        if (node.operator.startsWith("/")) return false;
    }
    return this.isText(node) || this.holdsOfParts(node, seen, this.isNeverFloat);
  };

  /** Whether anything shows that it is a string. */
  readonly isText = (node: AnyNode, seen = new Set<Variable>()): boolean => {
    if (node.type === "Literal") return typeof node.value === "string";
    if (node.type === "CallExpression") return TEXT_METHODS.test(memberName(node.callee) ?? "");
    if ("operator" in node && !/^(\+|\+?=)$/.test(node.operator)) return false;
    return this.partsOf(node, seen)?.some((part) => this.isText(part, seen)) ?? false;
  };

  holdsOfVariable(variable: Variable, test: Test): boolean {
    const seen = new Set([variable]);
    return this.sourcesOf(variable).every((source) => test(source, seen));
  }

  private holdsOfParts(node: AnyNode, seen: Set<Variable>, test: Test): boolean {
    return this.partsOf(node, seen)?.every((part) => test(part, seen)) ?? false;
  }

  /** The expressions that its value is made from, if they are known. */
  private partsOf(node: AnyNode, seen: Set<Variable>): AnyNode[] | undefined {
    switch (node.type) {
      case "Identifier": {
        const variable = this.variableOf(node);
        if (!variable || variable.defs.every(({ type }) => type === "CatchClause")) return;
        if (seen.has(variable)) return [];
        seen.add(variable);
        return this.sourcesOf(variable);
      }
      case "AssignmentExpression":
        return node.operator === "=" ? [node.right] : [node.left, node.right];
      case "BinaryExpression":
      case "LogicalExpression":
        return [node.left, node.right];
      case "ConditionalExpression":
        return [node.consequent, node.alternate];
      case "SequenceExpression":
        return node.expressions.slice(-1);
    }
  }
}
