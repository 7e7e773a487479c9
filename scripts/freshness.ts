/** Whether dist/ is what the last whole build made of these very sources. */
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const SOURCES = ["cli", "firmware", "gateway", "input", "scripts", "sim", "toolchain", "web"];
/** The tools as they are installed, which may lag behind package-lock.json. */
const TOOLS_PATH = "node_modules/.package-lock.json";
const NOTE_PATH = "node_modules/.cache/driftlock-built";

function filesIn(folder: string, recursive = true): string[] {
  if (!existsSync(folder)) return [];
  return readdirSync(folder, { recursive, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name));
}

function digestOf(paths: string[]): string {
  const hash = createHash("sha256");
  for (const path of paths.sort()) hash.update(`\0${path}\0`).update(readFileSync(path));
  return hash.digest("hex");
}

function digestOfSources(): string {
  return digestOf([
    ...[TOOLS_PATH].filter(existsSync),
    ...filesIn(".", false).filter((path) => path.endsWith(".json")),
    ...SOURCES.flatMap((folder) => filesIn(folder)),
  ]);
}

const digestAtStart = digestOfSources();
const note = (): string => digestAtStart + digestOf(filesIn("dist"));

export function isFresh(): boolean {
  return existsSync(NOTE_PATH) && readFileSync(NOTE_PATH, "utf8") === note();
}

export function noteFresh(): void {
  if (digestOfSources() !== digestAtStart) return;
  mkdirSync(dirname(NOTE_PATH), { recursive: true });
  writeFileSync(NOTE_PATH, note());
}
