/** Runs a TypeScript app as its source on Node, and as it is built on the emulated NodeMCU's Lua. */
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { InputError } from "../../../../input/input-error.js";
import { LuaMachine } from "../../../../sim/boards/nodemcu/machine.js";
import { buildLuaApp } from "../../../../toolchain/app/lua/app.js";
import { ts } from "../../../../toolchain/app/lua/compile-lua.js";
import {
  declareVariables,
  dropUnused,
  inlineConstants,
} from "../../../../toolchain/app/lua/definitions.js";
import { link } from "../../../../toolchain/app/lua/link.js";
import { printLua } from "../../../../toolchain/app/lua/print.js";
import { quoteLua } from "../../../../toolchain/install/lua-literal.js";
import { packagePath } from "../../../../toolchain/package-path.js";

/** Text by name, without `.ts`. The entry is `app`. */
type Files = Record<string, string>;

export function runOnNode(files: Files): string {
  let printed = "";
  const loaded: Record<string, object> = {};
  const load = (path: string) => {
    const name = basename(path, ".js");
    if (loaded[name]) return loaded[name];
    const options = {
      target: ts.ScriptTarget.ES2022,
      module: ts.ModuleKind.CommonJS,
      useDefineForClassFields: false,
    };
    const run = new Function(
      "exports",
      "require",
      "print",
      `"use strict";${ts.transpile(files[name], options)}`,
    );
    run((loaded[name] = {}), load, (text: string) => (printed += `${text}\n`));
    return loaded[name];
  };
  load("app");
  return printed;
}

export async function build(files: Files): Promise<string> {
  const folder = mkdtempSync(join(tmpdir(), "driftlock-"));
  try {
    for (const [name, text] of Object.entries(files))
      writeFileSync(join(folder, `${name}.ts`), text);
    return (await buildLuaApp(join(folder, "app.ts"))).code;
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const machine = new LuaMachine();

export function runOnNodeMcu(code: string): string {
  machine.reset();
  for (const name of ["runtime.lua", "firmware.lua"]) {
    machine.run(readFileSync(packagePath("sim", "boards", "nodemcu", name), "latin1"));
  }
  const [printed] = machine.run(`
    local lines = {}
    host.globals.print = function(text) lines[#lines + 1] = text .. "\\n" end
    debug.sethook(function() error("it never ends") end, "", 1e8)
    setfenv(assert(loadstring(${quoteLua(code)}, "app")), host.globals)()
    return table.concat(lines)`);
  return Buffer.from(printed as string, "latin1").toString();
}

export type Outcome = { refusal: string } | { node: string; lua: string };

const SEPARATOR = "-- next --";

/** One build for all of `programs`, which each export `main`. Each import takes a local, so at most 40. */
export async function compareAll(programs: string[], shared: Files = {}): Promise<Outcome[]> {
  const outcomes: Outcome[] = [];
  for (;;) {
    const left = [...programs.keys()].filter((at) => !outcomes[at]);
    const files: Files = { ...shared, app: "" };
    for (const at of left) {
      files[`p${at}`] = programs[at];
      files.app += `import * as p${at} from "./p${at}.js";
        try { p${at}.main(); } catch (cause) { print(\`threw \${cause}\`); }
        print("${SEPARATOR}");`;
    }
    try {
      const code = await build(files);
      const [node, lua] = [runOnNode(files), runOnNodeMcu(code)].map((text) =>
        text.split(`${SEPARATOR}\n`),
      );
      for (const [index, at] of left.entries())
        outcomes[at] = { node: node[index], lua: lua[index] };
      return outcomes;
    } catch (error) {
      const refusals =
        error instanceof InputError ? [...error.message.matchAll(/\bp(\d+)\.ts[:(].*/g)] : [];
      if (refusals.length === 0) throw error;
      for (const [refusal, at] of refusals) outcomes[Number(at)] ??= { refusal };
    }
  }
}

/** Lua, through the passes that apps and modules share. */
export function relink(source: string): string {
  const linked = link("app", undefined, () => source);
  inlineConstants(linked);
  dropUnused(linked);
  return printLua(declareVariables(linked));
}
