/** The demo's NodeMCU. */
import { NODEMCU_BOARD } from "../../toolchain/bench/types.js";
import { packagePath } from "../../toolchain/package-path.js";
import { findProfile } from "../../toolchain/boards/profiles.js";
import type { Scenario } from "../scenario/types.js";
import { buildLuaScript } from "../scenario/lua-apps.js";

const LUA_SEAT = "crystal-quiet";

export function isLuaApp(path: string | undefined): boolean {
  return path?.endsWith(".lua") ?? false;
}

/** One board runs the demo's own app in Lua. A user's Lua app runs on every board. */
export async function withLuaBoards(scenario: Scenario, appPath?: string): Promise<Scenario> {
  if (appPath !== undefined && !isLuaApp(appPath)) return scenario;
  const app = await buildLuaScript(appPath ?? packagePath("sim", "live", "demo-app.lua"));
  const profile = findProfile(NODEMCU_BOARD);
  const nodes = scenario.nodes.map((node) => {
    if (appPath !== undefined) return { ...node, profile, app };
    return node.id === LUA_SEAT ? { ...node, id: `${node.id}-lua`, profile, app } : node;
  });
  return { ...scenario, nodes };
}
