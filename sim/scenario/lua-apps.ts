/** What a scenario may ask of a NodeMCU. */
import { NODEMCU_BOARD } from "../../toolchain/bench/types.js";
import { refuse } from "../../input/problem.js";
import type { Scenario, ScenarioNode, Script } from "./types.js";

export function isLua({ profile }: Pick<ScenarioNode, "profile">): boolean {
  return profile.name === NODEMCU_BOARD;
}

export async function buildLuaScript(path: string): Promise<Script> {
  const { buildLuaApp } = await import("../../toolchain/app/lua/app.js");
  return { ...(await buildLuaApp(path)), path, sourceMap: "" };
}

export function checkLuaNodes(scenario: Scenario): Scenario {
  const node = scenario.peers && scenario.nodes.find(isLua);
  return node
    ? refuse(["nodes"], `${node.id} is a ${NODEMCU_BOARD}, which cannot be a peer`)
    : scenario;
}
