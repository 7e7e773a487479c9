/** The losses of one replica. They are stored, so that a restart keeps none from an app or the operator. */
import type { ReplicaLog } from "./replica-log.js";

export interface LossRow {
  text: string;
  /** The members that have still to hear of it, however late they come, and those that have. */
  owedIds: string[];
  toldIds: string[];
  /** The operator no longer sees it, and members that are new since are not told. */
  isOld?: boolean;
}

/** A loss cannot be mended, so it is shown only for long enough to be seen. */
export const INCIDENT_SHOWN_MS = 3_600_000;
const LOSSES_MAX = 8;
const TOLD_MAX = 64;

export class Losses {
  private shownUntilMs: number;

  constructor(
    private readonly log: ReplicaLog,
    nowMs: number,
  ) {
    this.shownUntilMs = nowMs + INCIDENT_SHOWN_MS;
  }

  get shown(): string[] {
    return this.rows.flatMap(({ text, isOld }) => (isOld ? [] : text));
  }

  private get rows(): LossRow[] {
    return this.log.head.losses ?? [];
  }

  report(which: string, nowMs: number): void {
    const text = `commands lost: ${which}`;
    const owedIds = this.log.head.sizesMax.map(([id]) => id);
    this.shownUntilMs = nowMs + INCIDENT_SHOWN_MS;
    this.store([...this.rows.filter((row) => row.text !== text), { text, owedIds, toldIds: [] }]);
  }

  /** The oldest that this member's app has not had. */
  owedTo(id: string): string | undefined {
    const isOwed = ({ owedIds, toldIds, isOld }: LossRow): boolean =>
      owedIds.includes(id) || (!isOld && !toldIds.includes(id) && toldIds.length < TOLD_MAX);
    return this.rows.find(isOwed)?.text;
  }

  noteTold(id: string, notice: string): void {
    const row = this.rows.find(({ text }) => text === notice);
    if (!row) return;
    row.owedIds = row.owedIds.filter((each) => each !== id);
    row.toldIds = [...row.toldIds, id].slice(-TOLD_MAX);
    this.store(this.rows);
  }

  sweep(nowMs: number): void {
    if (nowMs < this.shownUntilMs || this.shown.length === 0) return;
    this.store(this.rows.map((row) => ({ ...row, isOld: true })));
  }

  private store(rows: LossRow[]): void {
    const kept = rows.filter(({ isOld, owedIds }) => !isOld || owedIds.length > 0);
    this.log.head.losses = kept.length > 0 ? kept.slice(-LOSSES_MAX) : undefined;
    this.log.storeHead();
  }
}
