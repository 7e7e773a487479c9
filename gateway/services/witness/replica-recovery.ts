/**
 * What a restore has cost one replica. A member knows of every command that was acknowledged to it,
 * so nothing is lost if each comes back with its memory, and the file then holds all that it knows.
 * In any other case, the apps and the operator are told.
 */
import { NO_DIGEST, SETTLED } from "../../../firmware/core/replica/wire.js";
import { type Epoch, type Kinship, kinshipOf, type Lineage, textOf } from "./replica-epochs.js";
import type { CommandRow, ReplicaLog } from "./replica-log.js";
import type { Losses } from "./replica-losses.js";
import type { ReplicaReport } from "./replica-message.js";
import type { Reader } from "./replica-reader.js";
import type { Upload } from "./replica-upload.js";
import { RESTORE_RECENT_MS, type Start } from "./start.js";

/** Stored from a restore until a loss is reported, or the restore is no longer recent. */
export interface DoubtRow {
  /** Commands up to here are safe. */
  after: number;
  /** The members that have come back, and know of nothing that the file lacks. */
  clearedIds: string[];
  /** It began before any member was heard, so none has read the log since without ending it. */
  isFromStart?: boolean;
}

/** What a recovery needs to know of its group. */
export interface RecoveryHost {
  readonly start: Pick<Start, "followsLastRun" | "isCopy">;
  /** That boot's mark showed that it was running before the file went back. */
  hasProvedRestore(id: string, boot: number): boolean;
  /** A member knows of commands that the file lacks. */
  noteRestore(nowMs: number): void;
  /** Takes those commands out of the group's order that are for this replica and fail the test. */
  keepPending(name: string, keeps: (command: Origin) => boolean): void;
}

export type Origin = Pick<
  CommandRow,
  "id" | "stamp" | "epoch" | "resentStamp" | "isVouched" | "acknowledgedAs"
>;

interface Memory {
  lineage: Lineage;
  report: ReplicaReport;
  waitsUntilMs: number;
}

/** How long members get to come back after a start. A board's longest wait to reconnect is shorter. */
export const RETURN_MS = 60_000;
const CLEARED_MAX = 64;

export class Recovery {
  /** What each survivor knew when it was first heard, by its id. */
  private readonly memories = new Map<string, Memory>();
  /** A member has come that cannot tell what it had read before. */
  private hasMetStranger = false;
  private hasDoubted = false;
  private hasRecovered = false;

  constructor(
    private readonly log: ReplicaLog,
    private readonly losses: Losses,
    private readonly host: RecoveryHost,
    private doubtedSinceMs: number,
  ) {}

  /** The file is known to have lost writes, and some may have been this replica's. */
  doubt(nowMs: number): void {
    const { head } = this.log;
    const { followsLastRun, isCopy } = this.host.start;
    if (this.hasDoubted) return;
    this.hasDoubted = true;
    // Otherwise, a doubt that the file has is of an earlier restore.
    if (head.doubt && followsLastRun) return;
    const after = Math.min(head.doubt?.after ?? Infinity, this.log.atStart.end);
    head.doubt = { after, clearedIds: [], isFromStart: isCopy || undefined };
    this.doubtedSinceMs = nowMs;
    this.log.storeHead();
  }

  /** Call it at a boot's first report. */
  meet(reader: Reader, nowMs: number): void {
    const { id, boot, leaseMs, report } = reader;
    const lineage = this.isWrittenOff(reader) ? undefined : report.lineage;
    const { head } = this.log;
    const { epochs, end } = this.log.atStart;
    const kinship = lineage && kinshipOf(epochs, end, epochs, lineage);
    const knowsMore = kinship?.isHeld === false;
    if (knowsMore && !this.log.kinshipOf(lineage).isHeld) {
      this.host.noteRestore(nowMs);
      this.doubt(nowMs);
      if (head.doubt && kinship.fork >= 0 && !this.hasRecovered)
        head.doubt.after = Math.min(head.doubt.after, kinship.fork);
    }
    const isSurvivor = knowsMore || head.doubt?.isFromStart || this.host.hasProvedRestore(id, boot);
    if (lineage && isSurvivor) {
      if (this.memories.size >= CLEARED_MAX) this.hasMetStranger = true;
      else this.memories.set(id, { lineage, report, waitsUntilMs: nowMs + leaseMs });
    } else if (!this.memories.has(id) && !head.doubt?.clearedIds.includes(id)) {
      this.hasMetStranger = true;
    }
  }

  /** Reading on would make it forget what it knows, while nobody has been told. */
  isWaiting(id: string): boolean {
    const { doubt } = this.log.head;
    return doubt !== undefined && this.memories.has(id) && !doubt.clearedIds.includes(id);
  }

  /** True if it has reported a loss. `isRecovering` while a member's state is on its way. */
  judge(nowMs: number, isRecovering: boolean): boolean {
    const { log } = this;
    const { doubt, sizesMax } = log.head;
    if (!doubt) return false;
    let isLoss = this.hasMetStranger;
    for (const [id, { lineage, report, waitsUntilMs }] of this.memories) {
      if (doubt.clearedIds.includes(id)) continue;
      if (log.kinshipOf(lineage).isHeld) {
        doubt.clearedIds.push(id);
        log.storeHead();
        this.compareWithBase(id, report, nowMs);
      } else isLoss ||= nowMs >= waitsUntilMs && !isRecovering;
    }
    const doubtedMs = nowMs - this.doubtedSinceMs;
    if (doubtedMs >= RETURN_MS && !isRecovering) {
      isLoss ||= doubt.clearedIds.length === 0;
      isLoss ||= sizesMax.some(([id]) => !doubt.clearedIds.includes(id));
    }
    if (!isLoss && doubtedMs < RESTORE_RECENT_MS) return false;
    this.endDoubt();
    const cause = "the gateway's file went back, and not every member remembers what it had read";
    const which = `any that followed command ${doubt.after}, if there were any`;
    if (isLoss) this.losses.report(`${which}: ${cause}`, nowMs);
    return isLoss;
  }

