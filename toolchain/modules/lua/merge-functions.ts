/**
 * Makes a module's functions the branches of one, which takes a branch's number first. Lua gives
 * each function its own header, closure and copy of every constant, and those outweigh its code.
 * The branches of a part go in a function of their own, which is loaded when one is called.
 */
import { isDeepStrictEqual } from "node:util";
import type { Expression, Node, ReturnStatement, Statement } from "luaparse";
import { definitionsOf } from "../../app/lua/definitions.js";
import { outerVariablesOf } from "../../app/lua/limits.js";
import type { Linked } from "../../app/lua/link.js";
import {
  assign,
  type Block,
  call,
  type FunctionNode,
  nodesOf,
  numeral,
  rewrite,
  template,
  use,
  type Variable,
  variableOf,
} from "../../app/lua/syntax.js";

/** Gives a function of its own to a branch that is passed as a value. */
const BIND = "bind = function(number) return function(...) return merged(number, ...) end end";

/** Inner loops call these, and finding their branch would take longer than they do. */
const ARITHMETIC = ["floor", "modulo"];

const PART_PREFIX = "driftlock-";

/** NodeMCU cannot collect while it reads a file, and its collector is too slow for the parts that go. */
const LOAD = `load = function(name)
  name = "${PART_PREFIX}" .. name
  if not package.preload[name] then collectgarbage() end
  local open = require(name)
  package.loaded[name] = nil
  return open(store)
end`;

/**
 * The part that had its turn goes before the next comes. The parts' names are one text, and each number
 * has a byte that says where its part's name starts. A constant for each would cost 70 bytes a part.
 */
function takeTurn(turns: Turn[]): string {
  const names = turns.map(({ name }) => `${name} `);
  const starts = turns.flatMap(({ count }, index) =>
    Array<string>(count).fill(`\\${names.slice(0, index).join("").length + 1}`),
  );
  return `local start = ("${starts.join("")}"):byte(number - ${turns[0].first - 1})
    if start ~= turnStart then
      turnStart, turnPart = nil, nil
      turnPart = load(("${names.join("")}"):match("[a-z]+", start))
      turnStart = start
    end`;
}

/** A part that takes turns, and its numbers. */
interface Turn {
  name: string;
  first: number;
  count: number;
}

export interface Merged {
  /** The table that a part is opened with, in which `shareVariables` puts the module's variables. */
  store: Variable;
  /** By the name that each is required by. */
  parts: Map<string, Part>;
}

export interface Part {
  fn: FunctionNode;
  /** What `fn` calls itself by. */
  self: Variable;
}

/** The code for the numbers from `first` up to the next branch's. */
interface Branch {
  first: number;
  body: Block;
}

function isMergeable(node: Node): node is FunctionNode {
  return node.type === "FunctionDeclaration" && node.parameters.every(variableOf);
}

/** Leaves out what is in inner functions. */
export function ownNodesOf(fn: FunctionNode): Node[] {
  const nodes = nodesOf(fn.body);
  const inner = new Set(nodesOf(nodes.filter((node) => node.type === "FunctionDeclaration")));
  return nodes.filter((node) => !inner.has(node));
}

/** The function of the module's to which this one only hands all its parameters. */
function forwardedTo(
  { parameters, body: [first] }: FunctionNode,
  definitions: ReturnType<typeof definitionsOf>,
): Variable | undefined {
  const only = first?.type === "ReturnStatement" && first.arguments.length === 1;
  const forward = only ? first.arguments[0] : undefined;
  if (forward?.type !== "CallExpression") return undefined;
  const callee = variableOf(forward.base);
  const target = callee && definitions.get(callee)?.value;
  const isSame =
    target &&
    isMergeable(target) &&
    target.parameters.length === parameters.length &&
    isDeepStrictEqual(forward.arguments.map(indexIn(parameters)), [...parameters.keys()]);
  return isSame ? callee : undefined;
}

function indexIn(parameters: Node[]): (node: Node) => number {
  return (node) => parameters.map(variableOf).indexOf(variableOf(node));
}

