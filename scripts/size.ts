/** Prints each built module's size against its budget, and fails if one is over. */
import { BOARD_MODULES, loadModule } from "../firmware/toolchain/modules.js";
import { formatSizes, isOverBudget } from "../firmware/toolchain/sizes.js";

const sizes = BOARD_MODULES.map(({ name, bytesMax }) => ({
  name,
  bytes: loadModule(name).length,
  bytesMax,
}));
console.log(formatSizes(sizes));
if (sizes.some(isOverBudget)) process.exitCode = 1;
