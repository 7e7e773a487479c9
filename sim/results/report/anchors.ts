/** The moments around which a record is complete: the first failures, or else the run's end. */
import type { PartContext } from "./part.js";

/** For the whole file. More would leave each too short a stretch to read. */
const ANCHORS_MAX = 12;
/** Causes come first, so a stretch reaches this many times as far back as forward. */
const LOOKBACK = 3;

export interface Stretch {
  fromMs: number;
  toMs: number;
}

export class Anchors {
  private readonly timesMs: number[];
  private readonly durationMs: number;

  constructor({ world, failures, share }: PartContext) {
    this.durationMs = world.scenario.durationMs;
    // One failure of each kind goes before a second of any.
    const firsts = failures.filter(
      (failure) => failure === failures.find(({ name }) => name === failure.name),
    );
    const timesMs = [...new Set([...firsts, ...failures].map(({ atMs }) => atMs))];
    this.timesMs = timesMs.slice(0, Math.ceil(ANCHORS_MAX * share)).sort((a, b) => a - b);
    if (timesMs.length === 0) this.timesMs.push(this.durationMs);
  }

  /** How far a moment, or the nearest part of a span, is from an anchor. */
  distance(fromMs: number, toMs = fromMs): number {
    let nearest = Infinity;
    for (const atMs of this.timesMs) {
      nearest = Math.min(nearest, Math.max(atMs - toMs, (fromMs - atMs) * LOOKBACK, 0));
    }
    return nearest;
  }

  /** All that is nearer than `distance`, in order. */
  within(distance: number): Stretch[] {
    const stretches: Stretch[] = [];
    for (const atMs of distance > 0 ? this.timesMs : []) {
      const fromMs = Math.max(atMs - distance, 0);
      const toMs = Math.min(atMs + distance / LOOKBACK, this.durationMs);
      const last = stretches.at(-1);
      if (last && last.toMs >= fromMs) last.toMs = toMs;
      else stretches.push({ fromMs, toMs });
    }
    return stretches;
  }
}

/** As many as fit, with those of the boards that failed first. */
export function fitting<Item extends { node: string }>(
  items: Item[],
  { failures }: PartContext,
  bytesMax: number,
): Item[] {
  const failed = new Set(failures.flatMap(({ nodes }) => nodes));
  let bytesLeft = bytesMax;
  return items
    .toSorted((a, b) => Number(failed.has(b.node)) - Number(failed.has(a.node)))
    .filter((item) => bytesLeft > 0 && (bytesLeft -= JSON.stringify(item).length) >= 0);
}
