/** A plugin that gives typescript-to-lua JavaScript's meaning, where that depends on types. */
import { createRequire } from "node:module";
import type * as TypeScript from "typescript";
import type {
  AssignmentLeftHandSideExpression,
  BinaryOperator,
  Expression,
  Plugin,
  Statement,
  TransformationContext,
} from "typescript-to-lua";
import type * as Functions from "typescript-to-lua/dist/transformation/utils/function-context.js";
import type * as Lists from "typescript-to-lua/dist/transformation/visitors/expression-list.js";
import { ts, tstl } from "./compile-lua.js";
import { HELPERS_NAME, helperOf, libraryNameOf } from "./library.js";
import {
  descendantsOf,
  isChanged,
  isCondition,
  isLogical,
  isText,
  kindsOf,
  mayBeEmpty,
  operatorOf,
  targetOf,
} from "./value-types.js";

const require = createRequire(import.meta.url);
const {
  moveToPrecedingTemp,
  transformExpressionList,
}: typeof Lists = require("typescript-to-lua/dist/transformation/visitors/expression-list");
const {
  ContextType,
  getFunctionContextType,
}: typeof Functions = require("typescript-to-lua/dist/transformation/utils/function-context");

type Context = TransformationContext;

function callHelper(name: string, ...values: Expression[]): Expression {
  const helpers = tstl.createIdentifier(HELPERS_NAME);
  const helper = tstl.createTableIndexExpression(helpers, tstl.createStringLiteral(name));
  return tstl.createCallExpression(helper, values);
}

function kindOf({ checker }: Context, node: TypeScript.Node): string {
  return kindsOf(checker, checker.getTypeAtLocation(node).getNonNullableType()).join();
}

/** Runs `transform`, and gives back the statements that must precede its value. */
function isolated(context: Context, transform: () => Expression): [Statement[], Expression] {
  context.pushPrecedingStatements();
  const value = transform();
  return [context.popPrecedingStatements(), value];
}

/** `a && b`, `a || b` and `a ? b : c`, through a local. */
function choose(
  context: Context,
  first: Expression | undefined,
  test: (result: Expression) => Expression,
  ...branches: TypeScript.Expression[]
): Expression {
  const result = tstl.createIdentifier(context.createTempName());
  const condition = test(result);
  const [whenTrue, whenFalse] = branches.map((branch) => {
    const [before, value] = isolated(context, () => context.transformExpression(branch));
    return tstl.createBlock([...before, tstl.createAssignmentStatement(result, value)]);
  });
  context.addPrecedingStatements([
    tstl.createVariableDeclarationStatement(result, first),
    tstl.createIfStatement(condition, whenTrue, whenFalse),
  ]);
  return result;
}

const COMPOUND_OPERATORS: Record<string, BinaryOperator> = {
  "+=": tstl.SyntaxKind.AdditionOperator,
  "-=": tstl.SyntaxKind.SubtractionOperator,
  "*=": tstl.SyntaxKind.MultiplicationOperator,
  "/=": tstl.SyntaxKind.DivisionOperator,
  "%=": tstl.SyntaxKind.ModuloOperator,
  "**=": tstl.SyntaxKind.PowerOperator,
};

/** Whether it is such as `a += b`, where `b` might change `a`. */
function isOrderedCompound(node: TypeScript.Node): boolean {
  if (!ts.isBinaryExpression(node) || !COMPOUND_OPERATORS[operatorOf(node) as string]) return false;
  return descendantsOf(node.right).some(
    (each) => ts.isCallOrNewExpression(each) || isChanged(each),
  );
}

/** Reads the target before the right side runs. */
function mendCompound(node: TypeScript.BinaryExpression, context: Context): Expression {
  const keep = (value: Expression): Expression => moveToPrecedingTemp(context, value);
  const target = context.transformExpression(node.left) as AssignmentLeftHandSideExpression;
  if (tstl.isTableIndexExpression(target)) {
    target.table = keep(target.table);
    target.index = keep(target.index);
  }
  const operands = [keep(target), context.transformExpression(node.right)];
  const isJoined = isText(context.checker, node.left);
  const [left, right] = isJoined ? operands.map((each) => callHelper("String", each)) : operands;
  const operator = isJoined
    ? tstl.SyntaxKind.ConcatOperator
    : COMPOUND_OPERATORS[operatorOf(node) as string];
  const result = keep(tstl.createBinaryExpression(left, right, operator));
  context.addPrecedingStatements(tstl.createAssignmentStatement(target, result));
  return result;
}

const CALLING_HELPER = /_(every|filter|find|findIndex|forEach|map|replace|some|sort)$/;

