import { lauxlib, lua, lualib } from "lua-wasm-bindings/dist/lua.51.js";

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
