/** An ESLint rule: no folder imports one that leads back to it, even for types alone. */
import { readdirSync, readFileSync } from "node:fs";
import { posix, relative } from "node:path";
import ts from "typescript";

/**
 * An import links folders in two ways, and neither may close a circle: the two files' own folders,
 * and the two branches of the tree that hold them, taken whole.
 */
function linksOf(file, specifier) {
  if (!specifier.startsWith(".")) return [];
  const from = posix.dirname(file);
  const to = posix.dirname(posix.join(from, specifier));
  const [fromParts, toParts] = [from.split("/"), to.split("/")];
  const fork = fromParts.findIndex((part, index) => part !== toParts[index]);
  const branch = (parts) => `${parts.slice(0, fork + 1).join("/")}/**`;
  const links = from === to ? [] : [[from, to]];
  if (fork >= 0 && fork < toParts.length) links.push([branch(fromParts), branch(toParts)]);
  return links;
}

function readGraph(root, folders) {
  const graph = new Map();
  for (const folder of folders) {
    for (const name of readdirSync(`${root}/${folder}`, { recursive: true })) {
      if (!name.endsWith(".ts")) continue;
      const file = `${folder}/${name.replaceAll("\\", "/")}`;
      const { importedFiles } = ts.preProcessFile(readFileSync(`${root}/${file}`, "utf8"));
      for (const [from, to] of importedFiles.flatMap(({ fileName }) => linksOf(file, fileName))) {
        graph.set(from, (graph.get(from) ?? new Set()).add(to));
      }
    }
  }
  return graph;
}

function shortestPath(graph, start, end) {
  const paths = new Map([[start, [start]]]);
  for (const [folder, path] of paths) {
    for (const next of graph.get(folder) ?? []) {
      if (!paths.has(next)) paths.set(next, [...path, next]);
    }
  }
  return paths.get(end);
}

/** The rule for the TypeScript in `folders`, which are named from `root`. */
export function noImportCircles(root, folders) {
  const graph = readGraph(root, folders);
  return {
    create(context) {
      const file = relative(root, context.filename).replaceAll("\\", "/");
      return {
        "Literal.source"(node) {
          for (const [from, to] of linksOf(file, String(node.value))) {
            const back = shortestPath(graph, to, from);
            if (!back) continue;
            return context.report({
              node,
              message: `Import circle: ${[from, ...back].join(" → ")}`,
            });
          }
        },
      };
    },
  };
}
