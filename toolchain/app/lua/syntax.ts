/** Lua's syntax tree, with each local's uses sharing one `Variable`, so that code can move freely. */
import luaparse, { type Expression, type Identifier, type Node, type Statement } from "luaparse";

export interface Variable {
  name: string;
  /** Declared with no value, so it needs no definition. */
  startsNil?: boolean;
}

declare module "luaparse" {
  interface Identifier {
    /** There is none for a global or a field's name. */
    variable?: Variable;
  }
  interface CallExpression {
    /** In parentheses, and so cut to one value. The other calls and `...` have it too. */
    isSingle?: boolean;
  }
}

export type Block = Statement[];
export type FunctionNode = Extract<Node, { type: "FunctionDeclaration" }>;

export function use(variable: Variable): Identifier {
  return { type: "Identifier", name: variable.name, variable };
}

export function variableOf(node: Node | undefined): Variable | undefined {
  return node?.type === "Identifier" ? node.variable : undefined;
}

export function declare(variables: Variable[], init: Expression[] = []): Statement {
  return { type: "LocalStatement", variables: variables.map(use), init };
}

export function assign(target: Expression, ...init: Expression[]): Statement {
  return { type: "AssignmentStatement", variables: [target as Identifier], init };
}

export function call(base: Expression, ...values: Expression[]): Expression {
  return { type: "CallExpression", base, arguments: values };
}

export function numeral(value: number): Expression {
  return { type: "NumericLiteral", value, raw: String(value) };
}

export function indexed(base: Expression, slot: number): Expression {
  return { type: "IndexExpression", base, index: numeral(slot) };
}

export const NIL: Expression = { type: "NilLiteral", value: null, raw: "nil" };

/** The `b` of `a.b`, if `isOwner` is true of `a`. */
export function fieldOf(node: Node, isOwner: (base: Expression) => unknown): string | undefined {
  const isField = node.type === "MemberExpression" && node.indexer === "." && isOwner(node.base);
  return isField ? node.identifier.name : undefined;
}

export function isNamed(node: Node, name: string): boolean {
  return node.type === "Identifier" && node.name === name;
}

export function isGlobal(node: Node, name: string): boolean {
  return isNamed(node, name) && !variableOf(node);
}

/** The `x` of `require("x")`. */
export function requiredBy(node: Node): string | undefined {
  const isCall = node.type === "CallExpression" || node.type === "StringCallExpression";
  if (!isCall || !isNamed(node.base, "require")) return undefined;
  const name = node.type === "CallExpression" ? node.arguments[0] : node.argument;
  return name?.type === "StringLiteral" ? name.value : undefined;
}

const isNode = (value: unknown): value is Node => typeof (value as Node | null)?.type === "string";

/** Puts `replace` of each node in its place, children first. */
export function rewrite(block: Node[], replace: (node: Node) => Node | undefined | void): void {
  const visit = (node: Node): Node => {
    const fields = node as unknown as Record<string, unknown>;
    for (const key in fields) {
      const value = fields[key];
      if (Array.isArray(value) && isNode(value[0])) rewrite(value, replace);
      else if (isNode(value)) fields[key] = visit(value);
    }
    return replace(node) ?? node;
  };
  for (const [index, node] of block.entries()) block[index] = visit(node);
}

export function nodesOf(block: Node[]): Node[] {
  const nodes: Node[] = [];
  rewrite(block, (node) => void nodes.push(node));
  return nodes;
}

/** The blocks directly inside a statement. */
export function blocksOf(statement: Statement): Block[] {
  if (statement.type === "IfStatement") return statement.clauses.map((clause) => clause.body);
  return "body" in statement ? [statement.body] : [];
}

/** Takes one character for each byte. Every function comes back as an expression. */
export function parseLua(source: string): Block {
  const { body, comments = [] } = luaparse.parse(source, {
    luaVersion: "5.1",
    ranges: true,
    locations: true,
    encodingMode: "pseudo-latin1",
  });
  markParentheses(body, source, comments as Node[]);
  spellOutFunctions(body);
  resolveNames(body);
  return body;
}

/** Code in which the globals that `variables` names are those variables. */
export function template(source: string, variables: Record<string, Variable>): Block {
  const block = parseLua(source);
  rewrite(block, (node) => {
    const name = Object.keys(variables).find((each) => isGlobal(node, each));
    return name ? use(variables[name]) : undefined;
  });
  return block;
}

