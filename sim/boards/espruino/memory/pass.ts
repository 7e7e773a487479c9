/**
 * Makes a script show its memory. V8 hides calls and closures, so each function opens a scope that
 * can read its variables, and gives that of its closure when it is called during a census. Whatever
 * may allocate passes through `$memory`, which is a `Memory`.
 */
import type { AnyNode, Function as FunctionNode, Node, Program } from "acorn";
import { fullAncestor } from "acorn-walk";
import { layoutOf } from "../../../../toolchain/boards/variables.js";
import { memberName, type Scopes, type Variable } from "../../../../toolchain/syntax-tree.js";
import { Kinds } from "./kinds.js";
import { type Outline, type Payer, type Shape, shapesOf } from "./shapes.js";

/** What this pass needs of the text that all passes add to. */
interface Insertions {
  readonly source: string;
  surround(span: Pick<Node, "start" | "end">, before: string, after: string): void;
  begin(block: Node, statement: string): void;
  prefix(node: Node, text: string): void;
}

export interface Installed {
  payer: Payer;
  /** Whether its top level is the global scope. */
  isGlobal: boolean;
  isInStorage: boolean;
}

/** A function or the top level, with the nodes that are its own. */
interface Body {
  node: AnyNode;
  index: number;
  outer: Body | undefined;
  /** Children come first. Each has the nodes above it in this body, nearest first. */
  members: [node: AnyNode, above: AnyNode[]][];
  hasFrame: boolean;
}

const FUNCTION = /^(FunctionDeclaration|(Arrow)?FunctionExpression)$/;
const LITERAL = /^(Array|Object)Expression$/;
const WAITS = /^(Binary|Call|New|Array|Object|Assignment)Expression$|^For(In|Of)Statement$/;
const STORING_METHODS = /^(push|unshift|splice|fill)$/;
/** These give what was there before. */
const FINDING_METHODS = /^(pop|shift|find|sort|reverse)$/;
const PARSING_METHODS = /^(parse|readJSON|entries)$/;
/** A function with no frame may call one that has, if little of it would then go uncounted. */
const UNCOUNTED_NAMES_MAX = 2;
/** The smallest variables give the largest counts. */
const TIGHTEST = layoutOf(0);

export class MemoryPass {
  private readonly kinds: Kinds;
  private readonly bodies = new Map<AnyNode, Body>();

  constructor(
    tree: Program,
    private readonly scopes: Scopes,
    private readonly insertions: Insertions,
    private readonly installed: Installed,
  ) {
    this.kinds = new Kinds(tree, scopes);
    const bodyOf = (path: AnyNode[]): Body => {
      const at = Math.max(path.findLastIndex(isFunction), 0);
      const node = path[at];
      const outer = this.bodies.has(node) || at === 0 ? undefined : bodyOf(path.slice(0, at));
      const index = this.bodies.size;
      const body = this.bodies.get(node) ?? { node, index, outer, members: [], hasFrame: true };
      this.bodies.set(node, body);
      return body;
    };
    fullAncestor(tree, (node, _state, ancestors) => {
      const path = ancestors as AnyNode[];
      if (node === tree) return void bodyOf(path);
      const body = bodyOf(path.slice(0, -1));
      body.members.push([node, path.slice(path.indexOf(body.node) + 1, -1).reverse()]);
      if (isFunction(node)) bodyOf(path);
    });
  }

  /** Call it after the operators are rewritten, and before any pass that adds statements. */
  meterAllocations(): void {
    const { payer } = this.installed;
    const [top, ...functions] = this.bodies.values();
    if (payer === "nobody") return;
    // A module's top level only defines things, so the next census will do for it.
    if (payer === "user") this.meter(top);
    else this.dropFrames(functions);
    for (const body of functions) if (body.hasFrame) this.meter(body);
  }

