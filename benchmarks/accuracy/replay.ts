/** Runs the built firmware on one condition, and pools the seconds of every trace and seed. */
import { Histogram } from "../../sim/results/figures/histogram.js";
import type { Sample } from "../../sim/results/figures/sample.js";
import { type RunOptions, simulate } from "../../sim/campaign/simulate.js";
import { findProfile } from "../../toolchain/boards/profiles.js";
import type { ChronyFigures, Condition } from "./conditions.js";
import { sntpErrorsMs } from "./sntp.js";

export interface Figures {
  name: string;
  chrony?: ChronyFigures;
  rmsMs: number;
  /** Half the width. */
  boundMedianMs: number;
  sntpRmsMs: number;
  requestsMax: number;
  /** The most that a run sent beyond one for each interval. */
  extraRequestsMax: number;
  /** Seconds with true time outside the bounds, warmup included. No excursion excuses one. */
  misses: number;
  backwardSteps: number;
  /** Seconds after the warmup with no bounds, which would otherwise flatter the figures. */
  unanswered: number;
  /** From the simulator's own checks, which also look around every handler. */
  violations: string[];
}

/** A condition's boards are infinitely fast, as chrony's are. This gives them a profile's speed. */
export function atSpeedOf(board: string, condition: Condition): Condition {
  const { speed } = findProfile(board);
  const scenarios = condition.scenarios.map((scenario) => ({
    ...scenario,
    nodes: scenario.nodes.map((node) => ({
      ...node,
      handlerTimeMs: undefined,
      profile: { ...node.profile, speed },
    })),
  }));
  return { ...condition, scenarios };
}

export function replay(
  { name, chrony, scenarios }: Condition,
  seeds: number[],
  modules?: RunOptions["modules"],
): Figures {
  const [errors, bounds, sntpErrors] = [new Histogram(), new Histogram(), new Histogram()];
  const counts = {
    requestsMax: 0,
    extraRequestsMax: 0,
    misses: 0,
    backwardSteps: 0,
    unanswered: 0,
  };
  const violations: string[] = [];
  for (const scenario of scenarios) {
    for (const seed of seeds) {
      let lastNowMs = -Infinity;
      const onSample = ({
        atMs,
        errorMs = NaN,
        earliestMs = NaN,
        latestMs = NaN,
      }: Sample): void => {
        if (earliestMs > 0 || latestMs < 0) counts.misses++;
        if (atMs + errorMs < lastNowMs) counts.backwardSteps++;
        lastNowMs = atMs + errorMs;
        if (atMs <= scenario.warmupMs) return;
        if (!Number.isNaN(errorMs)) errors.add(Math.abs(errorMs));
        if (Number.isNaN(latestMs)) counts.unanswered++;
        else bounds.add((latestMs - earliestMs) / 2);
      };
      const result = simulate(scenario, { seed, onSample, modules });
      const { requests } = result.nodes[0];
      const extraRequests = requests - Math.ceil(scenario.durationMs / scenario.intervalMs);
      counts.requestsMax = Math.max(counts.requestsMax, requests);
      counts.extraRequestsMax = Math.max(counts.extraRequestsMax, extraRequests);
      for (const { promise, node, atS, message } of result.violations) {
        violations.push(`${promise} broken on ${node}, seed ${seed}, at ${atS} s: ${message}`);
      }
      for (const errorMs of sntpErrorsMs(scenario, seed)) sntpErrors.add(Math.abs(errorMs));
    }
  }
  return {
    name,
    chrony,
    rmsMs: errors.rms() ?? NaN,
    boundMedianMs: bounds.quantile(0.5) ?? NaN,
    sntpRmsMs: sntpErrors.rms() ?? NaN,
    ...counts,
    violations,
  };
}
