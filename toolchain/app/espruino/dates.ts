/** Gives an app that uses `Date` the bench's zone, and shared time wherever it asks for the present. */
import type { AnyNode, CallExpression, NewExpression, Program } from "acorn";
import { DATE_PART } from "../../install/espruino-modules.js";
import { SETTINGS_FILE } from "../../install/settings.js";
import { analyseScopes, parseScript, replaceNode, type Scopes } from "../../syntax-tree.js";
import { codeAt, type Site, sitesOf } from "./mend/editor.js";
import { definitionOf, isFunction, keyName } from "./mend/reading.js";

/** It runs before the app. Each of Espruino's two setters undoes the other, so the app's own call wins. */
export const SET_ZONE = `(function (settings) {
  if (!settings || !settings.zone) return;
  var zone = settings.zone.split(",").map(Number);
  if (zone.length === 1) E.setTimeZone(zone[0] / 60);
  else if (E.setDST) E.setDST.apply(E, zone);
  else throw new Error("driftlock: summer time needs a firmware with E.setDST");
})(require("Storage").readJSON("${SETTINGS_FILE}"));`;

const NOW = `require("${DATE_PART}").now()`;

type Call = CallExpression | NewExpression;

/** Whether the app has no dates, only those of times that it gives, or may ask for the present. */
export type DateUse = "none" | "given" | "present";

export function useOfDate(code: string): DateUse {
  if (!/\bDate\b/.test(code)) return "none";
  const program = parseScript(code);
  const uses = usesOfDate(sitesOf(program), analyseScopes(program));
  if (uses.length === 0) return "none";
  const asksForPresent = (use: Site): boolean =>
    isCalled(use)
      ? mayLackArguments(use.parent as Call)
      : isHandedOn(use) || memberOf(use) === "now";
  return uses.some(asksForPresent) ? "present" : "given";
}

export function rewritePresentDates(program: Program): void {
  const scopes = analyseScopes(program);
  const sites = sitesOf(program);
  const hasOtherNames = usesOfDate(sites, scopes).some(isHandedOn);
  for (const { node } of sites) {
    if (node.type !== "NewExpression" && node.type !== "CallExpression") continue;
    if (!mayLackArguments(node)) continue;
    const code = codeAt(node);
    const callee = definitionOf(node.callee, scopes);
    if (isDate(callee, scopes)) {
      const given = { ...node, type: "ArrayExpression", elements: node.arguments } as AnyNode;
      const present =
        node.arguments.length === 0
          ? code`[${NOW}]`
          : code`[...((given) => given.length ? given : [${NOW}])(${given})]`;
      node.arguments = (present as AnyNode & { elements: Call["arguments"] }).elements;
    } else if (hasOtherNames && node.type === "NewExpression" && node.arguments.length === 0) {
      // Only running tells what a parameter or a member holds.
      if (isFunction(callee) || callee.type.startsWith("Class")) continue;
      replaceNode(
        node,
        code`((type) => type === global.Date ? new type(${NOW}) : new type())(${node.callee})`,
      );
    }
  }
}

function usesOfDate(sites: Site[], scopes: Scopes): Site[] {
  return sites.filter(({ node }) => isDate(node, scopes) || takesDateApart(node, scopes));
}

function isGlobal(node: AnyNode, names: string[], scopes: Scopes): boolean {
  if (node.type !== "Identifier" || !names.includes(node.name)) return false;
  return scopes.referenceAt(node)?.resolved === null;
}

function isGlobalObject(node: AnyNode, scopes: Scopes): boolean {
  return isGlobal(definitionOf(node, scopes), ["global", "globalThis"], scopes);
}

export function isDate(node: AnyNode, scopes: Scopes): boolean {
  if (node.type !== "MemberExpression") return isGlobal(node, ["Date"], scopes);
  return keyName(node.property, node.computed) === "Date" && isGlobalObject(node.object, scopes);
}

/** As in `const { Date: Moment } = global`. */
function takesDateApart(node: AnyNode, scopes: Scopes): boolean {
  return (
    node.type === "VariableDeclarator" &&
    node.id.type === "ObjectPattern" &&
    isGlobalObject(node.init ?? node, scopes) &&
    node.id.properties.some((each) => "key" in each && keyName(each.key, each.computed) === "Date")
  );
}

function isCalled({ node, parent }: Site): boolean {
  return "callee" in parent && parent.callee === node;
}

function mayLackArguments(call: Call): boolean {
  return call.arguments.every(({ type }) => type === "SpreadElement");
}

function memberOf({ node, parent }: Site): string | undefined {
  if (parent.type !== "MemberExpression" || parent.object !== node) return undefined;
  return keyName(parent.property, parent.computed);
}

function isHandedOn(use: Site): boolean {
  return !isCalled(use) && !memberOf(use) && !/^(Binary|Unary)Expression$/.test(use.parent.type);
}