/**
 * Moves out each inner function that uses no local around it. A method keeps its name, and any other
 * that only forwards gives way to its callee.
 */
function liftClosures(linked: Linked): void {
  const lifted: Block = [];
  const definitions = definitionsOf(linked);
  const names = new Map<Node, string>();
  for (const node of nodesOf(linked.body)) {
    if (node.type === "TableKeyString") names.set(node.value, node.key.name);
  }
  for (const statement of linked.body) {
    const own: unknown[] = statement.type === "AssignmentStatement" ? statement.init : [];
    rewrite([statement], (node) => {
      if (!isMergeable(node) || own.includes(node)) return undefined;
      if (!outerVariablesOf(node).every((each) => linked.variables.has(each))) return undefined;
      const callee = !names.has(node) && forwardedTo(node, definitions);
      if (callee) return use(callee);
      const variable = { name: names.get(node) ?? "lifted" };
      linked.variables.add(variable);
      lifted.push(assign(use(variable), node));
      return use(variable);
    });
  }
  linked.body.push(...lifted);
}

/** A binary search, in which every branch returns. */
function dispatch(number: Variable, branches: Branch[]): Block {
  if (branches.length === 1) {
    const [{ body }] = branches;
    return body.at(-1)?.type === "ReturnStatement" ? body : [...body, ...template("return", {})];
  }
  const half = branches.length >> 1;
  const [test] = template(`if number < ${branches[half].first} then end`, { number });
  (test as Extract<Statement, { type: "IfStatement" }>).clauses[0].body = dispatch(
    number,
    branches.slice(0, half),
  );
  return [test, ...dispatch(number, branches.slice(half))];
}

interface TakenFunction {
  variable: Variable;
  value: FunctionNode;
}

interface Taken {
  /** The merged function's first parameter, and the rest. */
  number: Variable;
  parameters: Variable[];
  functions: TakenFunction[];
  numbers: Map<Variable | undefined, number>;
  branchOf: (fn: TakenFunction) => Branch;
  functionOf: (branches: Branch[]) => FunctionNode;
}

/** Takes the module's functions out of its body, and numbers each as it is made a branch. */
function takeFunctions(linked: Linked, keptNames: string[] = []): Taken {
  const number = { name: "number" };
  const functions = [...definitionsOf(linked)].flatMap(([variable, { statement, value }]) =>
    isMergeable(value) && !keptNames.includes(variable.name)
      ? [{ variable, statement, value }]
      : [],
  );
  linked.body = linked.body.filter(
    (each) => !functions.some(({ statement }) => statement === each),
  );
  const length = Math.max(...functions.map(({ value }) => value.parameters.length));
  const parameters = Array.from({ length }, () => ({ name: "argument" }));
  const numbers = new Map<Variable | undefined, number>();

  function branchOf({ variable, value }: TakenFunction): Branch {
    const own = value.parameters.map(variableOf);
    rewrite(value.body, (node) => {
      const at = own.indexOf(variableOf(node));
      return at < 0 ? undefined : use(parameters[at]);
    });
    numbers.set(variable, numbers.size);
    return { first: numbers.size - 1, body: value.body };
  }
  const functionOf = (branches: Branch[]): FunctionNode => ({
    type: "FunctionDeclaration",
    identifier: null,
    isLocal: false,
    parameters: [number, ...parameters].map(use),
    body: dispatch(number, branches),
  });
  return { number, parameters, functions, numbers, branchOf, functionOf };
}

/**
 * For a module that runs from LFS. There code costs no heap, but each function's closure and upvalue do.
 * So one that is passed as a value gets code of its own, and closures stay where they are.
 */
export function mergeInFlash(linked: Linked): Variable {
  const merged = { name: "merged" };
  const { functions, numbers, branchOf, functionOf } = takeFunctions(linked, ARITHMETIC);
  if (functions.length === 0) return merged;
  linked.variables.add(merged);
  linked.body.unshift(assign(use(merged), functionOf(functions.map(branchOf))));
  callByNumber(linked.body, numbers, new Map(), merged, (number) => {
    const [forward] = template(`return function(...) return merged(${number}, ...) end`, {
      merged,
    });
    return (forward as ReturnStatement).arguments[0];
  });
  return merged;
}

