/** Checks an app against what NodeMCU can run. A Lua app keeps its lines. */
import { readFileSync, statSync } from "node:fs";
import { basename, extname } from "node:path";
import type { Node } from "luaparse";
import { InputError } from "../../../input/input-error.js";
import type { LuaApp } from "../../install/lua-folder.js";
import { findBreaches, type Problem } from "./limits.js";
import { mapLines } from "./line-map.js";
import { mendNumbers } from "./mend-numbers.js";
import { LUA_MODULE_NAMES } from "../../install/lua-modules.js";
import { type Block, fieldOf, isGlobal, nodesOf, parseLua, requiredBy } from "./syntax.js";

/** Far more than the heap can compile. */
const APP_BYTES_MAX = 256 * 1024;

/** All that app/lua/lmathlib.c keeps. */
const MATH = "abs ceil floor huge max min pi pow random randomseed sqrt".split(" ");
const ABSENT_LIBRARIES = ["os", "io", "JSON", "Date"];

export async function buildLuaApp(path: string): Promise<LuaApp> {
  const extension = extname(path);
  if (extension !== ".lua" && extension !== ".ts") {
    throw new InputError(`${path}: NODEMCU_LUA takes a .lua or a .ts app.`);
  }
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) throw new InputError(`Cannot find the file "${path}".`);
  if (stats.size > APP_BYTES_MAX) throw new InputError(`${path} is over ${APP_BYTES_MAX} bytes.`);
  const isLua = extension === ".lua";
  const { code, sourceMap } = isLua
    ? readAsWritten(path)
    : (await import("./typescript-app.js")).compileTypeScriptApp(path);

  const chunk = parse(path, code);
  const nodes = nodesOf(chunk);
  const texts = nodes.flatMap((node) => (node.type === "StringLiteral" ? [node.value] : []));
  const modules = LUA_MODULE_NAMES.filter((name) => texts.includes(name));
  const problems = [...findBreaches(chunk), ...nodes.flatMap((node) => problemsOf(node, modules))];
  if (problems.length > 0) {
    const lines = problems.map(({ line, cause }) => `${path}${isLua ? `:${line}` : ""}: ${cause}`);
    throw new InputError([...new Set(lines)].join("\n"));
  }
  return { code: isLua ? mendNumbers(code, chunk) : code, sourceMap, modules };
}

function readAsWritten(path: string): { code: string; sourceMap: string } {
  const code = readFileSync(path, "latin1").replace(/^\xef\xbb\xbf/, "");
  const lines = code.split(/\r\n|\n\r|\n|\r/);
  return { code, sourceMap: mapLines(lines.map((_, index) => [basename(path), index + 1])) };
}

function parse(path: string, code: string): Block {
  try {
    return parseLua(code);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    throw new InputError(error.message.replace(/^\[(\d+):\d+\]/, (_, line) => `${path}:${line}:`));
  }
}

function problemsOf(node: Node, modules: string[]): Problem[] {
  const line = node.loc?.start.line;
  const mathName = fieldOf(node, (base) => isGlobal(base, "math"));
  if (mathName && !MATH.includes(mathName)) {
    return [{ line, cause: `NodeMCU has no math.${mathName}.` }];
  }
  const gpioName = fieldOf(node, (base) => isGlobal(base, "gpio"));
  if (gpioName === "serout" && modules.includes("driftlock-pins")) {
    return [{ line, cause: "There is one gpio.serout at a time, and driftlock-pins uses it." }];
  }
  const absent =
    node.type === "MemberExpression" && ABSENT_LIBRARIES.find((name) => isGlobal(node.base, name));
  if (absent) return [{ line, cause: `NodeMCU has no ${absent}.` }];
  const module = requiredBy(node);
  if (!module?.startsWith("driftlock") || LUA_MODULE_NAMES.includes(module)) return [];
  return [
    { line, cause: `"${module}" is not a NodeMCU module. Modules: ${LUA_MODULE_NAMES.join(", ")}` },
  ];
}
