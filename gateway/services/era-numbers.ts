/**
 * Chooses the eras' numbers. The data folder may be an old copy, or a new one in place of a lost
 * one, and nothing in it need say so. So no run just counts on from what it finds.
 *
 * On a synchronised host an era is the date, which is above whatever was served before it. Otherwise
 * a run's eras start a random gap above all that is known. Two runs that start from the same number
 * then share an era by a chance of one in `ERA_GAP_MAX` for each era that they use.
 */
import type { HostClocks } from "./host-clocks.js";

export const ERA_GAP_MAX = 1_000_000;
/** Eras count milliseconds from here, and not from 1970, since each digit costs a board memory. */
const ERA_ZERO_MS = Date.UTC(2025, 0);
/** Neither a date nor a node lifts an era past this. Older boards refuse a stamp whose era is above its time. */
const DATED_ERA_MAX = 1.5e12;

/** What the lost runs of a folder can have added, at 200 starts. */
const LOST_GAPS_MAX = 100 * ERA_GAP_MAX;
/** How far behind an unconfirmed date is taken to be, at most. */
const STALE_MS_MAX = 20 * 365 * 86_400_000;
/** Each lift ends an era. A second lets a node follow a replay of its own. */
const LIFTS_PER_NODE_MAX = 2;
const NODES_MAX = 64;

function eraAt(dateMs: number): number {
  return Math.min(Math.max(Math.floor(dateMs - ERA_ZERO_MS), 0), DATED_ERA_MAX);
}

export class EraNumbers {
  /** Whether one of this run's eras has been lifted to a confirmed date. */
  isDated = false;
  readonly #host: HostClocks;
  readonly #highestAtStart: number;
  /** Those that have shown a higher era, and the last that each showed. */
  readonly #nodesById = new Map<string, { era: number; lifts: number }>();
  #highest: number;
  /** The era in hand. Numbers that follow it are this run's own. */
  #own: number | undefined;

  constructor(host: HostClocks, highestEra: number) {
    this.#host = host;
    this.#highest = this.#highestAtStart = highestEra;
  }

  /** `reserve` takes the least that will do. `dateMs` is the wall clock, if it is confirmed. */
  take(
    dateMs: number | undefined,
    reserve: (least: number) => number | undefined,
  ): number | undefined {
    const era = reserve(this.#least(dateMs === undefined ? 0 : eraAt(dateMs)));
    if (era === undefined) return undefined;
    this.isDated ||= dateMs !== undefined;
    this.#own = this.#highest = era;
    return era;
  }

  /**
   * True if the next era will be above one that a node has shown. The limit does not move with the
   * eras that are believed, so a faulty node cannot climb on its own word. Two nodes that show one
   * era go further, since a lost run may have had a date in the future.
   */
  believe(id: string, era: number, wallMs: number): boolean {
    if (era <= this.#highest) return false;
    const node = this.#nodesById.get(id) ?? { era, lifts: 0 };
    if (this.#nodesById.size < NODES_MAX) this.#nodesById.set(id, node);
    if (node.lifts === LIFTS_PER_NODE_MAX || !this.#nodesById.has(id)) return false;
    node.era = era;
    const isSeconded = [...this.#nodesById.values()].some(
      (each) => each !== node && each.era === era,
    );
    const staleMs = this.#host.daemon().synchronised ? 0 : STALE_MS_MAX;
    const latestEra = Math.min(isSeconded ? Infinity : eraAt(wallMs) + staleMs, DATED_ERA_MAX);
    if (era > Math.max(latestEra, this.#highestAtStart) + LOST_GAPS_MAX) return false;
    node.lifts += 1;
    this.#highest = era;
    return true;
  }

  #least(datedEra: number): number {
    if (datedEra > this.#highest) {
      // A clock that is set by hand may be set to the same date twice, and rivals may start together.
      if (this.#host.daemon().synchronised && !this.#host.mayHaveRivals) return datedEra;
    } else if (this.#own === this.#highest) {
      return this.#highest + 1;
    }
    return Math.max(datedEra, this.#highest) + 1 + this.#host.randomBelow(ERA_GAP_MAX);
  }
}