function mendCall(node: TypeScript.CallExpression, context: Context): Expression | undefined {
  // An optional chain comes back here in pieces, which stand for the original's nodes.
  if (ts.isOptionalChain(node)) return undefined;
  const callee = node.expression;
  const name = libraryNameOf(context.program, ts.getOriginalNode(callee));
  const helper = name && helperOf(name);
  if (!helper) return undefined;
  const isMethod =
    ts.isPropertyAccessExpression(callee) &&
    !/^(Math|Number|Object)$/.test(libraryNameOf(context.program, callee.expression) ?? "");
  const values = isMethod ? [callee.expression, ...node.arguments] : node.arguments;
  const lacksSelf = (value: TypeScript.Expression | undefined): boolean => {
    const type = value && context.checker.getTypeAtLocation(value);
    return !!type && getFunctionContextType(context, type) === ContextType.Void;
  };
  const passed = transformExpressionList(context, values).map((value, at) =>
    CALLING_HELPER.test(helper) && lacksSelf(values[at]) ? callHelper("withSelf", value) : value,
  );
  return callHelper(helper, ...passed);
}

function mendExpression(node: TypeScript.Expression, context: Context): Expression | undefined {
  const helped = (name: string, ...values: TypeScript.Expression[]): Expression =>
    callHelper(name, ...transformExpressionList(context, values));
  if (ts.isCallExpression(node)) return mendCall(node, context);
  if (ts.isPrefixUnaryExpression(node) && operatorOf(node) === "+") {
    return helped("Number", node.operand);
  }
  // The compiler's own brings 5 KB of library.
  if (ts.isDeleteExpression(node) && !ts.isOptionalChain(node.expression)) {
    const field = context.transformExpression(node.expression);
    if (tstl.isTableIndexExpression(field))
      return callHelper("deleteKey", field.table, field.index);
  }
  // The compiler misses this one after `?.`.
  if (ts.isPropertyAccessExpression(node) && !ts.isOptionalChain(node) && !isChanged(node)) {
    const name = libraryNameOf(context.program, ts.getOriginalNode(node));
    if (name !== "String.length" && name !== "Array.length") return undefined;
    const owner = context.transformExpression(node.expression);
    return tstl.createUnaryExpression(owner, tstl.SyntaxKind.LengthOperator);
  }
  if (ts.isElementAccessExpression(node) && !ts.isOptionalChain(node)) {
    const isCharacter = kindOf(context, node.expression) === "string";
    return isCharacter
      ? helped("characterAt", node.expression, node.argumentExpression)
      : undefined;
  }
  // Lua's `a and b or c` fails if `b` is missing, as an item may be whatever its type says.
  if (
    ts.isConditionalExpression(node) &&
    descendantsOf(node.whenTrue).some(ts.isElementAccessExpression)
  ) {
    const test = (): Expression => context.transformExpression(node.condition);
    return choose(context, undefined, test, node.whenTrue, node.whenFalse);
  }
  if (!ts.isBinaryExpression(node)) return undefined;
  const { left, right } = node;
  if (isOrderedCompound(node)) return mendCompound(node, context);
  if (isItemAssignment(node, context) && ts.isElementAccessExpression(left)) {
    return helped("setItem", left.expression, left.argumentExpression, right);
  }
  if (!isLogical(node) || isCondition(node) || !mayBeEmpty(context.checker, left)) return undefined;
  const test = (result: Expression): Expression => {
    const truth = callHelper("isTruthy", result);
    if (operatorOf(node) === "&&") return truth;
    return tstl.createUnaryExpression(truth, tstl.SyntaxKind.NotOperator);
  };
  return choose(context, context.transformExpression(left), test, right);
}

function isItemAssignment(node: TypeScript.Expression, context: Context): boolean {
  if (!ts.isBinaryExpression(node) || operatorOf(node) !== "=") return false;
  if (!ts.isElementAccessExpression(node.left)) return false;
  return kindOf(context, node.left.expression) === "array";
}

function visitExpression(node: TypeScript.Expression, context: Context): Expression {
  const value = mendExpression(node, context) ?? context.superTransformExpression(node);
  const passesOn = ts.isParenthesizedExpression(node) || isLogical(node);
  if (isCondition(node) && !passesOn && mayBeEmpty(context.checker, node)) {
    return callHelper("isTruthy", value);
  }
  // The compiler converts the rest itself, by a `tostring` that mend-lua.ts replaces.
  const isSkipped = tstl.isNumericLiteral(value) || ts.isElementAccessExpression(node);
  const isConverted = isSkipped && !isChanged(node) && isText(context.checker, node);
  return isConverted ? callHelper("String", value) : value;
}

function visitStatement(node: TypeScript.ExpressionStatement, context: Context): Statement[] {
  const { expression } = node;
  let statements: Statement[];
  if (
    ts.isDeleteExpression(expression) ||
    isItemAssignment(expression, context) ||
    isOrderedCompound(expression)
  ) {
    const [before, value] = isolated(context, () => context.transformExpression(expression));
    statements = tstl.isCallExpression(value)
      ? [...before, tstl.createExpressionStatement(value)]
      : before;
  } else {
    statements = context.superTransformStatements(node);
  }
  // The compiler's own locals count against NodeMCU's 50, so they end with the statement.
  const hasLocals = statements.some(tstl.isVariableDeclarationStatement);
  return hasLocals ? [tstl.createDoStatement(statements, node)] : statements;
}

