/** Rewrites the statements that Espruino runs differently from the language. */
import type {
  AnyNode,
  DoWhileStatement,
  ForInStatement,
  ForStatement,
  Program,
  SwitchStatement,
  TryStatement,
} from "acorn";
import { nodesOf, replaceNode } from "../../../syntax-tree.js";
import { isFunction } from "./reading.js";
import { blockAt, codeAt, type Site, sitesOf, type Temporaries } from "./editor.js";
import { readNow } from "./expressions.js";

const LOOP = /^(While|DoWhile|For|ForIn|ForOf)Statement$/;

/** How a `try` block was left, kept while its `finally` runs. */
const EXITS = {
  ThrowStatement: "1",
  ReturnStatement: "2",
  BreakStatement: "3",
  ContinueStatement: "4",
};

export function mendStatements(
  program: Program,
  temporaries: Temporaries,
  prefix: string,
  marksClasses: boolean,
): void {
  for (const site of sitesOf(program)) {
    const { node } = site;
    if (node.type === "SwitchStatement") chooseCaseFirst({ ...site, node }, temporaries);
    else if (node.type === "TryStatement") spellOutFinally({ ...site, node }, temporaries);
    else if (node.type === "DoWhileStatement") testAtTop({ ...site, node }, temporaries);
    else if (node.type === "ForStatement") moveOutIn(node);
    else if (node.type === "ForInStatement") {
      // Espruino throws on null.
      node.right = codeAt(node)`${node.right} || {}` as never;
      if (marksClasses) skipMethods({ ...site, node }, temporaries, prefix);
    }
  }
}

/** Espruino evaluates the test of a `do` even after a `break`. */
function testAtTop(site: Site<DoWhileStatement>, temporaries: Temporaries): void {
  const { node } = site;
  if (!nodesOf(node.body).some((each) => /^(Break|Return)Statement$/.test(each.type))) return;
  const isFirst = temporaries.at(site)();
  const loop = blockAt(
    node,
  )`for (${isFirst} = 1; ${isFirst} || ${node.test}; ${isFirst} = 0) ${node.body};`;
  replaceNode(node, loop.body[0]);
}

/** Espruino takes any `in` at the start of a `for`, even in brackets, for that of `for…in`. */
function moveOutIn(node: ForStatement): void {
  const { init } = node;
  if (!init || !nodesOf(init).some((each) => "operator" in each && each.operator === "in")) return;
  replaceNode(node, blockAt(node)`${init}; ${{ ...node, init: null }};`);
}

/** Espruino evaluates every `case`, even after a match, and reads the subject again for each. */
function chooseCaseFirst(site: Site<SwitchStatement>, temporaries: Temporaries): void {
  const { node } = site;
  const cases = node.cases.filter((each) => each.test);
  if (cases.every(({ test }) => test?.type === "Literal")) {
    if (/^(Member|Logical|Sequence)Exp/.test(node.discriminant.type)) readNow(node.discriminant);
    return;
  }
  const code = codeAt(node);
  const subject = temporaries.at(site)();
  // A chain of `||` needs no more stack for many cases than for one.
  const matches = cases.map((each, at) => {
    const match = code`${subject} === ${each.test as AnyNode} && ${String(at + 1)}`;
    each.test = code`${String(at + 1)}` as never;
    return match;
  });
  const chosen = matches.reduce((left, right) => code`${left} || ${right}`);
  node.discriminant = code`${subject} = ${node.discriminant}, ${chosen}` as never;
}

/**
 * Espruino forgets a `throw`, `return`, `break` or `continue` that leaves a `finally`. So the
 * block becomes plain code, after a `try` that notes how it was left and does so afterwards.
 */
function spellOutFinally(site: Site<TryStatement>, temporaries: Temporaries): void {
  const { node } = site;
  const { finalizer } = node;
  if (!finalizer) return;
  const block = blockAt(node);
  const next = temporaries.at(site);
  const [exit, value] = [next(), next()];
  const guarded = block`${node.handler ? { ...node, finalizer: null } : node.block};`;
  const taken = new Set<string>();
  const crossed = new Set<AnyNode>();
  for (const { node: jump, ancestors } of sitesOf(guarded as never)) {
    if (!(jump.type in EXITS) || jump.type === "ThrowStatement") continue;
    const around = ancestors.filter(
      (each) => LOOP.test(each.type) || each.type === "SwitchStatement",
    );
    const staysInside =
      ancestors.some(isFunction) ||
      (jump.type === "BreakStatement" && around.length > 0) ||
      (jump.type === "ContinueStatement" && around.some((each) => LOOP.test(each.type)));
    if (staysInside) continue;
    taken.add(jump.type);
    for (const each of around) crossed.add(each);
    const how = EXITS[jump.type as keyof typeof EXITS];
    replaceNode(
      jump,
      jump.type === "ReturnStatement"
        ? blockAt(jump)`${value} = ${jump.argument ?? "void 0"}; ${exit} = ${how}; break;`
        : blockAt(jump)`${exit} = ${how}; break;`,
    );
  }
  for (const each of crossed) replaceNode(each, block`${each}; if (${exit}) break;`);
  const body = taken.size > 0 ? block`do ${guarded}; while (0);` : guarded;
  const resumed = [
    `if (${exit} === ${EXITS.ThrowStatement}) throw ${value};`,
    ...[...taken].map((type) => {
      const jump = { ReturnStatement: `return ${value}`, BreakStatement: "break" }[type];
      return `if (${exit} === ${EXITS[type as keyof typeof EXITS]}) ${jump ?? "continue"};`;
    }),
  ];
  replaceNode(
    node,
    block`${exit} = 0;
      try { ${body}; } catch (error) { ${exit} = ${EXITS.ThrowStatement}; ${value} = error; }
      ${finalizer}; ${resumed.join("")}`,
  );
}

/** Espruino can hide no member from `for…in`, so the loop passes over those of a class. */
function skipMethods(site: Site<ForInStatement>, temporaries: Temporaries, prefix: string): void {
  const { node } = site;
  const object = temporaries.at(site)();
  const key = node.left.type === "VariableDeclaration" ? node.left.declarations[0].id : node.left;
  node.right = codeAt(node)`${object} = ${node.right}` as never;
  node.body = blockAt(node)`if (!${prefix}isMethod(${object}, ${key})) ${node.body};` as never;
}
