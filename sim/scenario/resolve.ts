import { DEFAULT_INTERVAL_MS } from "../../firmware/core/wire.js";
import { blameOn } from "../../input/problem.js";
import { validate } from "../../input/validate.js";
import { boardZone } from "../../toolchain/install/zone.js";
import { checkLuaNodes } from "./lua-apps.js";
import { withPeers } from "./peers.js";
import { checkDrifts } from "./drifts.js";
import { checkInRun, resolveChaos, resolveFaults, resolveInputs, resolveWires } from "./events.js";
import { checkExpectedPins, resolveExpectations } from "./expectations.js";
import { resolveNodes } from "./nodes.js";
import { Roster } from "./roster.js";
import { scenarioSchema } from "./schema.js";
import type { Scenario } from "./types.js";

/** Takes what a scenario file would hold. The paths in it are relative to `baseDir`. */
export async function resolveScenario(written: unknown, baseDir = "."): Promise<Scenario> {
  const parsed = validate(scenarioSchema, written);
  const { timezone } = parsed;
  const roster = new Roster(parsed.nodes);
  checkExpectedPins(parsed, roster);
  const scenario = checkDrifts({
    durationMs: parsed.duration,
    warmupMs: checkInRun(parsed.warmup, parsed.duration, ["warmup"]),
    startMs: parsed.start,
    zone: timezone && (await blameOn(["timezone"], () => boardZone(timezone, parsed.start))),
    seed: parsed.seed,
    intervalMs: parsed.interval ?? DEFAULT_INTERVAL_MS,
    inputs: resolveInputs(parsed, roster),
    wires: resolveWires(parsed, roster),
    faults: resolveFaults(parsed, roster),
    chaos: resolveChaos(parsed),
    expect: resolveExpectations(parsed.expect),
    // Last, so that a slip elsewhere is reported before any file is read or built.
    nodes: await resolveNodes(parsed, baseDir),
  });
  return checkLuaNodes(withPeers(parsed, scenario));
}
