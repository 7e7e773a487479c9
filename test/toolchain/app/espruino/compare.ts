/** Runs programs as source and as built text, so that what they report can be compared. */
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { runInNewContext } from "node:vm";
import ts from "typescript";
import { buildApp } from "../../../../toolchain/app/espruino/app.js";
import type { Files } from "./grammar.js";

/** Plain enough for Espruino as it stands. `bits` reports a number exactly. */
const REPORTING = `var global = this, log;
function describe(v) {
  if (typeof v === "string") return JSON.stringify(v);
  if (typeof v === "function") return "function";
  if (typeof v !== "object" || v === null) return String(v);
  if (v instanceof Date) return "date";
  if (v.message !== undefined) return "error " + v.message;
  var parts = [];
  if (v.length !== undefined) for (var i = 0; i < v.length; i++) parts.push(describe(v[i]));
  else for (var key of Object.keys(v)) parts.push(key + ":" + describe(v[key]));
  return "[" + parts.join() + "]";
}
function out(v) { log.push(describe(v)); }
function t(v) { out(v); return v; }
function bits(v) { out(new Int32Array(new Float64Array([v]).buffer)); }
function run(label, program) {
  log = label ? [label] : [];
  try { program(); } catch (error) { out(["uncaught", error]); }
  print(log.join(" "));
}`;

/** One script that prints a line for each program. */
export function batch(programs: string[], labels: number[] = []) {
  return [
    REPORTING,
    ...programs.map((code, at) => `run(${labels[at]}, function () {\n${code}\n});`),
  ].join("\n");
}

export function runOnNode(script: string) {
  const lines: string[] = [];
  runInNewContext(script, { print: (line: string) => lines.push(line) }, { timeout: 20_000 });
  return lines;
}

/** The program for Node, by way of none of the build's own compilers. */
export function sourceOf(files: Files) {
  if (files["app.js"]) return files["app.js"];
  const compilerOptions = {
    target: ts.ScriptTarget.ES2022,
    module: ts.ModuleKind.CommonJS,
    useDefineForClassFields: false,
  };
  const load = (name: string) =>
    `(function (exports) { ${ts.transpile(files[name], compilerOptions)}\nreturn exports; })({})`;
  return `var library = ${load("lib.ts")}, require = () => library; ${load("app.ts")}`;
}

export async function builtFrom(files: Files) {
  const folder = mkdtempSync(join(tmpdir(), "driftlock-"));
  try {
    for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
    const options = { extraGlobals: ["out", "t", "bits"], leavesDate: true };
    return (await buildApp(join(folder, Object.keys(files)[0]), options)).code;
  } finally {
    rmSync(folder, { recursive: true });
  }
}
