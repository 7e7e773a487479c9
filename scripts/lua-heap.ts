/** The Lua heap that each combination of modules holds on a synced board, for `npm run size`. */
import { filesOf, LUA_MODULES, loadLua } from "../toolchain/install/lua-modules.js";
import type { Size } from "../toolchain/install/sizes.js";
import { World } from "../sim/engine/world.js";
import { resolveScenario } from "../sim/scenario/resolve.js";
import type { LuaBoard } from "../sim/boards/nodemcu/lua-board.js";

const TIME_HEAP_BYTES_MAX = 20 * 1024;

/** A line for each module. */
const APP = [
  'clock = require("driftlock").connect()',
  'order = require("driftlock-order").attach(clock) order.event()',
  'group = require("driftlock-group").join(order, "g")',
];

/** This also loads the parts that stay once an app has used them. */
const USE_PARTS = 'clock.every(1000, function() end) clock.subscribe("a", print)';

/** Against a board with the same files and LFS that runs nothing. */
async function measure(moduleCount: number, usesLfs: boolean, more = ""): Promise<number> {
  const modules = LUA_MODULES.slice(0, moduleCount).map(({ name }) => name);
  const scenario = await resolveScenario({
    duration: "1min",
    nodes: ["busy", "idle"].map((id) => ({ id, board: "NODEMCU_LUA" })),
  });
  const code = [...APP.slice(0, moduleCount), more].join("\n");
  for (const node of scenario.nodes) node.app = { code, modules, path: "app.lua", sourceMap: "" };
  const world = new World(scenario);
  const [busy, idle] = world.nodes.map(({ board }) => board as LuaBoard);
  idle.storage.files.delete("init.lua");
  for (const name of usesLfs ? filesOf(modules) : []) {
    for (const board of [busy, idle]) board.lfs.set(name, loadLua(name));
  }
  world.run([]);
  if (busy.observeClock()?.status() !== "synced") throw new Error("The Lua board did not sync");
  return busy.heapBytes() - idle.heapBytes();
}

export async function luaHeapSizes(): Promise<Size[]> {
  const sizes: Size[] = [];
  for (const usesLfs of [true, false]) {
    const source = `Lua heap from ${usesLfs ? "LFS" : "files"}`;
    for (const [index, label] of ["time", "time, order", "time, order, group"].entries()) {
      sizes.push({
        name: `${source}: ${label}`,
        bytes: await measure(index + 1, usesLfs),
        bytesMax: index === 0 ? TIME_HEAP_BYTES_MAX : undefined,
      });
    }
    sizes.push({
      name: `${source}: time, with an alarm and a subscription`,
      bytes: await measure(1, usesLfs, USE_PARTS),
    });
  }
  return sizes;
}
