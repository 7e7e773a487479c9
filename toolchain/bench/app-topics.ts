/** Reads from a bench's apps which topics they use, for a broker that must be told of each. */
import { extname } from "node:path";
import { InputError } from "../../input/input-error.js";
import { appFiles } from "../app/espruino/app-files.js";
import { bundle } from "../app/espruino/bundle.js";
import { buildLuaApp } from "../app/lua/app.js";
import { type Bench, type BenchNode, NODEMCU_BOARD } from "./types.js";

/** A call's first argument, in JavaScript or Lua. */
const TOPIC_CALL = /[.:](publish|subscribe|send)\(\s*((?:"[^"]*"|'[^']*'|`[^`]*`|[^,)])+)/g;
const TERM = /"[^"]*"|'[^']*'|(?:[^\s+."']|\.(?!\.)(?<!\.\.))+/g;
const TEXT = /^(["'])([^\\]*)\1$/;
const WILDCARD = /[#+]/;
/** Stands for the part of a topic that only the running app knows. It is in no topic. */
const UNKNOWN = "#";
const DEFINITIONS_MAX = 5;

/**
 * A filter for each first level, or for as many levels as part it from the prefix, so that a new
 * topic beside a known one needs no new rule. Where it cannot tell, it calls `onDoubt`.
 */
export async function findAppTopics(
  { prefix, nodes }: Bench,
  onDoubt = askForTopics,
): Promise<string[]> {
  const filters = new Set<string>();
  const doubts = new Set<string>();
  const codeByApp = new Map<string, string>();
  for (const node of nodes) {
    if (node.app === undefined) continue;
    const code = codeByApp.get(node.app) ?? (await codeOf(node.app, node.board));
    codeByApp.set(node.app, code);
    for (const [, method, argument] of code.matchAll(TOPIC_CALL)) {
      if (method === "send" && !code.includes("outbox")) continue;
      const levels = evaluate(argument, code, node).split("/");
      const prefixLevels = prefix.split("/");
      if (prefixLevels.every((level, at) => level === levels[at])) continue;
      const parting = prefixLevels.findIndex((level, at) => level !== levels[at]);
      const root = levels.slice(0, parting + 1).join("/");
      if (WILDCARD.test(root) || root === "") {
        doubts.add(`${node.app}: cannot tell which topics ${method}(${argument.trim()}) uses.`);
        continue;
      }
      filters.add(parting < levels.length ? `${root}/#` : root);
    }
  }
  for (const doubt of doubts) onDoubt(doubt);
  return [...filters].sort();
}

function askForTopics(doubt: string): void {
  throw new InputError(
    `${doubt} List the apps' topics with --topics, such as --topics 'lamps/#,alarm'.`,
  );
}

async function codeOf(path: string, board: string | undefined): Promise<string> {
  if (board !== NODEMCU_BOARD && extname(path) !== ".lua") {
    return (await bundle(path, { plugins: [appFiles(path, [])] })).code;
  }
  return (await buildLuaApp(path)).code.replace(/^\s*--.*/gm, "");
}

/** Joins texts, the board's id, its config, and variables that are set once. */
function evaluate(expression: string, code: string, node: BenchNode, depth = 0): string {
  const joined = expression.replace(
    /`([^`]*)`/g,
    (_, text: string) => `"${text.replace(/\$\{([^}]*)\}/g, '"+$1+"')}"`,
  );
  if (/[?|]|\bor\b/.test(joined.replace(/"[^"]*"|'[^']*'/g, ""))) return UNKNOWN;
  const valueOf = (term: string): string => {
    const text = TEXT.exec(term)?.[2];
    if (text !== undefined) return text;
    if (/^clock\d*\.id$/.test(term)) return node.id;
    const setting = node.config[/\bconfig\.(\w+)$/.exec(term)?.[1] ?? ""];
    if (typeof setting === "string" || typeof setting === "number") return String(setting);
    if (!/^\w+$/.test(term) || depth > DEFINITIONS_MAX) return UNKNOWN;
    const values = [
      ...code.matchAll(new RegExp(`(?<![\\w.])${term}\\s*=(?![=>])([^;,\\n]+)`, "g")),
    ];
    return values.length === 1 ? evaluate(values[0][1], code, node, depth + 1) : UNKNOWN;
  };
  return (joined.match(TERM) ?? []).map(valueOf).join("");
}