  /** Call it after those, so that a census runs none of their statements. */
  openScopes(): Outline[] {
    const bodies = [...this.bodies.values()];
    const outlines = bodies.map((body) => this.outline(body));
    for (const [index, shape] of shapesOf(outlines, TIGHTEST).entries()) {
      this.open(bodies[index], shape);
    }
    return outlines;
  }

  /** The clock's arithmetic runs all the time, and its needs can be read off its text. */
  private dropFrames(bodies: Body[]): void {
    for (const body of bodies) {
      body.hasFrame = body.members.some(([node]) => {
        if (node.type === "CallExpression") return !this.isArithmetic(node) && !this.calleeOf(node);
        if (node.type === "ObjectExpression") return false;
        return isFunction(node) || this.allocates(node) || this.isStore(node);
      });
    }
    const needsFrame = (body: Body): boolean =>
      !body.hasFrame &&
      this.variablesOf(body).length > UNCOUNTED_NAMES_MAX &&
      body.members.some(([node]) => this.calleeOf(node)?.hasFrame);
    for (let body; (body = bodies.find(needsFrame)); ) body.hasFrame = true;
  }

  private outline(body: Body): Outline {
    const { kinds, installed } = this;
    const { node, members, outer } = body;
    const nodes = members.map(([member]) => member);
    const indexesOf = (found: (Body | undefined)[]): number[] =>
      found.flatMap((each) => each?.index ?? []);
    const isNumber = (each: Variable): boolean =>
      outer !== undefined && kinds.holdsOfVariable(each, kinds.isNumber);
    const variables = this.variablesOf(body);
    const calls = members.filter(([each]) => isCall(each) && !this.isArithmetic(each));
    const name = isFunction(node) ? node.id?.name : undefined;
    return {
      name: name ?? "",
      ownName: node.type === "FunctionExpression" ? name : undefined,
      parameters: variables.filter(isParameter).map((each) => each.name),
      depth: levelOf(body) - (installed.isGlobal ? 1 : 0),
      codeChars: installed.isInStorage ? 0 : node.end - node.start,
      slots: variables
        .filter((each) => !isNumber(each))
        .map((each) => ({
          name: each.name,
          mayBeFloat: !kinds.holdsOfVariable(each, kinds.isNeverFloat),
        })),
      numbers: variables.filter(isNumber).map((each) => each.name),
      waiting: Math.max(0, ...calls.map(([, above]) => above.filter(waits).length)),
      declares: indexesOf(
        nodes
          .filter(({ type }) => type === "FunctionDeclaration" || !outer)
          .map((each) => this.bodies.get(each)),
      ),
      makesClosures: !outer || nodes.some(isFunction),
      callees: body.hasFrame
        ? undefined
        : indexesOf(nodes.map((each) => this.calleeOf(each)).filter((each) => !each?.hasFrame)),
      literals: body.hasFrame ? 0 : 3 * nodes.filter(({ type }) => type === "Property").length,
      builtInClasses: outer ? 0 : this.builtInClasses().size,
    };
  }

  private builtInClasses(): Set<string> {
    const callees = [...this.bodies.values()].flatMap(({ members }) =>
      members.flatMap(([node]) => (node.type === "NewExpression" ? node.callee : [])),
    );
    return new Set(
      callees.flatMap((each) =>
        each.type === "Identifier" && !this.kinds.variableOf(each) ? each.name : [],
      ),
    );
  }

  private variablesOf({ node, outer }: Body): Variable[] {
    const { variables } = outer ? this.scopes.scopeOf(node) : this.scopes.top;
    return variables.filter(({ defs }) => defs.length > 0);
  }

