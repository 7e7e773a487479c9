/**
 * Makes a script count its own work as it runs, in whole microseconds of a Pico. What is added is
 * plain ES5, so the counts are the same on Node and on the real interpreter.
 */
import type {
  AnyNode,
  CallExpression,
  Function as FunctionNode,
  MemberExpression,
  Node,
  Program,
} from "acorn";
import { analyseScopes, memberName, type Scopes } from "../../../toolchain/syntax-tree.js";
import { APP_INDEXING, COSTS_US, INDEXING, sizeCostsOf, type UnitCosts } from "./costs.js";

/** Where the added text goes. */
interface Insertions {
  surround(node: Node, before: string, after: string): void;
  begin(block: Node, statement: string): void;
}

/** How the counted text reaches its counter. */
export interface Counter {
  /** An expression that adds `workUs`, which the script is about to do at `node`. */
  add(workUs: number, node: Node): string;
  /** Names a function that does what `WorkMeter.sized` does. */
  sized: string;
  isFirmware?: boolean;
}

/** A function's body or a loop's turn: text that the interpreter reads from end to end. */
interface Passage {
  /** Its characters are paid for up to here. */
  paidTo: number;
  /** The end of the step under way, which pays for its branches' text, taken or not. */
  stepEnd: number;
  end: number;
  branchDepth: number;
}

/** A cheaper operand of `?:`, `&&` or `||` is not worth a counter, and is taken to run half the time. */
const COUNTED_BRANCH_US_MIN = 100;
/** About as many as the root scope holds before the app's own. */
const ROOT_NAMES = 8;

/** Call it after the other passes, so that its statements go outside theirs. */
export function countWork(
  tree: Program,
  insertions: Insertions,
  counter: Counter,
  scopes = analyseScopes(tree),
): void {
  new WorkCount(scopes, insertions, counter).program(tree);
}

/** Each method returns the work that its caller must count before the node starts. */
class WorkCount {
  private passage = passageOver({ start: 0, end: 0 });
  private functionPassage = this.passage;
  /** The calls and jumps so far. Steps with none between them share one count. */
  private breaks = 0;

  constructor(
    private readonly scopes: Scopes,
    private readonly insertions: Insertions,
    private readonly counter: Counter,
  ) {}

  program(tree: Program): void {
    this.passage = this.functionPassage = passageOver(tree);
    if (tree.body.length > 0) this.countStep(tree.body[0], this.steps(tree.body));
  }

  private visit(node: AnyNode | null | undefined): number {
    if (!node) return 0;
    const { operation, allocation } = COSTS_US;
    switch (node.type) {
      case "Identifier":
        return this.lookUp(node);
      case "BlockStatement":
        return this.steps(node.body);
      case "SequenceExpression":
        return this.steps(node.expressions);
      case "ExpressionStatement":
        return this.visit(node.expression);
      case "FunctionDeclaration":
      case "FunctionExpression":
      case "ArrowFunctionExpression":
        return this.definition(node);
      case "IfStatement":
      case "ConditionalExpression":
        return this.visit(node.test) + this.branch(node.consequent) + this.branch(node.alternate);
      case "LogicalExpression":
        return operation + this.visit(node.left) + this.branch(node.right);
      case "SwitchCase":
        return this.visit(node.test) + this.switchCase(node.consequent);
      case "CatchClause":
        return this.branch(node.body);
      case "ForStatement":
        return this.visit(node.init) + this.loop(node, [node.test, node.update], node.body);
      case "ForInStatement":
      case "ForOfStatement":
        return this.visit(node.right) + this.loop(node, [node.left], node.body);
      case "WhileStatement":
      case "DoWhileStatement":
        return this.loop(node, [node.test], node.body);
      case "ReturnStatement":
        return this.visit(node.argument) + this.jump(this.functionPassage);
      case "ContinueStatement":
        return this.jump(this.passage);
      case "BreakStatement":
      case "ThrowStatement":
        return this.children(node) + this.jump();
      case "CallExpression":
      case "NewExpression":
        return this.children(node) + this.call(node as CallExpression);
      case "MemberExpression":
        return this.member(node);
      case "ArrayExpression":
        return allocation * (1 + node.elements.length) + this.children(node);
      case "ObjectExpression":
      case "Property":
      case "VariableDeclarator":
        return allocation + this.children(node);
      default:
        return operation + this.children(node);
    }
  }

  private children(node: AnyNode): number {
    return Object.values(node)
      .flat()
      .reduce((sumUs: number, child) => sumUs + (child?.type ? this.visit(child) : 0), 0);
  }

  /** Statements or operands that run in turn. What follows a call or a jump is counted after it. */
  private steps(nodes: AnyNode[]): number {
    const runs: { first: AnyNode; workUs: number }[] = [];
    let breaksBefore = -1;
    for (const node of nodes) {
      if (breaksBefore !== this.breaks) runs.push({ first: node, workUs: 0 });
      breaksBefore = this.breaks;
      if (this.passage.branchDepth === 0) this.passage.stepEnd = node.end;
      runs[runs.length - 1].workUs += this.visit(node) + this.readTo(node.end);
    }
    for (const { first, workUs } of runs.slice(1)) this.countStep(first, workUs);
    return runs[0]?.workUs ?? 0;
  }