/** Whether it gives any number of values, when it ends a list. */
export function isMultiple(node: Node): boolean {
  return node.type === "VarargLiteral" || node.type.endsWith("CallExpression");
}

export const rangeOf = (node: Node): number[] => (node as Node & { range: number[] }).range;

/** luaparse drops parentheses, which matter around a call or `...` that ends a list. */
function markParentheses(block: Block, source: string, comments: Node[]): void {
  const code = source.split("");
  for (const [from, to] of comments.map(rangeOf)) code.fill(" ", from, to);
  for (const node of nodesOf(block)) {
    const last = lastValueOf(node);
    if (!last || !isMultiple(last)) continue;
    const rest = code.slice(rangeOf(last)[1], rangeOf(node)[1]).join("");
    const closers = rest.replace(/\s/g, "").search(/[^)]|$/);
    Object.assign(last, { isSingle: closers > (node.type === "CallExpression" ? 1 : 0) });
  }
}

/** The expression that ends a node's list, and so may give it any number of values. */
function lastValueOf(node: Node): Expression | undefined {
  switch (node.type) {
    case "CallExpression":
    case "ReturnStatement":
      return node.arguments.at(-1);
    case "LocalStatement":
    case "AssignmentStatement":
      return node.init.at(-1);
    case "ForGenericStatement":
      return node.iterators.at(-1);
    case "TableConstructorExpression":
      return node.fields.at(-1)?.value;
  }
}

function spellOutFunctions(body: Block): void {
  for (const block of [
    body,
    ...nodesOf(body).flatMap((node) => ("body" in node ? [node.body] : [])),
  ]) {
    const statements = block.flatMap((statement) => {
      if (statement.type !== "FunctionDeclaration" || !statement.identifier) return [statement];
      const { identifier, isLocal } = statement;
      const value = { ...statement, identifier: null, isLocal: false };
      if (identifier.type === "MemberExpression" && identifier.indexer === ":") {
        identifier.indexer = ".";
        value.parameters.unshift({ type: "Identifier", name: "self" });
      }
      const local = { type: "LocalStatement", variables: [{ ...identifier }], init: [] };
      return [...(isLocal ? [local as Statement] : []), assign(identifier, value)];
    });
    block.splice(0, Infinity, ...statements);
  }
}

function resolveNames(body: Block): void {
  const visible: Variable[] = [];
  const add = (name: Node): void => {
    if (name.type === "Identifier") visible.push((name.variable = { name: name.name }));
  };
  const scoped = (names: Node[], block: Node[]): void => {
    const depth = visible.length;
    names.forEach(add);
    block.forEach(visit);
    visible.length = depth;
  };
  function visit(node: Node): void {
    switch (node.type) {
      case "Identifier":
        node.variable = visible.findLast((variable) => variable.name === node.name);
        return;
      case "LocalStatement":
        node.init.forEach(visit);
        return node.variables.forEach(add);
      case "FunctionDeclaration":
        return scoped(node.parameters, node.body);
      case "ForNumericStatement":
        for (const limit of [node.start, node.end, node.step]) if (limit) visit(limit);
        return scoped([node.variable], node.body);
      case "ForGenericStatement":
        node.iterators.forEach(visit);
        return scoped(node.variables, node.body);
      case "RepeatStatement":
        return scoped([], [...node.body, node.condition]);
      case "MemberExpression":
        return visit(node.base);
      case "TableKeyString":
        return visit(node.value);
    }
    for (const [key, value] of Object.entries(node)) {
      if (key === "body") scoped([], value);
      else [value].flat().filter(isNode).forEach(visit);
    }
  }
  scoped([], body);
}

/** How many times each variable is given a value, by declaration or assignment. */
export function countWrites(block: Block): Map<Variable | undefined, number> {
  const writes = new Map<Variable | undefined, number>();
  for (const node of nodesOf(block)) {
    const written: Node[] =
      "variables" in node ? node.variables : "parameters" in node ? node.parameters : [];
    if (node.type === "ForNumericStatement") written.push(node.variable);
    for (const variable of written.map(variableOf)) {
      writes.set(variable, (writes.get(variable) ?? 0) + 1);
    }
  }
  return writes;
}
