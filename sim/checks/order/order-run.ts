/** What a run's stamping boards share. It exists only once a board has attached the module. */
import { NODES_MAX } from "../../../firmware/core/limits.js";
import type { Stamp } from "../../../firmware/core/order-api.js";
import { type Anomalies, noAnomalies } from "./anomalies.js";
import { emptyLine, type Line, type Occurrence, type Point } from "./graph.js";
import { Recent } from "../common/recent.js";
import type { Trial } from "../common/check.js";
import type { Origin } from "../../engine/broker.js";
import type { OrderRecord } from "./record.js";

/** A stamp that is observed later than this many events counts as a stranger's. */
const OBSERVABLE_EVENTS = 4096;

/** A new stamp is compared with the ends of this many other eras. */
const COMPARED_ERAS = 3;

export type OrderTrial = Trial<"causality" | "bounds">;

export interface OrderOptions {
  /** Called for each stamped event, causes before their effects. */
  onOrder?: (record: OrderRecord) => void;
}

export class OrderRun {
  readonly anomalies: Anomalies = noAnomalies();
  /** By `labelOf`, for stamps that travel by the app's own means. */
  readonly occurrences = new Recent<Occurrence>(OBSERVABLE_EVENTS);
  /** The stamped sends of each write, by topic and payload. They live as long as any copy of it. */
  readonly sends = new WeakMap<Origin, Map<string, Occurrence>>();
  /** The ids in the stamps of nodes that are no boards of this run. */
  readonly outsideIds = new Set<string>();
  eventCount = 0;
  private readonly replacedIds = new Set<string>();
  private readonly linesById = new Map<string, Line>();
  private readonly lines: Line[] = [];
  /** By era, its first and last stamp in true time. The era that stamped last comes last. */
  private readonly endsByEra = new Map<number, [first: Point, last: Point]>();

  constructor(
    readonly trial: OrderTrial,
    readonly options: OrderOptions,
  ) {}

  hasLine(id: string): boolean {
    return this.linesById.has(id);
  }

  lineOf(id: string, isBlank: boolean): Line {
    const known = this.linesById.get(id);
    if (known && !(isBlank && known.wasMarked)) return known;
    if (known) this.replacedIds.add(id);
    const line = emptyLine(id);
    this.linesById.set(id, line);
    this.lines.push(line);
    return line;
  }

  /** Whether `own` may have lost its entry for `other`: at the limit of ids, or to another life's. */
  mayForget(own: Line, other: Line): boolean {
    if (own === other) return false;
    const { whole } = own.past;
    const idCount = whole.size + (whole.has(own) ? 0 : 1) + this.outsideIds.size;
    return (
      idCount > NODES_MAX ||
      (this.replacedIds.has(other.id) &&
        [own, ...whole.keys()].some((line) => line !== other && line.id === other.id))
    );
  }

  /** Notes a stamp, and gives those of other eras that a wrong verdict is likeliest to involve. */
  endsOfOtherEras(point: Point): Point[] {
    const { era } = point.stamp;
    if (era === undefined || point.isWaived) return [];
    const [first = point] = this.endsByEra.get(era) ?? [];
    this.endsByEra.delete(era);
    const others = [...this.endsByEra.values()].slice(-COMPARED_ERAS).flat();
    this.endsByEra.set(era, [first, point]);
    return others;
  }

  /**
   * The lines to check a new stamp against: those in its past, those that it names, and one more in
   * turn. All of them would cost a fleet of separate boards the square of its size.
   */
  linesAround(own: Line, stamp: Stamp): Set<Line> {
    return new Set([
      own,
      ...own.past.whole.keys(),
      ...Object.keys(stamp.vector).flatMap((id) => this.linesById.get(id) ?? []),
      this.lines[this.eventCount % this.lines.length],
    ]);
  }
}

/** Tells which event a stamp in an app's hands came from. One that the app altered matches none. */
export function labelOf({ node, life = "", lamport, vector }: Stamp): string {
  // Lua keeps no order among a table's keys.
  const ids = Object.keys(vector).sort();
  return JSON.stringify([node, life, lamport, ids, ids.map((id) => vector[id])]);
}
