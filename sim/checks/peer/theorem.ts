/** The theorem of Lamport's 1978 paper, in the exact form of its appendix's inequality (10). */

export interface Premises {
  /** d */
  diameter: number;
  /** κ: no clock's rate is further than this from 1. */
  kappa: number;
  /** τ: every arc carries a stamp this often. */
  gapMs: number;
  /** μm. The theorem takes any μ from here up, and this one gives the least ε. */
  minDelayMs: number;
  /** ξ: the most that a stamp takes beyond μm. */
  unpredictableMs: number;
}

/** How long after the stamps begin ε holds from. */
export function settlingMs(premises: Premises): number {
  const { diameter, kappa, gapMs, minDelayMs, unpredictableMs } = premises;
  return diameter * (gapMs + minDelayMs + unpredictableMs) + minDelayMs / (1 - kappa);
}

export function epsilonMs(premises: Premises): number {
  return 2 * premises.kappa * settlingMs(premises) + premises.diameter * premises.unpredictableMs;
}
