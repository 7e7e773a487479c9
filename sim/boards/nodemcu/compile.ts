/** Compiles Lua for a NodeMCU. The emulator's Lua has the same instructions and word size. */
import { toNodemcuBytecode } from "../../../toolchain/install/lua-bytecode.js";
import { quoteLua } from "../../../toolchain/install/lua-literal.js";
import { LuaMachine } from "./machine.js";

let machine: LuaMachine | undefined;

/** The text of `name`.lc. */
export function compileLua(name: string, source: string): string {
  machine ??= new LuaMachine();
  machine.reset();
  const load = `loadstring(${quoteLua(source)}, ${quoteLua(`@${name}.lc`)})`;
  return toNodemcuBytecode(machine.run(`return string.dump(assert(${load}))`)[0] as string);
}
