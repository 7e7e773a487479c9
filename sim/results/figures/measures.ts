/** Each kind of expectation: its figure, and the boards and the moment to blame for a miss. */
import type { Expectations, Scenario } from "../../scenario/types.js";
import { indexesOf, type Measure, type Subject } from "./judge.js";
import type { NodeFigures } from "./node-figures.js";
import { blameMismatch, type Suspects } from "./pin-blame.js";
import type { PinSkew } from "./pin-skew.js";
import type { PinWatch } from "./pin-watch.js";
import type { Publishes } from "./publishes.js";

const DURATION = { combine: "largest", unit: " ms" } as const;

/** For a figure that is each board's own doing. The moment is the worst board's. */
function blameEach(momentOf: (figures: NodeFigures, limit: number) => number): Measure["blame"] {
  return (missing, limit) => ({
    nodes: indexesOf(missing),
    atMs: momentOf(missing[0].figures, limit),
  });
}

export function clockMeasures(expected: Expectations): Measure[] {
  const blameWait = blameEach(
    ({ longestWait }, limitMs) => longestWait.fromMs + Math.min(limitMs, longestWait.forMs),
  );
  return [
    {
      ...DURATION,
      name: "errorP99",
      limit: expected.errorP99Ms,
      of: ({ figures }) => figures.errorMs.quantile(0.99),
      blame: blameEach((figures, limitMs) => figures.errorSpellOver(limitMs)),
    },
    {
      ...DURATION,
      name: "errorMax",
      limit: expected.errorMaxMs,
      of: ({ figures }) => figures.errorMs.max(),
      blame: blameEach(({ errorMs }) => errorMs.largestAtMs),
    },
    {
      ...DURATION,
      name: "boundMax",
      limit: expected.boundMaxMs,
      of: ({ figures }) => figures.boundMs.max(),
      blame: blameEach(({ boundMs }) => boundMs.largestAtMs),
    },
    {
      ...DURATION,
      name: "skewMax",
      limit: expected.skewMaxMs,
      of: ({ figures }) => figures.clock.skewMsMax,
      needsEveryNode: true,
      blame: ([worst]) => blameOutlier(worst),
    },
    {
      ...DURATION,
      name: "syncWithin",
      limit: expected.syncWithinMs,
      of: ({ figures }) => figures.syncWithinMs(),
      needsEveryNode: true,
      blame: blameWait,
      blameLack: blameWait,
    },
    {
      name: "syncedFraction",
      limit: expected.syncedFraction,
      of: ({ figures }) => figures.syncedFraction(),
      combine: "smallest",
      unit: "",
      blame: blameEach(({ unsynced }) => unsynced.fromMs),
    },
  ];
}

/** Of the two peers that were furthest apart, the one further from the rest comes first. */
function blameOutlier({ index, figures }: Subject): Suspects {
  const { atMs = 0, offsetsMs = [] } = figures.clock.skewPeak ?? {};
  const sortedMs = offsetsMs.filter((offsetMs) => !Number.isNaN(offsetMs)).sort((a, b) => a - b);
  const last = sortedMs.length - 1;
  const medianMs = (sortedMs[Math.floor(last / 2)] + sortedMs[Math.ceil(last / 2)]) / 2;
  const isAhead = offsetsMs[index] - sortedMs[0] > sortedMs[last] - offsetsMs[index];
  const strayMs = (node: number): number => Math.abs(offsetsMs[node] - medianMs);
  const pair = [index, offsetsMs.indexOf(sortedMs[isAhead ? 0 : last])];
  return { nodes: pair.sort((a, b) => strayMs(b) - strayMs(a)), atMs, isTie: last === 1 };
}

export function skewMeasure(skew: PinSkew, limit: number, scenario: Scenario): Measure {
  return {
    ...DURATION,
    name: "pinSkew",
    limit,
    of: ({ index }) => skew.skewMs(index),
    blame: ([{ index }]) => {
      const [worst, other = worst] = skew.mismatches(index);
      // Both edges of a late pulse are late, and the first is nearer the cause.
      const leadMs = worst.otherMs - other.otherMs;
      const isStart = other.skewMs > limit && leadMs > 0 && leadMs < worst.spanMs;
      return blameMismatch(isStart ? other : worst, limit);
    },
    blameLack: (lacking) => {
      const isStill = (index: number): boolean => !skew.hasMoved(index);
      const own = indexesOf(lacking);
      // A board that did move its pin had nobody to be compared with.
      const still = (own.some(isStill) ? own : [...scenario.nodes.keys()]).filter(isStill);
      return { nodes: still.length > 0 ? still : own, atMs: scenario.durationMs, isTie: true };
    },
  };
}

export function overlapMeasure(watch: PinWatch): Measure {
  return {
    name: "pinExclusive",
    limit: 0,
    of: ({ index }) => watch.overlaps(index),
    combine: "largest",
    unit: " overlaps",
    blame: (missing) =>
      missing
        .flatMap(({ index }) => watch.firstOverlaps[index] ?? [])
        .reduce((first, each) => (each.atMs < first.atMs ? each : first)),
  };
}

export function publishMeasure(byNode: Publishes[], limit: number, scenario: Scenario): Measure {
  const appOf = (index: number): string | undefined => scenario.nodes[index].app?.path;
  return {
    name: "published",
    limit,
    of: ({ index }) => byNode[index].count,
    combine: "total",
    unit: " messages",
    blame: (subjects) => {
      const all = indexesOf(subjects);
      // A board whose app never uses the topic publishes least of all, and is not at fault.
      const apps = new Set(all.filter((index) => byNode[index].count > 0).map(appOf));
      const able = all.filter((index) => (apps.size > 0 ? apps.has(appOf(index)) : appOf(index)));
      const senders = able.length > 0 ? able : all;
      const nodes = senders.filter((index) => byNode[index].count < limit / senders.length);
      const atMs = byNode[nodes[0]].overdueAtMs(scenario.durationMs);
      return { nodes, atMs, isTie: apps.size === 0 };
    },
  };
}
