import { readFileSync } from "node:fs";
import { lauxlib, lua, lualib } from "lua-wasm-bindings/dist/lua.51.js";
import { OPERATIONS_MAX } from "../../firmware/core/group/wire.js";
import * as limits from "../../firmware/core/limits.js";
import { luaLiteral } from "../../toolchain/install/lua-literal.js";
import { packagePath } from "../../toolchain/package-path.js";

const PORT_FILES = [
  "causal-port",
  "group-port",
  "json",
  "order-port",
  "shared",
  "storage",
  "topics",
];

const asFunction = (path: string) => `function() ${readFileSync(packagePath(path))} end`;

/** Statements that declare `runtime`. This Lua has no files, so the port's go in with it. */
export const declareLuaRuntime = () =>
  [
    ...PORT_FILES.map(
      (name) => `package.preload["./${name}"] = ${asFunction(`firmware/nodemcu/${name}.lua`)}`,
    ),
    // A player brings its own copy of the core.
    'package.loaded["../core/order/eviction"] = {}',
    `package.loaded["../core/limits"] = ${luaLiteral({ ...limits })}`,
    `package.loaded["../core/group/wire"] = ${luaLiteral({ OPERATIONS_MAX })}`,
    `local runtime = (${asFunction("test/firmware/core/order/runtime.lua")})()`,
  ].join("\n");

/** Runs a chunk on real Lua 5.1, compiled to WebAssembly, and returns the text that it returns. */
export function runLua(chunk: string) {
  const machine = lauxlib.luaL_newstate();
  lualib.luaL_openlibs(machine);
  // The bindings copy arguments onto a small stack, so a long chunk goes in pieces.
  lauxlib.luaL_dostring(machine, "PIECES = {}");
  for (const piece of chunk.match(/[^]{1,16000}/g)!) {
    lua.lua_pushstring(machine, piece);
    lua.lua_setfield(machine, -10002, "PIECE");
    lauxlib.luaL_dostring(machine, "PIECES[#PIECES + 1] = PIECE");
  }
  const failed = lauxlib.luaL_dostring(
    machine,
    "return assert(loadstring(table.concat(PIECES)))()",
  );
  const text = lua.lua_tostring(machine, -1);
  lua.lua_close(machine);
  if (failed) throw new Error(text);
  return text;
}
