/**
 * With summer time set, Espruino 2v29 can turn a local time into a date with the other season's
 * offset (espruino/Espruino#2700). So a date that is made or set by its fields is read back, and moved
 * if it shows another time of day than was asked for. On other versions that changes nothing.
 */
import type { AnyNode, Program } from "acorn";
import { analyseScopes, memberName, nodesOf, replaceNode } from "../../syntax-tree.js";
import { isDate } from "./dates.js";
import { blockAt, codeAt, prepend } from "./mend/editor.js";
import { definitionOf } from "./mend/reading.js";

const HELPER = "driftlockLocalDate";
const DATE_SETTERS = ["setFullYear", "setMonth", "setDate"];
const TIME_SETTERS = ["setHours", "setMinutes", "setSeconds", "setMilliseconds"];

/** Without `setter`, it makes the date. A time that summer time skips reads wrong either way, and stays. */
const HELPER_SOURCE = `function ${HELPER}(date, setter, given) {
  if (setter && !(date instanceof Date)) return date[setter].apply(date, given);
  var fields = setter ? [date.getHours(), date.getMinutes(), date.getSeconds(), date.getMilliseconds()] : [0, 0, 0, 0];
  var first = setter ? ${JSON.stringify(TIME_SETTERS)}.indexOf(setter) : -3;
  if (first !== -1) for (var at = 0; at < 4; at++) if (given[at - first] !== undefined) fields[at] = given[at - first] | 0;
  if (setter) date[setter].apply(date, given);
  else date = new Date(given[0], given[1], given[2], given[3], given[4], given[5], given[6]);
  var minute = fields[0] * 60 + fields[1] + Math.floor((fields[2] * 1000 + fields[3]) / 60000);
  var madeMs = date.getTime();
  for (var pass = 0; pass < 2; pass++) {
    var shift = ((minute - date.getHours() * 60 - date.getMinutes()) % 1440 + 2160) % 1440 - 720;
    if (shift !== 0) date.setTime(pass === 0 ? madeMs + shift * 60000 : madeMs);
  }
  return setter ? date.getTime() : date;
}`;

export function mendLocalDates(program: Program): void {
  const scopes = analyseScopes(program);
  // The helper needs Espruino's own.
  if (scopes.top.variables.some(({ name }) => name === "Date")) return;
  let isUsed = false;
  for (const node of nodesOf(program)) {
    if (node.type !== "NewExpression" && node.type !== "CallExpression") continue;
    const { callee } = node;
    const code = codeAt(node);
    const given = { ...node, type: "ArrayExpression", elements: node.arguments } as AnyNode;
    const setter = memberName(callee) ?? "";
    const fieldCount = node.arguments.filter(({ type }) => type !== "SpreadElement").length;
    if (fieldCount > 1 && isDate(definitionOf(callee, scopes), scopes)) {
      replaceNode(node, code`${HELPER}(0, 0, ${given})`);
    } else if (
      node.type === "CallExpression" &&
      [...DATE_SETTERS, ...TIME_SETTERS].includes(setter)
    ) {
      if (callee.type !== "MemberExpression" || callee.object.type === "Super") continue;
      if (nodesOf(node).some((each) => "optional" in each && each.optional)) continue;
      replaceNode(node, code`${HELPER}(${callee.object}, "${setter}", ${given})`);
    } else {
      continue;
    }
    isUsed = true;
  }
  if (isUsed) prepend(program.body, blockAt(program)`${HELPER_SOURCE}`.body);
}