/** The counters of a `for` that a function inside `scope` uses. */
export function capturedCounters(
  checker: TypeScript.TypeChecker,
  { initializer }: TypeScript.ForStatement,
  scope: TypeScript.Node,
): TypeScript.Identifier[] {
  if (!initializer || !ts.isVariableDeclarationList(initializer)) return [];
  const captured = descendantsOf(scope)
    .filter((node) => ts.isFunctionLike(node) || ts.isClassLike(node))
    .flatMap(descendantsOf)
    .filter(ts.isIdentifier)
    .map((name) =>
      ts.isShorthandPropertyAssignment(name.parent)
        ? checker.getShorthandAssignmentValueSymbol(name.parent)
        : checker.getSymbolAtLocation(name),
    );
  return descendantsOf(initializer)
    .flatMap((node) =>
      ts.isVariableDeclaration(node) || ts.isBindingElement(node) ? [node.name] : [],
    )
    .filter(ts.isIdentifier)
    .filter((name) => captured.includes(checker.getSymbolAtLocation(name)));
}

/** Gives each turn of a loop its own counters, if a function keeps them. */
function visitFor(node: TypeScript.ForStatement, context: Context): Statement[] {
  const counters = capturedCounters(context.checker, node, node.statement);
  if (counters.length === 0) return context.superTransformStatements(node);
  const { initializer, condition, incrementor, statement } = node;
  const bare = ts.factory.updateForStatement(node, initializer, condition, undefined, statement);
  const statements = context.superTransformStatements(bare);
  const [outer] = statements.filter(tstl.isDoStatement);
  const [{ body }] = outer.statements.filter(tstl.isWhileStatement);
  const names = counters.map((name) => context.transformExpression(name)).filter(tstl.isIdentifier);
  const carriers = names.map(() => tstl.createIdentifier(context.createTempName()));
  body.statements = [
    tstl.createVariableDeclarationStatement(carriers, names),
    tstl.createDoStatement([
      tstl.createVariableDeclarationStatement(names, carriers),
      tstl.createDoStatement(body.statements),
      tstl.createAssignmentStatement(carriers, names),
    ]),
    tstl.createAssignmentStatement(names, carriers),
    ...context.transformStatements(
      incrementor ? ts.factory.createExpressionStatement(incrementor) : [],
    ),
  ];
  return statements;
}

/** A `continue` sets its loop's flag and breaks, which inside a `switch` leaves only the switch. */
function visitSwitch(node: TypeScript.SwitchStatement, context: Context): Statement[] {
  const statements = context.superTransformStatements(node);
  const jumps = descendantsOf(node).filter(ts.isContinueStatement);
  const loop = context.scopeStack.findLast((scope) =>
    jumps.some((jump) => targetOf(jump) === ts.getOriginalNode(scope.node)),
  );
  if (!loop) return statements;
  const flag = tstl.createIdentifier(`__continue${loop.id}`);
  return [
    ...statements,
    tstl.createIfStatement(flag, tstl.createBlock([tstl.createBreakStatement()])),
  ];
}

/** Other platforms must see an empty array in a replica's state as one. */
function visitArray(node: TypeScript.ArrayLiteralExpression, context: Context): Expression {
  const replicates = (file: TypeScript.SourceFile): boolean =>
    !file.isDeclarationFile && /\.replicate\b/.test(file.text);
  const isMarked = node.elements.length === 0 && context.program.getSourceFiles().some(replicates);
  return isMarked ? callHelper("emptyList") : context.superTransformExpression(node);
}

const EXPRESSIONS = [
  "AsExpression",
  "BinaryExpression",
  "CallExpression",
  "ConditionalExpression",
  "DeleteExpression",
  "ElementAccessExpression",
  "Identifier",
  "NonNullExpression",
  "NoSubstitutionTemplateLiteral",
  "NumericLiteral",
  "ParenthesizedExpression",
  "PostfixUnaryExpression",
  "PrefixUnaryExpression",
  "PropertyAccessExpression",
  "SatisfiesExpression",
  "StringLiteral",
  "TaggedTemplateExpression",
  "TemplateExpression",
  "TypeAssertionExpression",
  "YieldExpression",
] as const;

export const mendTypeScript: Plugin = {
  visitors: {
    ...Object.fromEntries(EXPRESSIONS.map((name) => [ts.SyntaxKind[name], visitExpression])),
    [ts.SyntaxKind.ArrayLiteralExpression]: visitArray,
    [ts.SyntaxKind.ExpressionStatement]: visitStatement,
    [ts.SyntaxKind.ForStatement]: visitFor,
    [ts.SyntaxKind.SwitchStatement]: visitSwitch,
  },
};
