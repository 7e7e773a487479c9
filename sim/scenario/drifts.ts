/** The limits on `drift` faults, which keep every clock running forward. */

import { refuse } from "../../input/problem.js";
import { worstCase } from "../physics/rate.js";
import { CHAOS_DRIFT_PPM_MAX, DRIFT_PPM_MAX, SLOWING_PPM_MAX } from "./limits.js";
import type { Scenario, ScenarioNode } from "./types.js";

export function checkDrifts(scenario: Scenario): Scenario {
  const { faults, nodes, chaos, durationMs } = scenario;
  const drifts = faults.filter((fault) => fault.kind === "drift");
  if (drifts.length === 0) return scenario;
  const sparePpm = SLOWING_PPM_MAX - (chaos ? CHAOS_DRIFT_PPM_MAX : 0);
  const roomsPpm = new Map(nodes.map((node) => [node.id, sparePpm - slowPpm(node, durationMs)]));
  for (const drift of drifts) {
    const path = ["faults", faults.indexOf(drift), "byPpm"];
    const sums = new Map<string, { sizePpm: number; slowingPpm: number }>();
    for (const { atMs, forMs, nodeIds, byPpm } of drifts) {
      if (!(atMs <= drift.atMs && drift.atMs < atMs + forMs)) continue;
      for (const id of nodeIds) {
        const sum = sums.get(id) ?? { sizePpm: 0, slowingPpm: 0 };
        sums.set(id, sum);
        sum.sizePpm += Math.abs(byPpm);
        sum.slowingPpm += Math.max(-byPpm, 0);
        if (sum.sizePpm > DRIFT_PPM_MAX) {
          refuse(path, `Drifts that overlap add up to more than the limit of ${DRIFT_PPM_MAX} ppm`);
        }
        if (sum.slowingPpm > (roomsPpm.get(id) as number)) {
          const others = chaos ? "its oscillator and chaos" : "its oscillator";
          refuse(path, `With ${others}, this can slow ${id} by over ${SLOWING_PPM_MAX} ppm`);
        }
      }
    }
  }
  return scenario;
}

/** The most that its own oscillator can be slow. */
function slowPpm({ oscillator: { rate } }: ScenarioNode, durationMs: number): number {
  return rate.kind === "model"
    ? worstCase(rate, durationMs).tolerancePpm
    : rate.ratePpm.reduce((most, ratePpm) => Math.max(most, -ratePpm), 0);
}
