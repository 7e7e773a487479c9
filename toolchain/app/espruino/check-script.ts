/** Finds what Espruino cannot run and lowering cannot mend. On a board it would fail only later. */
import type { AnyNode, CallExpression, NewExpression, Program } from "acorn";
import { meaningProblem } from "./check-meaning.js";
import { missingRegexFeature, splitsCharacter } from "./check-regex.js";
import { typedArrayProblem } from "./check-typed-arrays.js";
import {
  isEspruinoGlobal,
  MISSING_METHODS,
  STATIC_MEMBERS,
} from "../../boards/espruino-library.js";
import { analyseScopes, memberName, nodesOf, objectName, type Scopes } from "../../syntax-tree.js";

export interface Problem {
  node: AnyNode;
  cause: string;
}

interface Script {
  scopes: Scopes;
  /** The globals, `Object.member`s and `.method`s that the script adds or tests for. */
  provided: Set<string>;
}

const CLEARS_TIMERS = /^clear(Timeout|Interval)$/;

export function findProblems(program: Program, extraGlobals: string[]): Problem[] {
  const nodes = nodesOf(program);
  const provided = new Set([...extraGlobals, ...nodes.flatMap(namesProvidedBy)]);
  const script = { scopes: analyseScopes(program), provided };
  for (const reference of script.scopes.top.through) {
    if (reference.isWriteOnly()) provided.add(reference.identifier.name);
  }
  return nodes.flatMap((node) => {
    const cause =
      syntaxProblem(node) ??
      libraryProblem(node, script) ??
      typedArrayProblem(node, provided) ??
      meaningProblem(node, script.scopes);
    return cause === undefined ? [] : [{ node, cause }];
  });
}

function namesProvidedBy(node: AnyNode): string[] {
  switch (node.type) {
    case "AssignmentExpression":
      return namesOf(node.left);
    case "UnaryExpression":
      return node.operator === "typeof" ? namesOf(node.argument) : [];
    case "Property":
    case "MethodDefinition":
    case "PropertyDefinition":
      return node.key.type === "Identifier" ? [`.${node.key.name}`] : [];
    default:
      return [];
  }
}

function namesOf(target: AnyNode): string[] {
  if (target.type === "Identifier") return [target.name];
  const [object, member] = [objectName(target), memberName(target)];
  if (member === undefined) return [];
  return object === "global" || object === "globalThis"
    ? [member]
    : [`${object}.${member}`, `.${member}`];
}

function syntaxProblem(node: AnyNode): string | undefined {
  switch (node.type) {
    case "FunctionDeclaration":
    case "FunctionExpression":
    case "ArrowFunctionExpression":
      if (node.async) return "Espruino has no async functions. Use callbacks or .then().";
      return node.generator ? "Espruino has no generators." : undefined;
    case "LabeledStatement":
      return "Espruino has no labels. Move the loop into a function and return from it.";
    case "WithStatement":
      return "Espruino has no with statement.";
    case "ImportExpression":
      return "Espruino has no import(). Use require() or an import statement.";
    case "MetaProperty":
      return `Espruino has no ${node.meta.name}.${node.property.name}.`;
    case "TaggedTemplateExpression":
      return "Espruino has no tagged templates.";
    case "PropertyDefinition":
    case "MethodDefinition":
      return node.key.type === "PrivateIdentifier" ? "Espruino has no #private names." : undefined;
    case "SwitchStatement":
      return node.cases.slice(0, -1).some((each) => !each.test)
        ? "Espruino needs default to be the last case of a switch."
        : undefined;
    case "AssignmentExpression":
      return memberName(node.left) === "length" && !isThisMember(node.left)
        ? "Espruino cannot set an array's length. Use splice()."
        : undefined;
    case "Literal":
      if (node.bigint) return "Espruino has no BigInt.";
      return node.regex && regexProblem(node.regex.pattern, node.regex.flags);
    default:
      return undefined;
  }
}

function isThisMember(node: AnyNode): boolean {
  return node.type === "MemberExpression" && node.object.type === "ThisExpression";
}

function regexProblem(pattern: string, flags: string): string | undefined {
  if (splitsCharacter(pattern)) {
    return "Text on a board is UTF-8 bytes, so this would match part of a character. Write /ä|ö/ for /[äö]/, and /[ä]+/ for /ä+/.";
  }
  const feature = missingRegexFeature(pattern, flags);
  return feature && `Espruino's regular expressions lack ${feature}.`;
}

function libraryProblem(node: AnyNode, script: Script): string | undefined {
  switch (node.type) {
    case "Identifier":
      return isGlobal(node, script) && !isEspruinoGlobal(node.name)
        ? `${node.name} is not defined, in the app or by Espruino.`
        : undefined;
    case "MemberExpression": {
      const [object = "", member] = [objectName(node), memberName(node)];
      if (member === undefined || !isGlobal(node.object, script)) return undefined;
      const isMissing = STATIC_MEMBERS.get(object)?.has(member) === false;
      return isMissing && !script.provided.has(`${object}.${member}`)
        ? `Espruino has no ${object}.${member}.`
        : undefined;
    }
    case "CallExpression":
    case "NewExpression":
      return callProblem(node, script);
    case "ClassDeclaration":
    case "ClassExpression":
      return node.superClass?.type === "Identifier" && isGlobal(node.superClass, script)
        ? `Espruino cannot extend its built-in ${node.superClass.name}.`
        : undefined;
    default:
      return undefined;
  }
}

function callProblem(call: CallExpression | NewExpression, script: Script): string | undefined {
  const { callee } = call;
  const method = memberName(callee) ?? "";
  if (MISSING_METHODS.has(method) && !script.provided.has(`.${method}`)) {
    return `Espruino has no .${method}().`;
  }
  if (objectName(callee) === "Object" && method === "create" && call.arguments.length > 1) {
    return "Espruino's Object.create takes one argument.";
  }
  if (callee.type === "Identifier" && CLEARS_TIMERS.test(callee.name) && !call.arguments.length) {
    return `${callee.name}() with no argument would stop the clock's own timers too. Pass the id.`;
  }
  if (callee.type !== "Identifier" || callee.name !== "RegExp") return undefined;
  const [pattern = "", flags = ""] = call.arguments.map((each) =>
    each.type === "Literal" ? String(each.value) : "",
  );
  return regexProblem(pattern, flags);
}

/** True of a name that the script neither declares nor provides. */
function isGlobal(node: AnyNode, { scopes, provided }: Script): boolean {
  const reference = scopes.referenceAt(node);
  return reference?.resolved === null && !provided.has(reference.identifier.name);
}
