/** Reads a scenario or a bench, and gives each problem in it a line. JSON is read as the YAML it is. */
import { dirname } from "node:path";
import {
  type Document,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  visit,
} from "yaml";
import { InputError } from "./input-error.js";
import { describeProblem, type KeyPath, ProblemsError } from "./problem.js";
import { readInputFile } from "./read-file.js";

const MEGABYTES_MAX = 1;
const QUOTED_CHARACTERS_MAX = 80;
const TEXT_KEYS = new Set(["id", "node", "topic", "payload", "ssid"]);

/** `resolve` is given the data, and the folder that the paths in it start from. */
export async function loadYamlFile<Loaded>(
  path: string,
  resolve: (written: unknown, baseDir: string) => Loaded | Promise<Loaded>,
): Promise<Loaded> {
  const bytes = await readInputFile(path, MEGABYTES_MAX);
  // YAML counts a lone CR as a line break, and the parser does not.
  const text = new TextDecoder().decode(bytes).replace(/\r\n?/g, "\n");
  const lineCounter = new LineCounter();
  const at = (offset: number, message: string): string =>
    `${path}:${lineCounter.linePos(offset).line}: ${message}`;

  // YAML forbids these two, and they are what UTF-16 and legacy code pages decode to.
  if (text.includes("\0") || text.includes("\ufffd")) {
    throw new InputError(`${path}: Not UTF-8 text. Save it as UTF-8`);
  }
  const document = parseDocument(text, { lineCounter, merge: true, prettyErrors: false });
  const [flaw] = [...document.errors, ...document.warnings];
  if (flaw) {
    const line = text.split("\n")[lineCounter.linePos(flaw.pos[0]).line - 1];
    throw new InputError(at(flaw.pos[0], `${flaw.message}, in ${quote(line)}`));
  }
  keepTextAsWritten(document);

  try {
    return await resolve(toData(document, path), dirname(path));
  } catch (error) {
    if (!(error instanceof ProblemsError)) throw error;
    const lines = error.problems.map((problem) =>
      at(offsetOf(document.contents, problem.path), describeProblem(problem)),
    );
    throw new InputError(lines.join("\n"));
  }
}

/** Shows what an editor hides, such as a tab or a no-break space pasted from a web page. */
function quote(line: string): string {
  return JSON.stringify(line.slice(0, QUOTED_CHARACTERS_MAX)).replaceAll(
    "\u00a0",
    "<no-break space>",
  );
}

/** YAML would read `id: 007` as 7, and `payload: 1.50` as 1.5. */
function keepTextAsWritten(document: Document): void {
  visit(document, {
    Pair(_, { key, value }, ancestors) {
      const isTopOfEntry = ancestors.filter(isPair).length === 1;
      if (isTopOfEntry && TEXT_KEYS.has(String(key)) && isScalar(value)) value.value = value.source;
    },
  });
}

function toData(document: Document, path: string): unknown {
  try {
    const data = document.toJS() ?? {};
    // Throws for an alias inside its own anchor, which nothing later could walk.
    JSON.stringify(data);
    return data;
  } catch (error) {
    throw new InputError(`${path}: ${(error as Error).message.split("\n")[0]}`);
  }
}

/** Where the path's last key is written, or else the last part of the path that is. */
function offsetOf(root: unknown, path: KeyPath): number {
  let node = root;
  let offset = 0;
  for (const key of path) {
    const pair = isMap(node) ? node.items.find((item) => String(item.key) === key) : undefined;
    node = isSeq(node) ? node.items[key as number] : pair?.value;
    const marker = pair?.key ?? node;
    if (isNode(marker)) offset = marker.range?.[0] ?? offset;
  }
  return offset;
}