  private readTo(offset: number): number {
    const { passage } = this;
    if (passage.branchDepth > 0 || offset <= passage.paidTo) return 0;
    const characters = offset - passage.paidTo;
    passage.paidTo = offset;
    return characters * COSTS_US.character;
  }

  private branch(node: AnyNode | null | undefined): number {
    if (!node) return 0;
    this.passage.branchDepth++;
    const workUs = this.visit(node);
    this.passage.branchDepth--;
    if (!isStatement(node) && workUs < COUNTED_BRANCH_US_MIN) return workUs / 2;
    this.countBody(node, workUs);
    return 0;
  }

  private switchCase(statements: AnyNode[]): number {
    this.passage.branchDepth++;
    if (statements.length > 0) this.countStep(statements[0], this.steps(statements));
    this.passage.branchDepth--;
    return COSTS_US.operation;
  }

  private loop(node: Node, heads: (AnyNode | null | undefined)[], body: AnyNode): number {
    const outer = this.passage;
    const start = Math.min(body.start, heads.find(Boolean)?.start ?? body.start);
    this.passage = passageOver({ start, end: node.end });
    const headUs = heads.reduce((sumUs, head) => sumUs + this.visit(head), COSTS_US.operation);
    this.countBody(body, headUs + this.visit(body) + this.readTo(node.end));
    this.passage = outer;
    this.breaks++;
    return headUs;
  }

  private definition({ params, body }: FunctionNode): number {
    const { passage, functionPassage, breaks } = this;
    this.passage = this.functionPassage = passageOver(body);
    const frameUs = COSTS_US.allocation * (1 + params.length);
    this.countBody(body, frameUs + this.visit(body) + this.readTo(body.end));
    Object.assign(this, { passage, functionPassage, breaks });
    return frameUs;
  }

  /** The interpreter still reads on to the end of what it `leaves`. */
  private jump(leaves?: Passage): number {
    this.breaks++;
    return COSTS_US.operation + (leaves ? leaves.end - leaves.stepEnd : 0) * COSTS_US.character;
  }

  private call(node: CallExpression): number {
    this.breaks++;
    const { callee } = node;
    const isBuiltIn = callee.type === "Identifier" && !this.scopes.referenceAt(callee)?.resolved;
    const name = (isBuiltIn ? callee.name : memberName(callee)) ?? "";
    const receiver = callee.type === "MemberExpression" ? callee.object : undefined;
    for (const { of, units } of sizeCostsOf(name, this.counter.isFirmware ?? false)) {
      const data = of === "result" ? node : of === "receiver" ? receiver : node.arguments[of];
      this.countSize(data, units);
    }
    return COSTS_US.call;
  }

  private member(node: MemberExpression): number {
    const workUs = COSTS_US.member + this.children(node);
    const units = this.counter.isFirmware ? INDEXING : APP_INDEXING;
    if (node.computed && node.property.type !== "Literal") this.countSize(node.object, units);
    return workUs;
  }

  private lookUp(node: AnyNode): number {
    const reference = this.scopes.referenceAt(node);
    if (!reference) return 0;
    const { operation, namePassed, builtInName } = COSTS_US;
    let passed = 0;
    for (let scope = reference.from; scope.upper; scope = scope.upper) {
      const place = reference.resolved ? scope.variables.indexOf(reference.resolved) : -1;
      if (place >= 0) return operation + (passed + place) * namePassed;
      passed += scope.variables.length;
    }
    return operation + (passed + ROOT_NAMES) * namePassed + builtInName;
  }

  private countSize(data: AnyNode | undefined, units: UnitCosts): void {
    if (!data || data.type === "Super" || data.type === "SpreadElement") return;
    this.insertions.surround(data, ` ${this.counter.sized}((`, `),${units})`);
  }

  /** For one of a list, which may have a statement put before it. */
  private countStep(node: AnyNode, workUs: number): void {
    const add = this.counter.add(Math.round(workUs), node);
    if (isStatement(node)) this.insertions.surround(node, `${add};`, "");
    else this.insertions.surround(node, `(${add},`, ")");
  }

  private countBody(node: AnyNode, workUs: number): void {
    if (!isStatement(node)) return this.countStep(node, workUs);
    const isBlock = node.type === "BlockStatement";
    const add = this.counter.add(Math.round(workUs), (isBlock && node.body[0]) || node);
    if (isBlock) this.insertions.begin(node, `${add};`);
    else this.insertions.surround(node, `{${add};`, "}");
  }
}

function passageOver({ start, end }: Pick<Node, "start" | "end">): Passage {
  return { paidTo: start, stepEnd: end, end, branchDepth: 0 };
}

function isStatement({ type }: AnyNode): boolean {
  return /(Statement|Declaration)$/.test(type);
}