  /** Opens the body's scope, and closes it at each way out but a throw. */
  private open(body: Body, { slots, callVariables, makesClosures }: Shape): void {
    const { insertions } = this;
    const { node, index } = body;
    const scope = `$frame${levelOf(body)}`;
    const outer = `$frame${levelOf(body) - 1}`;
    const read = slots.length > 0 ? `()=>[${slots.map(({ name }) => name)}]` : "void 0";
    if (!isFunction(node)) {
      const whole = { start: 0, end: insertions.source.length };
      return insertions.surround(
        whole,
        `${this.shortcuts()}var ${scope}=$memory.begin(${read});`,
        "",
      );
    }
    const hasCall = body.hasFrame && this.installed.payer !== "nobody";
    const opener = hasCall ? "enter" : "enclose";
    const unlisted = this.isFirmware && !makesClosures ? "$memory.isCoasting||" : "";
    const opening = body.hasFrame
      ? `var ${scope}=${unlisted}$memory.${opener}(${index},${outer},${read});if(!${scope})return;`
      : `if($memory.room<${callVariables}&&$memory.pass(${index},${outer}))return;`;
    const [before, after] = hasCall ? [` ${this.hook("leave")}(${scope},(`, "))"] : ["(", ")"];
    if (node.body.type !== "BlockStatement") {
      const start = insertions.source.lastIndexOf("=>", node.body.start) + 2;
      insertions.surround({ start, end: node.end }, `{${opening}return${before}`, `${after}}`);
      return;
    }
    if (hasCall) {
      const leave = `${this.hook("leave")}(${scope});`;
      for (const [member] of body.members) {
        if (member.type !== "ReturnStatement") continue;
        if (member.argument) insertions.surround(member.argument, before, after);
        else insertions.surround(member, `{${leave}`, "}");
      }
      insertions.prefix({ start: node.body.end - 1 } as Node, `;${leave}`);
    }
    insertions.begin(node.body, opening);
  }

  /** V8 inlines no call from the script's realm to ours, so firmware first tests whether it need. */
  private shortcuts(): string {
    if (!this.isFirmware) return "";
    const made = ["made", "madeFirst", "madeNext"].map(
      (name) => `$${name}=(value,levels)=>$memory.isCoasting?value:$memory.${name}(value,levels)`,
    );
    return `var ${made},$leave=(scope,value)=>$memory.isCoasting?value:$memory.leave(scope,value);`;
  }

  private hook(name: string): string {
    return this.isFirmware ? `$${name}` : `$memory.${name}`;
  }

  private get isFirmware(): boolean {
    return this.installed.payer === "firmware";
  }

  private meter(body: Body): void {
    const { insertions } = this;
    const sites = new Set<AnyNode>();
    for (const [node, above] of body.members) {
      const [parent] = above;
      const isPart = parent?.type === "BinaryExpression" && node.type === parent.type;
      const isMethod = parent?.type === "MethodDefinition" || isAccessorOrMethod(parent);
      if (isPart || isMethod || above.some(({ type }) => type === "ChainExpression")) continue;
      if (this.allocates(node)) sites.add(node);
    }
    const begun = new Set<AnyNode>();
    for (const [node, above] of body.members) {
      if (node.type === "CatchClause") {
        insertions.begin(node.body, `$memory.unwind($frame${levelOf(body)});`);
      }
      if (this.isStore(node)) this.meterStore(node);
      if (!sites.has(node)) continue;
      // A value waits for the expression around it. The first in one finds nothing else waiting.
      const around = above.filter((each) => sites.has(each));
      const isFirst = around.every((each) => !begun.has(each));
      if (around.length > 0) begun.add(around[0]);
      // A function with a frame has counted what it gives.
      if (around.length === 0 && !begun.has(node) && this.calleeOf(node)?.hasFrame) continue;
      const call = around.length === 0 ? "made" : isFirst ? "madeFirst" : "madeNext";
      const value = node.type === "AssignmentExpression" ? node.right : node;
      // What our modules make only to measure it is small, and does not last.
      const isMeasured = this.isFirmware && above[0] && memberName(above[0]) === "length";
      const levels = isMeasured ? 0 : this.freshLevelsOf(node);
      if (this.holdsFloats(node)) insertions.surround(node, " $memory.mixed(", ")");
      insertions.surround(value, ` ${this.hook(call)}((`, `),${levels})`);
    }
  }

