/** The property names that the outside world knows, and that minifying must therefore keep. */
import { readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { parseFile } from "@swc/core";
import { packagePath } from "../../package-path.js";

/** The `lib` of firmware/espruino/tsconfig.json: every built-in that the firmware can name. */
const BUILT_IN_LIBS = ["es5", "es2015.core"];

export async function reservedNames(): Promise<string[]> {
  const { resolve } = createRequire(import.meta.url);
  const paths = [
    ...filesIn("firmware/core", /(^|-)api\.ts$/),
    ...filesIn("firmware/core/values", /^port\.ts$/),
    ...filesIn("firmware/espruino", /\.d\.ts$/),
    ...BUILT_IN_LIBS.map((lib) => resolve(`typescript/lib/lib.${lib}.d.ts`)),
  ];
  const names = new Set<string>();
  for (const tree of await Promise.all(paths.map(parseTypes))) collectMembers(tree, names);
  return [...names];
}

function filesIn(folder: string, pattern: RegExp): string[] {
  const names = readdirSync(packagePath(folder)).filter((name) => pattern.test(name));
  return names.map((name) => packagePath(folder, name));
}

function parseTypes(path: string): Promise<object> {
  return parseFile(path, { syntax: "typescript", dts: path.endsWith(".d.ts") } as never);
}

function collectMembers(tree: unknown, names: Set<string>): void {
  if (typeof tree !== "object" || tree === null) return;
  const node = tree as { key?: { value?: unknown }; id?: { value?: unknown } };
  // Espruino has no Intl, whose options would reserve many everyday words.
  if (node.id?.value === "Intl") return;
  if (typeof node.key?.value === "string") names.add(node.key.value);
  for (const child of Object.values(tree)) collectMembers(child, names);
}