/** `parts` lists each part's functions by their names in the source. `keptParts` come first. */
export function mergeFunctions(
  linked: Linked,
  parts: Record<string, string[]> = {},
  keptParts: string[] = [],
): Merged {
  liftClosures(linked);
  const store = { name: "store" };
  const added = Object.fromEntries(
    ["merged", "bind", "load", "turnStart", "turnPart"].map((name) => [
      name,
      { name: `${name} of the build` },
    ]),
  );
  const { merged, bind } = added;
  for (const variable of Object.values(added)) linked.variables.add(variable);
  linked.body.unshift(...template(`${BIND} ${LOAD}`, { ...added, store }));

  const { number, parameters, functions, numbers, branchOf, functionOf } = takeFunctions(linked);
  const apart = Object.values(parts).flat();
  const resident = functions.filter(({ variable }) => !apart.includes(variable.name)).map(branchOf);
  const result: Merged = { store, parts: new Map() };
  const turns: Turn[] = [];
  const handOverTo = (part: Variable): Statement => ({
    type: "ReturnStatement",
    arguments: [call(use(part), ...[number, ...parameters].map(use))],
  });
  for (const [part, names] of Object.entries(parts)) {
    if (names.length === 0) throw new Error(`No function is marked for ${part}`);
    const branches = names.map((name) => {
      const found = functions.filter(({ variable }) => variable.name === name);
      if (found.length !== 1) {
        throw new Error(
          `${name} is marked for ${part}, but ${found.length} functions have that name once those with one caller have moved`,
        );
      }
      return branchOf(found[0]);
    });
    result.parts.set(part, { fn: functionOf(branches), self: { name: "self" } });
    const { first } = branches[0];
    const name = part.replace(PART_PREFIX, "");
    if (!keptParts.includes(part)) {
      turns.push({ name, first, count: branches.length });
      continue;
    }
    const held = { name: "held" };
    linked.variables.add(held);
    const body = template(`held = held or load("${name}")`, { ...added, held });
    resident.push({ first, body: [...body, handOverTo(held)] });
  }
  if (turns.length > 0) {
    const body = [...template(takeTurn(turns), { ...added, number }), handOverTo(added.turnPart)];
    resident.push({ first: turns[0].first, body });
  }
  linked.body.unshift(assign(use(merged), functionOf(resident)));
  // A part calls itself, since it may have lost its turn. A closure must not hold it, though.
  const callees = new Map<Node, Variable>();
  for (const [part, { fn, self }] of result.parts) {
    for (const node of ownNodesOf(fn)) {
      const callee = node.type === "CallExpression" && variableOf(node.base);
      if (callee && parts[part].includes(callee.name)) callees.set(node, self);
    }
  }
  const roots = [...linked.body, ...[...result.parts.values()].map(({ fn }) => fn)];
  callByNumber(roots, numbers, callees, merged, (bound) =>
    call(use(merged), numeral(numbers.get(bind) as number), numeral(bound)),
  );
  return result;
}

function callByNumber(
  roots: Node[],
  numbers: Map<Variable | undefined, number>,
  callees: Map<Node, Variable>,
  merged: Variable,
  asValue: (number: number) => Expression,
): void {
  const isBranch = (node: Node): boolean => numbers.has(variableOf(node));
  const numberOf = (node: Node): number => numbers.get(variableOf(node)) as number;
  for (const node of nodesOf(roots)) {
    if (node.type !== "CallExpression" || !isBranch(node.base)) continue;
    node.arguments.unshift(numeral(numberOf(node.base)));
    node.base = use(callees.get(node) ?? merged);
  }
  rewrite(roots, (node) => (isBranch(node) ? asValue(numberOf(node)) : undefined));
}
