import { originalPositionFor, TraceMap } from "@jridgewell/trace-mapping";
import type { Script } from "../../app/espruino/bundle.js";
import { nodesOf, parseScript, startOf } from "../../syntax-tree.js";
import { markedFunctionsIn } from "../marks.js";

/** The names that a bundle gives the functions with a mark. It renames those that would clash. */
export function markedNames({ code, sourceMap }: Script, wanted: string): string[] {
  const map = new TraceMap(sourceMap);
  const heads = new Set(
    (map.sources as string[]).flatMap((path) =>
      markedFunctionsIn(path)
        .filter(({ mark }) => mark === wanted)
        .map(({ line }) => `${path}:${line}`),
    ),
  );
  return nodesOf(parseScript(code)).flatMap((node) => {
    const id =
      node.type === "FunctionDeclaration" ? node.id : node.type === "Property" ? node.key : null;
    if (id?.type !== "Identifier") return [];
    const { source, line } = originalPositionFor(map, startOf(id));
    return heads.has(`${source}:${line}`) ? [id.name] : [];
  });
}
