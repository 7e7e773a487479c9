/** Prints each built module's size against its budget, and fails if one is over. */
import { LUA_MODULES, loadLua, TIME_PARTS } from "../toolchain/install/lua-modules.js";
import { BOARD_MODULES, loadModule } from "../toolchain/install/espruino-modules.js";
import { formatSizes, isOverBudget, type Size } from "../toolchain/install/sizes.js";
import { luaHeapSizes } from "./lua-heap.js";

const sizes: Size[] = BOARD_MODULES.map(({ name, bytesMax }) => ({
  name,
  bytes: loadModule(name).length,
  bytesMax,
}));
for (const { name, bytesMax } of LUA_MODULES) {
  sizes.push({ name: `${name}.lua`, bytes: loadLua(name).length, bytesMax });
}
for (const name of TIME_PARTS) {
  sizes.push({ name: `${name}.lua`, bytes: loadLua(name).length });
}
sizes.push(...(await luaHeapSizes()));
console.log(formatSizes(sizes));
if (sizes.some(isOverBudget)) process.exitCode = 1;
