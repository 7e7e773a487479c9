/** Rewrites, before swc sees them, the modern forms that it would lower wrongly for Espruino. */
import type {
  AnyNode,
  AssignmentExpression,
  MemberExpression,
  Class,
  ObjectExpression,
  Program,
  Property,
  TemplateLiteral,
} from "acorn";
import { memberName, nodeAt, nodesOf, objectName, replaceNode } from "../../../syntax-tree.js";
import {
  blockAt,
  codeAt,
  isFunction,
  type Site,
  sequenceAt,
  sitesOf,
  Temporaries,
} from "./editor.js";
import type { Statics } from "./helpers.js";

/** Espruino reads an accessor's name only if it is an identifier. */
const RESERVED = new RegExp(
  `^(break|case|catch|class|const|continue|debugger|default|delete|do|else|extends|false|finally|for|function|if|in|instanceof|let|new|null|of|return|static|super|switch|this|throw|true|try|typeof|undefined|var|void|while)$`,
);

const LOWERED_ASSIGNMENT = /^(\*\*|\|\||&&|\?\?)=$/;
const IS_PRIMITIVE = /^(Binary|Unary|Update)Expression$/;

export function mendModernForms(program: Program, prefix: string, marksClasses: boolean): void {
  const temporaries = new Temporaries(`${prefix}o`);
  const sites = sitesOf(program);
  const isStringHidden = sites.some(
    ({ node, parent }) =>
      node.type === "Identifier" && node.name === "String" && !parent.type.endsWith("Expression"),
  );
  const accessors = new Set(
    sites.flatMap(({ node }) =>
      node.type === "MethodDefinition" && /^[gs]et$/.test(node.kind) && "name" in node.key
        ? [node.key.name]
        : [],
    ),
  );
  for (const site of sites) {
    const { node } = site;
    switch (node.type) {
      case "TemplateLiteral":
        joinTemplate(node, isStringHidden ? "global.String" : "String");
        break;
      case "ObjectExpression":
        buildInSteps({ ...site, node }, temporaries, prefix);
        break;
      case "ArrayExpression":
        // Espruino's `concat` closes up holes.
        if (node.elements.some((each) => each?.type === "SpreadElement")) {
          node.elements = node.elements.map((each) => each ?? (codeAt(node)`void 0` as never));
        }
        break;
      case "SpreadElement":
        // For these two swc would call `Array.from` and `Array.prototype.slice`.
        if (
          node.argument.type === "Literal" ||
          ("name" in node.argument && node.argument.name === "arguments")
        ) {
          node.argument = codeAt(node)`0, ${node.argument}` as never;
        }
        break;
      case "PropertyDefinition":
        // swc would drop the field.
        node.value ??= codeAt(node)`void 0` as never;
        if (!node.computed && node.key.type === "Identifier" && accessors.has(node.key.name)) {
          node.key.name = `${prefix}field_${node.key.name}`;
        }
        break;
      case "VariableDeclarator":
        if (node.init) readSourceOnce(node.id, node.init);
        break;
      case "AssignmentExpression":
        readSourceOnce(node.left, node.right);
        if (LOWERED_ASSIGNMENT.test(node.operator)) readObjectFirst(node.left);
        if (node.left.type !== "ArrayPattern" || site.parent.type === "ExpressionStatement") break;
        if (node.left.elements.at(-1)?.type === "RestElement") keepAssignedValue(node, prefix);
        break;
      case "CallExpression":
        // `(a?.b)()` throws without `a` in any case, and swc would lose its `this`.
        if (node.callee.type === "ChainExpression" && !node.optional) {
          node.callee = Object.assign(node.callee.expression, { optional: false });
        }
        break;
      case "ClassDeclaration":
      case "ClassExpression":
        if (marksClasses) {
          node.body.body.push(...(codeAt(node)`class { ${prefix}class() {} }` as Class).body.body);
        }
        passKeysIn(node, prefix);
        break;
    }
  }
  temporaries.declare();
}

