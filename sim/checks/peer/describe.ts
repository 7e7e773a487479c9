/** A peer group's result in words, for the terminal and the report. */
import type { Agreement, PeerResult } from "./result.js";

export type PeerFact = [name: string, value: string, meaning: string];

const VERDICTS: Record<Agreement, string> = {
  held: "within ε",
  broken: "beyond ε",
  disturbed: "ε is not judged: there were faults, or a board slept or closed",
  overstated: "ε is not judged: μm is above the quickest stamp, which ratchets every clock",
  unsettled: "ε is not judged: the run ended before the group had settled",
};

const inUnit = (value: number | null, unit: string): string =>
  value === null ? "-" : `${value.toFixed(3)} ${unit}`;

export function describePeers(peers: PeerResult): PeerFact[] {
  const ms = (valueMs: number | null): string => inUnit(valueMs, "ms");
  const from = inUnit(peers.fromMs / 1000, "s");
  const facts: PeerFact[] = [
    ["skew", ms(peers.skewMs), `the largest from ${from} on; ${VERDICTS[peers.agreement]}`],
    ["ε", ms(peers.epsilonMs), "Lamport's limit, from the figures below"],
    ["d", String(peers.diameter), `the diameter of the ${peers.topology} topology`],
    ["κ", inUnit(peers.kappa * 1e6, "ppm"), "the largest rate error"],
    ["τ", ms(peers.gapMs), "the longest gap between stamps"],
    ["ξ", ms(peers.unpredictableMs), "the longest delay beyond μm"],
    ["μm", ms(peers.minDelayMs), `the quickest stamp took ${ms(peers.delayMsMin)}`],
    ["rate", inUnit(peers.groupRatePpm, "ppm"), "what the leading clock gained on true time"],
  ];
  if (peers.influenceMs !== null) facts.push(["μ", ms(peers.influenceMs), anomalyVerdict(peers)]);
  return facts;
}

function anomalyVerdict({ excludesAnomalies }: PeerResult): string {
  if (excludesAnomalies === null) return "nothing is proven without ε";
  return excludesAnomalies
    ? "ε/(1−κ) ≤ μ, so now() orders every effect after its cause"
    : "ε/(1−κ) > μ, so now() may order an effect before its cause";
}

export function formatPeers(peers: PeerResult | undefined): string[] {
  if (!peers) return [];
  const facts = describePeers(peers);
  const width = Math.max(...facts.map(([, value]) => value.length));
  const line = ([name, value, meaning]: PeerFact): string =>
    `${name.padEnd(4)}  ${value.padStart(width)}  ${meaning}`;
  return ["", ...facts.map(line)];
}
