/** Locks, replicas and snapshots. One that holds a breach leads the page, and the rest follow the clocks. */
import { cutsSection } from "./cuts.js";
import { locksSection } from "./locks.js";
import { replicasSection } from "./replicas.js";
import type { Section } from "./run-view.js";

const SECTIONS = [
  ["locks", locksSection],
  ["replicas", replicasSection],
  ["cuts", cutsSection],
] as const;

function sectionsWhere(hasBreach: boolean): Section[] {
  return SECTIONS.map(([name, section]) => (view) => {
    const breaches = view.run.parts[name]?.items[0].breaches ?? [];
    return breaches.length > 0 === hasBreach ? section(view) : undefined;
  });
}

export const breachedGroups = sectionsWhere(true);
export const otherGroups = sectionsWhere(false);