/** A field hides a parent's accessor, which swc's assignment would call. This follows swc. */
export function defineMarkedFields(program: Program, prefix: string): void {
  const mark = `${prefix}field_`;
  for (const node of nodesOf(program)) {
    if (node.type !== "AssignmentExpression" || node.left.type !== "MemberExpression") continue;
    const name = memberName(node.left);
    if (!name?.startsWith(mark)) continue;
    const key = JSON.stringify(name.slice(mark.length));
    replaceNode(node, codeAt(node)`${prefix}set({}, ${key}, ${node.right}, ${node.left.object})`);
  }
}

/** swc would evaluate the fields' keys after the methods', and share them between classes. */
function passKeysIn(node: AnyNode & Class, prefix: string): void {
  const members = node.body.body.flatMap((each) =>
    each.type !== "StaticBlock" && each.computed && each.key.type !== "Literal" ? [each] : [],
  );
  if (!members.some((each) => each.type === "PropertyDefinition")) return;
  const code = codeAt(node);
  const keys = members.map((each) => each.key);
  const names = members.map((each, at) => {
    each.key = code`${prefix}key${String(at)}` as never;
    return `${prefix}key${at}`;
  });
  const type = { ...node, type: "ClassExpression" } as AnyNode;
  const call = Object.assign(code`((${names.join()}) => ${type})()`, { arguments: keys });
  const isDeclared = node.type === "ClassDeclaration";
  replaceNode(
    node,
    isDeclared ? blockAt(node)`let ${node.id?.name ?? ""} = ${call};`.body[0] : call,
  );
}

/** `+` alone would ask an object for `valueOf`, and Espruino's `concat` drops `undefined`. */
function joinTemplate(node: TemplateLiteral, toText: string): void {
  const code = codeAt(node);
  const texts = node.quasis.map(({ value }) => JSON.stringify(value.cooked));
  let joined = code`${texts[0]}`;
  for (const [at, part] of node.expressions.entries()) {
    const text = IS_PRIMITIVE.test(part.type) ? part : codeAt(part)`${toText}(${part})`;
    joined = at === 0 && text !== part && texts[0] === '""' ? text : code`${joined} + ${text}`;
    if (texts[at + 1] !== '""') joined = code`${joined} + ${texts[at + 1]}`;
  }
  replaceNode(node, joined);
}

/** `{ a, [k]: v, ...b }` becomes `(t = { a }, t[k] = v, assign(t, b), t)`. */
function buildInSteps(
  site: Site<ObjectExpression>,
  temporaries: Temporaries,
  prefix: string,
): void {
  const { node, ancestors } = site;
  const first = node.properties.findIndex((each) => each.type !== "Property" || !isPlain(each));
  const code = codeAt(node);
  // Methods that use `super` need a variable of their object's own.
  const home = `${prefix}home`;
  const hasSuper = node.properties.filter((each) => resolveSuper(each, home, prefix)).length > 0;
  if (first < 0 && !hasSuper) return;
  const hasBody = !hasSuper && hasBodyForTemporaries(node, ancestors);
  const object = hasBody ? temporaries.at(site)() : home;
  const steps = node.properties.splice(first < 0 ? node.properties.length : first).map((each) => {
    if (each.type !== "Property") return codeAt(each)`${prefix}assign(${object}, ${each.argument})`;
    const isName = !each.computed && each.key.type === "Identifier";
    const key = isName ? JSON.stringify((each.key as { name: string }).name) : each.key;
    return each.kind === "init"
      ? codeAt(each)`${object}[${key}] = ${each.value}`
      : codeAt(each)`${prefix}accessor(${object}, ${key}, "${each.kind}", ${each.value})`;
  });
  const built = sequenceAt(node, [code`${object} = ${node}`, ...steps, code`${object}`]);
  replaceNode(node, hasBody ? built : code`((${object}) => ${built})()`);
}

