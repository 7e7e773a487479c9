/**
 * Espruino declares a name only when it reaches the declaration: an earlier read throws, and an
 * earlier write lands in an outer scope. This moves up what must move, and no more, to save bytes.
 */
import type { AnyNode, Program, Statement, VariableDeclaration, VariableDeclarator } from "acorn";
import { ancestor, recursive } from "acorn-walk";
import { analyseScopes, contains, nodeAt, type Scope, type Variable } from "../../syntax-tree.js";

export function hoistDeclarations(program: Program): void {
  const scopes = analyseScopes(program);
  const lateByBody = new Map<Statement[], Map<string, VariableDeclarator>>();
  const bodies = [program.body as Statement[]];

  ancestor(program, {
    Function(node) {
      if (node.body.type === "BlockStatement") bodies.push(node.body.body);
    },
    VariableDeclaration(declaration, _, ancestors) {
      const parent = ancestors.at(-2) as AnyNode;
      const region = regionAfter(declaration, ancestors as AnyNode[]);
      const isLoopKey = "left" in parent && parent.left === declaration;
      for (const declarator of declaration.declarations) {
        const [variable] = scopes.declaredBy(declarator);
        if (variable.defs.some((each) => each.type === "Parameter")) continue;
        if (isDeclaredInTime(variable, declarator, region)) continue;
        const body = bodyOf(variable.scope);
        const late = lateByBody.get(body) ?? new Map();
        late.set(variable.name, { ...declarator, init: null });
        lateByBody.set(body, late);
        const isRedundant = !declarator.init && !isLoopKey && declaration.declarations.length > 1;
        if (isRedundant) {
          declaration.declarations = declaration.declarations.filter((each) => each !== declarator);
        }
      }
    },
  });

  for (const body of bodies) reorder(body, [...(lateByBody.get(body)?.values() ?? [])]);
}

function bodyOf({ block }: Scope): Statement[] {
  const { body } = block as { body: Statement[] | { body: Statement[] } };
  return Array.isArray(body) ? body : body.body;
}

/** The node whose remainder runs only once `declaration` has. */
function regionAfter(declaration: VariableDeclaration, ancestors: AnyNode[]): AnyNode {
  const [outer, parent] = [ancestors.at(-3), ancestors.at(-2) as AnyNode];
  if (parent.type === "ForStatement" && parent.init === declaration) {
    return isList(outer) ? outer : parent;
  }
  if ("left" in parent && parent.left === declaration) return parent;
  return isList(parent) ? parent : declaration;
}

function isList(node: AnyNode | undefined): node is AnyNode {
  return node?.type === "Program" || node?.type === "BlockStatement" || node?.type === "SwitchCase";
}

function isDeclaredInTime(
  variable: Variable,
  declarator: VariableDeclarator,
  region: AnyNode,
): boolean {
  const functions = bodyOf(variable.scope).filter((each) => each.type === "FunctionDeclaration");
  return variable.references.every(({ identifier }) => {
    if (identifier === declarator.id) return true;
    // A declared function can run from any call, wherever its text stands.
    if (functions.some((each) => contains(each, identifier))) {
      const { block } = variable.scope;
      const isUnconditional = region === block || region === (block as { body: unknown }).body;
      return isUnconditional && !mayLeaveBefore(region, declarator.end);
    }
    return identifier.start >= declarator.end && contains(region, identifier);
  });
}

/** Whether a call or an exit comes before `offset` in a function's own code. */
function mayLeaveBefore(body: AnyNode, offset: number): boolean {
  let isFound = false;
  const note = (node: AnyNode): void => {
    isFound ||= node.start < offset;
  };
  recursive(body, undefined, {
    Function() {},
    CallExpression: note,
    NewExpression: note,
    ReturnStatement: note,
    ThrowStatement: note,
  });
  return isFound;
}

/** Directives, then functions, then the late variables, then the rest. */
function reorder(body: Statement[], late: VariableDeclarator[]): void {
  const directives = body.filter((each) => each.type === "ExpressionStatement" && each.directive);
  const functions = body.filter((each) => each.type === "FunctionDeclaration");
  const rest = body.filter(
    (each) => !directives.includes(each) && !functions.includes(each as never),
  );
  if (late.length > 0) {
    rest.unshift(nodeAt(late[0], { type: "VariableDeclaration", kind: "var", declarations: late }));
  }
  body.splice(0, body.length, ...directives, ...functions);
  for (const statement of rest) {
    const last = body.at(-1);
    if (statement.type === "VariableDeclaration" && last?.type === "VariableDeclaration") {
      last.declarations.push(...statement.declarations);
    } else {
      body.push(statement);
    }
  }
}
