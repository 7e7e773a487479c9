/**
 * Makes a module's functions the branches of one, which takes a branch's number first. Lua gives
 * each function its own header, closure and copy of every constant, and those outweigh its code.
 * The branches of a part go in a function of their own, which is loaded when one is first called.
 */
import type { Expression, Node, Statement } from "luaparse";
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

const LOAD = `load = function(name)
  local level = node.stripdebug()
  node.stripdebug(3)
  local isLoaded, part = pcall(require, name)
  node.stripdebug(level)
  return isLoaded and part or error(part, 0)
end`;

export interface Merged {
  /** The table that a part is handed last, in which `shareVariables` puts the module's variables. */
  store: Variable;
  /** Each part's function, by the name that it is required by. */
  parts: Map<string, FunctionNode>;
}

/** The code for the numbers from `first` up to the next branch's. */
interface Branch {
  first: number;
  body: Block;
}

function isMergeable(node: Node): node is FunctionNode {
  return node.type === "FunctionDeclaration" && node.parameters.every(variableOf);
}

/** Moves out each inner function that uses no local around it. A method keeps its name. */
function liftClosures(linked: Linked): void {
  const lifted: Block = [];
  const names = new Map<Node, string>();
  for (const node of nodesOf(linked.body)) {
    if (node.type === "TableKeyString") names.set(node.value, node.key.name);
  }
  for (const statement of linked.body) {
    const own: unknown[] = statement.type === "AssignmentStatement" ? statement.init : [];
    rewrite([statement], (node) => {
      if (!isMergeable(node) || own.includes(node)) return undefined;
      if (!outerVariablesOf(node).every((each) => linked.variables.has(each))) return undefined;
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

/** `parts` lists the functions of each part, by their names in the source. */
export function mergeFunctions(linked: Linked, parts: Record<string, string[]> = {}): Merged {
  liftClosures(linked);
  const [merged, bind, load, store, number] = ["merged", "bind", "loadPart", "store", "number"].map(
    (name) => ({ name }),
  );
  linked.variables.add(merged).add(bind).add(load);
  linked.body.unshift(...template(`${BIND} ${LOAD}`, { merged, bind, load }));

  const functions = [...definitionsOf(linked)].flatMap(([variable, { statement, value }]) =>
    isMergeable(value) ? [{ variable, statement, value }] : [],
  );
  linked.body = linked.body.filter(
    (each) => !functions.some(({ statement }) => statement === each),
  );
  const length = Math.max(...functions.map(({ value }) => value.parameters.length));
  const parameters = Array.from({ length }, () => ({ name: "argument" }));
  const numbers = new Map<Variable | undefined, number>();

  function branchOf({ variable, value }: (typeof functions)[number]): Branch {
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

  const apart = Object.values(parts).flat();
  const resident = functions.filter(({ variable }) => !apart.includes(variable.name)).map(branchOf);
  const result: Merged = { store, parts: new Map() };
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
    result.parts.set(part, functionOf(branches));
    const loaded = call(use(load), { type: "StringLiteral", value: part, raw: part });
    const handOver = call(loaded, ...[number, ...parameters, store].map(use));
    resident.push({
      first: branches[0].first,
      body: [{ type: "ReturnStatement", arguments: [handOver] }],
    });
  }
  linked.body.unshift(assign(use(merged), functionOf(resident)));
  callByNumber([...linked.body, ...result.parts.values()], numbers, merged, bind);
  return result;
}

function callByNumber(
  roots: Node[],
  numbers: Map<Variable | undefined, number>,
  merged: Variable,
  bind: Variable,
): void {
  const isBranch = (node: Node): boolean => numbers.has(variableOf(node));
  const numberOf = (node: Node): Expression => numeral(numbers.get(variableOf(node)) as number);
  for (const node of nodesOf(roots)) {
    if (node.type !== "CallExpression" || !isBranch(node.base)) continue;
    node.arguments.unshift(numberOf(node.base));
    node.base = use(merged);
  }
  rewrite(roots, (node) =>
    isBranch(node) ? call(use(merged), numberOf(use(bind)), numberOf(node)) : undefined,
  );
}