  endDoubt(): void {
    this.hasDoubted ||= this.log.head.doubt !== undefined;
    this.log.head.doubt = undefined;
    this.log.storeHead();
  }

  isWrittenOff({ id, report: { lineage } }: Reader): boolean {
    const { writtenOff = [] } = this.log.head;
    return writtenOff.some((each) => each[0] === id && lineage && each[1] === textOf(lineage));
  }

  writeOff({ id, report }: Reader): void {
    const { head } = this.log;
    const others = (head.writtenOff ?? []).filter(([each]) => each !== id).slice(1 - CLEARED_MAX);
    head.writtenOff = [...others, [id, textOf(report.lineage as Lineage)]];
    this.log.storeHead();
  }

  /** Its history cannot be joined to the file's, which stands. */
  giveUpOn({ id, report }: Reader, { fork }: Kinship, nowMs: number): void {
    const lineage = report.lineage as Lineage;
    const which = fork < 0 ? `some up to ${lineage.end}` : `${fork + 1} to ${lineage.end}`;
    this.losses.report(`${which}, which ${id} had and the gateway's file does not`, nowMs);
    if (!this.isWaiting(id)) return;
    this.log.head.doubt?.clearedIds.push(id);
    this.log.storeHead();
  }

  /**
   * Goes on from a state that covers commands which the file has lost. Those taken since follow it,
   * unless the state may have them already. Returns the news for the operator.
   */
  recover({ reader, position, text }: Upload, nowMs: number): string {
    const { log, losses } = this;
    const lineage = reader.report.lineage as Lineage;
    const kinship = log.kinshipOf(lineage);
    const { fork, sharedIndex, isUnproven } = kinship;
    const laterTags = log.head.epochs.slice(sharedIndex + 1).map(({ tag }) => tag);
    const lastShared = log.head.epochs[sharedIndex] as Epoch | undefined;
    const wentOn = lineage.epochs.some(({ tag, end }) => tag === lastShared?.tag && end > fork);
    // After an earlier recovery, commands may be stamped below the state that they follow.
    const stampAtFork = log.stampAt(fork);
    const doubtedIds = new Set<string>();
    const keeps = ({ id, stamp, epoch = "", resentStamp, ...row }: Origin): boolean => {
      const wasPending = !laterTags.includes(epoch);
      // An earlier run took it, and its submitter, which never heard, may have sent it to that history too.
      const mayBeResentThere =
        lineage.resentAt > fork &&
        !(wasPending || row.isVouched || row.acknowledgedAs) &&
        log.atStart.epochs.some(({ tag }) => tag === epoch);
      // A log takes commands in the order of their stamps, and never lowers one.
      const isAfter = (resentStamp ?? (wasPending ? stamp : Infinity)) > lineage.stamp;
      if (isAfter && !mayBeResentThere) return true;
      // One that was pending in the backup was passed by then, in any history that had it pending.
      const isCovered =
        wasPending &&
        stamp >= stampAtFork &&
        stamp <= lineage.stamp &&
        (wentOn || epoch !== lastShared?.tag);
      if (!isCovered) doubtedIds.add(id);
      return false;
    };
    this.host.keepPending(log.name, keeps);
    const carried = log.after(fork).filter(keeps);
    // The lineage may reach beyond what the member could read.
    const version = position < lineage.end ? reader.report.version : Infinity;
    const base = {
      position,
      text,
      version: Math.min(version, lineage.version),
      stamp: lineage.stamp,
      owner: reader.id,
    };
    log.graft(base, lineage, kinship, carried);
    if (log.head.doubt) log.head.doubt.after = position;
    this.hasRecovered = true;
    if (isUnproven) {
      const cause = `the backup is too old to tell whether ${reader.id} had them`;
      losses.report(`perhaps some up to ${fork}: ${cause}`, nowMs);
    }
    if (doubtedIds.size > 0) {
      const ids =
        [...doubtedIds].slice(0, 3).join(", ") + (doubtedIds.size > 3 ? " and others" : "");
      losses.report(
        `perhaps what ${ids} had in flight, which was dropped lest it count twice`,
        nowMs,
      );
    }
    return `commands ${fork + 1} to ${position} came back from ${reader.id}`;
  }

  /** A state that came back may have been a member's own try, which the lost file did not take. */
  private compareWithBase(
    id: string,
    { position, digest, outcome }: ReplicaReport,
    nowMs: number,
  ): void {
    const { base, baseDigest } = this.log;
    if (position !== base.position || outcome !== SETTLED) return;
    if (baseDigest === NO_DIGEST || digest === baseDigest) return;
    const cause = `${id} had another state than the one that came back`;
    this.losses.report(`perhaps ${position}, where ${cause}`, nowMs);
  }
}