function isPlain({ computed, kind, key }: Property): boolean {
  return !computed && (kind === "init" || (key.type === "Identifier" && !RESERVED.test(key.name)));
}

/** Rewrites `super` in a method of a literal, and tells whether there was any. */
function resolveSuper(property: AnyNode, home: string, prefix: string): boolean {
  if (property.type !== "Property" || (!property.method && property.kind === "init")) return false;
  const uses = sitesOf(property.value as never).filter(
    ({ node, ancestors }) =>
      node.type === "MemberExpression" &&
      node.object.type === "Super" &&
      !ancestors.some((each) => each.type === "ClassBody"),
  );
  for (const { node, parent } of uses as Site<MemberExpression>[]) {
    const code = codeAt(node);
    const key = node.computed ? node.property : JSON.stringify(memberName(node));
    if (parent.type === "CallExpression" && parent.callee === node) {
      const method = code`${prefix}get(${home}.__proto__, ${key}, this)`;
      parent.callee = code`${method}.call` as never;
      Object.assign(parent.callee, { optional: parent.optional });
      parent.optional = false;
      parent.arguments.unshift(code`this` as never);
    } else {
      replaceNode(node, code`${prefix}update(${home}.__proto__, ${key}, this)._`);
    }
  }
  return uses.length > 0;
}

/** swc would read a plain name again for each part of a pattern, though a part may change it. */
function readSourceOnce(pattern: AnyNode, source: AnyNode): void {
  if (pattern.type !== "ObjectPattern" || source.type !== "Identifier") return;
  if (pattern.properties.length > 1) replaceNode(source, codeAt(source)`0, ${source}`);
}

/** swc reads a plain name after the key, and any other expression before it. */
function readObjectFirst(target: AnyNode): void {
  if (target.type !== "MemberExpression" || target.object.type !== "Identifier") return;
  if (/^(Identifier|Literal)$/.test(target.property.type)) return;
  target.object = codeAt(target)`0, ${target.object}` as never;
}

/** swc would give the list that it made of the right side, and not the right side. */
function keepAssignedValue(node: AssignmentExpression, prefix: string): void {
  const code = codeAt(node);
  const value = `${prefix}value`;
  const assignment = { ...node, right: code`${value}` } as AnyNode;
  replaceNode(node, code`((${value}) => (${assignment}, ${value}))(${node.right})`);
}

/** A parameter's default and a field's value have none. A short arrow is given one. */
function hasBodyForTemporaries(node: AnyNode, ancestors: AnyNode[]): boolean {
  const at = ancestors.findLastIndex(
    (each) => isFunction(each) || each.type === "PropertyDefinition",
  );
  if (at < 0) return true;
  const owner = ancestors[at];
  if (!isFunction(owner) || owner.params.includes((ancestors[at + 1] ?? node) as never)) {
    return false;
  }
  if (owner.body.type !== "BlockStatement") {
    const returned = nodeAt(owner, { type: "ReturnStatement", argument: owner.body });
    Object.assign(owner, { expression: false, body: blockAt(owner)`${returned};` });
  }
  return true;
}

export function staticsOf(nodes: AnyNode[]): Statics {
  const parents = nodes
    .flatMap((node) => ("superClass" in node && node.superClass ? nodesOf(node.superClass) : []))
    .flatMap((node) => (node.type === "Identifier" ? [node.name] : []));
  const late = nodes.flatMap((node) =>
    node.type === "AssignmentExpression" && parents.includes(objectName(node.left) ?? "")
      ? (memberName(node.left) ?? [])
      : [],
  );
  const changes = (node: AnyNode): boolean =>
    node.type === "StaticBlock" ||
    (node.type === "PropertyDefinition" && node.static) ||
    (node.type === "MethodDefinition" && node.static && node.kind !== "method");
  return { canChange: late.length > 0 || nodes.some(changes), late: [...new Set(late)] };
}