  private meterStore(node: AnyNode): void {
    const target = node.type === "CallExpression" ? node.callee : (node as { left: AnyNode }).left;
    if (target.type !== "MemberExpression" || target.object.type === "Super") return;
    const values = node.type === "CallExpression" ? node.arguments : [node];
    const isWhole = values.every((value) => this.kinds.isNeverFloat(value));
    const call = memberName(target) === "fill" ? "filled" : "stored";
    this.insertions.surround(target.object, ` $memory.${call}((`, `),${isWhole})`);
    for (const each of values) {
      const value = each.type === "AssignmentExpression" ? each.right : each;
      const mayBeText = /^(Identifier|Literal|(Member|Conditional|Logical)Expression)$/;
      if (!mayBeText.test(value.type) || this.kinds.isNumber(value)) continue;
      this.insertions.surround(value, " $memory.copied(", ")");
    }
  }

  private allocates(node: AnyNode): boolean {
    const { isNumber, isText } = this.kinds;
    switch (node.type) {
      case "CallExpression":
        return !this.isArithmetic(node);
      case "BinaryExpression":
      case "AssignmentExpression":
        if (!node.operator.startsWith("+")) return false;
        return this.installed.payer === "user" ? !isNumber(node) : isText(node);
      case "NewExpression":
      case "TemplateLiteral":
      case "FunctionExpression":
      case "ArrowFunctionExpression":
        return true;
      default:
        return LITERAL.test(node.type);
    }
  }

  /** Whether it may add to an object. Our modules' fields and numbered slots are there already. */
  private isStore(node: AnyNode): boolean {
    if (node.type === "CallExpression") return STORING_METHODS.test(memberName(node.callee) ?? "");
    if (node.type !== "AssignmentExpression" || node.left.type !== "MemberExpression") return false;
    const { computed, property } = node.left;
    return this.installed.payer === "user" || (computed && property.type !== "Literal");
  }

  /** How deep its value may be new. */
  private freshLevelsOf(node: AnyNode): number {
    const method = node.type === "CallExpression" ? (memberName(node.callee) ?? "") : "";
    if (FINDING_METHODS.test(method)) return 0;
    return PARSING_METHODS.test(method) ? 100 : 1;
  }

  private holdsFloats(node: AnyNode): boolean {
    if (this.installed.payer !== "user") return false;
    const mayBeFloat = (each: AnyNode | null): boolean =>
      each !== null && !this.kinds.isNeverFloat(each.type === "Property" ? each.value : each);
    if (node.type === "ArrayExpression") return node.elements.some(mayBeFloat);
    if (node.type === "ObjectExpression") return node.properties.some(mayBeFloat);
    return node.type === "CallExpression" && memberName(node.callee) === "map";
  }

  private isArithmetic(node: AnyNode): boolean {
    return node.type === "CallExpression" && this.kinds.callsArithmetic(node.callee);
  }

  private calleeOf(node: AnyNode): Body | undefined {
    if (node.type !== "CallExpression") return undefined;
    return this.bodies.get(this.kinds.definitionOf(node.callee));
  }
}

function isFunction(node: AnyNode): node is AnyNode & FunctionNode {
  return FUNCTION.test(node.type);
}

function isCall({ type }: AnyNode): boolean {
  return type === "CallExpression" || type === "NewExpression";
}

function isAccessorOrMethod(node: AnyNode | undefined): boolean {
  return node?.type === "Property" && (node.kind !== "init" || node.method);
}

function isParameter({ defs }: Variable): boolean {
  return defs.some(({ type }) => type === "Parameter");
}

function waits({ type }: AnyNode): boolean {
  return WAITS.test(type);
}

function levelOf({ outer }: Body): number {
  return outer ? levelOf(outer) + 1 : 0;
}
