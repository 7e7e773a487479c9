/** The replicas of one group. Each has its own log, so that the trouble of one touches no other. */
import { REPLICA_CHANNEL } from "../../../firmware/core/group/wire.js";
import type { CommandPayload } from "../../../firmware/core/replica/wire.js";
import type { Group } from "./group.js";
import { messageTo, type Outgoing } from "./outgoing.js";
import { Replica, type ReplicaHost } from "./replica.js";
import type { ReplicaLedger } from "./replica-ledger.js";
import { LOGGED_MAX, type ReplicaDisk, ReplicaLog } from "./replica-log.js";
import { isCommandPayload, parseReport } from "./replica-message.js";
import { exportOf, type ReplicaExport, type ReplicaSummary, summaryOf } from "./replica-summary.js";
import { type Changes, type Command, nameOf, rowKey } from "./rows.js";
import type { Seat } from "./seat.js";

/** Replicas that have readers and no command yet. More are served from their first command. */
const UNSTORED_MAX = 1024;
const SWEEP_PERIOD_MS = 500;
/** How long members get to come back after a start. A board's longest wait to reconnect is shorter. */
const RETURN_MS = 60_000;
export const RETURN_AFTER_RESTORE_MS = 600_000;

export class Replicas {
  private readonly byName = new Map<string, Replica>();
  private readonly disk: ReplicaDisk;
  private readonly host: ReplicaHost;
  private readonly unwritten = new Set<Replica>();
  private readonly unsent = new Set<Replica>();
  private unstoredCount = 0;
  private sweptAtMs: number;
  private restoredAtMs: number | undefined;
  /** Those of which it has been decided whether their apps are told of the restore. */
  private readonly judged = new WeakSet<Replica>();

  constructor(
    private readonly group: Group,
    rows: Map<string, unknown>,
    changes: Changes,
    private readonly ledger: ReplicaLedger,
    startMs: number,
  ) {
    this.sweptAtMs = startMs;
    const seatOf = (id: string, boot: number): Seat | undefined => {
      const seat = group.seats.get(id);
      return seat?.boot === boot ? seat : undefined;
    };
    this.disk = {
      store: (key, row) => changes.set(rowKey(group.name, "replica", key), row),
      ledger,
      salt: () =>
        `${group.row.end} ${this.sweptAtMs} ${[...group.seats.values()].map((s) => s.boot)}`,
    };
    this.host = {
      isSeated: (id, boot) => seatOf(id, boot) !== undefined,
      leaseMsOf: (id, boot) => seatOf(id, boot)?.row.leaseMs ?? 0,
      trackMessageTo: (id, boot) => {
        const { place } = seatOf(id, boot) as Seat;
        return () => seatOf(id, boot)?.hasReadPast(place) ?? false;
      },
      isQuick: (id, nowMs) => group.seats.get(id)?.isQuick(nowMs) ?? false,
      isPending: (id, boot, sequence) =>
        group.pendingCommands.some(
          (c) => c.id === id && c.boot === boot && c.sequence === sequence,
        ),
      inheritedAmong: (name, rows) => {
        const keys = new Set([...rows, ...group.pendingCommands].map(nameOf));
        return group.inherited.flatMap(([each, key]) =>
          each === name && keys.has(key) ? key : [],
        );
      },
      hasRoom: (id) => ledger.shareUsedBy(id) < 1,
      isAwaitingSurvivors: (nowMs) =>
        nowMs <
        Math.max(startMs + RETURN_MS, (this.restoredAtMs ?? -Infinity) + RETURN_AFTER_RESTORE_MS),
    };
    for (const name of rows.keys()) if (!name.includes("/")) this.open(name, rows);
  }

  get isVacant(): boolean {
    return [...this.byName.values()].every(({ log }) => !log.isStored);
  }

  /** Why a command may not be logged, if it may not. */
  refusalOf({ id, name, payload }: Command): string | undefined {
    if (!isCommandPayload(payload)) return "bad command";
    const logged = this.byName.get(name)?.log.commands.length ?? 0;
    const isFull = logged >= LOGGED_MAX || !this.host.hasRoom(id);
    return isFull ? "log full" : undefined;
  }

  /** Its next commands would only wait behind those that have no outcome yet. */
  isBacklogged(name: string): boolean {
    const log = this.byName.get(name)?.log;
    return log !== undefined && log.end - log.digestedEnd > 1;
  }

  /** Commands come once each, stable and in (stamp, id) order. */
  append({ id, boot, sequence, stamp, name, payload, isResent }: Command): void {
    const [version, text] = payload as CommandPayload;
    const replica = this.byName.get(name) ?? this.open(name);
    replica.log.append({ id, boot, sequence, stamp, version, text, isResent });
    this.touch(replica);
  }

  /** False when it is malformed. */
  receive(seat: Seat, fields: unknown[], nowMs: number): boolean {
    const report = parseReport(fields);
    if (!report) return false;
    let replica = this.byName.get(report.name);
    if (!replica && this.unstoredCount++ >= UNSTORED_MAX) return true;
    replica ??= this.open(report.name);
    replica.hear(seat.id, seat.boot, report, nowMs);
    this.touch(replica);
    return true;
  }

  sweep(nowMs: number): void {
    if (nowMs - this.sweptAtMs < SWEEP_PERIOD_MS) return;
    this.sweptAtMs = nowMs;
    this.unstoredCount = 0;
    for (const [name, replica] of this.byName) {
      if (!replica.log.isStored && replica.live.length === 0) this.byName.delete(name);
      else if (!replica.log.isStored) this.unstoredCount++;
      this.judgeRestore(replica, nowMs);
      if (replica.sweep(nowMs)) this.touch(replica);
    }
  }

  /** The file is known to have lost writes. */
  noteRestore(nowMs: number): void {
    this.restoredAtMs ??= nowMs;
  }

  /** Call it as the changes so far go to the disk, and call its result once they are there. */
  markWrite(): () => void {
    const written = Array.from(this.unwritten, (each) => [each, each.log.markWrite()] as const);
    // A write that fails is never confirmed, so they stay until one is.
    return () => {
      for (const [replica, confirm] of written) {
        if (confirm()) this.unwritten.delete(replica);
        this.unsent.add(replica);
      }
    };
  }

  takeMessages(nowMs: number): Outgoing[] {
    const messages: Outgoing[] = [];
    for (const replica of this.unsent) {
      for (const [reader, answer] of replica.takeAnswers(nowMs)) {
        messages.push(messageTo(this.group.name, reader, REPLICA_CHANNEL, answer));
      }
    }
    this.unsent.clear();
    return messages;
  }

  /** By name. */
  summaries(nowMs: number): ReplicaSummary[] {
    return [...this.byName.keys()]
      .sort()
      .map((name) => summaryOf(this.byName.get(name) as Replica, this.ledger, nowMs));
  }

  newestValueOf(name: string): Replica["value"] {
    return this.byName.get(name)?.value;
  }

  exportOf(name: string): ReplicaExport | undefined {
    const replica = this.byName.get(name);
    return replica && exportOf(replica);
  }

  /** Its members go back to their `initial`. False if there is no such replica. */
  reset(name: string, nowMs: number): boolean {
    const replica = this.byName.get(name);
    if (!replica) return false;
    replica.reset(nowMs);
    this.judged.add(replica);
    this.touch(replica);
    return true;
  }

  /** With no member that was running before, nobody can say what followed the backup. */
  private judgeRestore(replica: Replica, nowMs: number): void {
    if (this.restoredAtMs === undefined || this.judged.has(replica)) return;
    const { live } = replica;
    const waitMs = Math.max(...live.map(({ leaseMs }) => leaseMs));
    if (live.length === 0 || nowMs < this.restoredAtMs + waitMs) return;
    this.judged.add(replica);
    if (replica.hasSurvivor) return;
    const text = `any that followed command ${replica.endAtStart}: the gateway's file went back, and no member has them`;
    replica.reportLoss(text, nowMs);
    this.touch(replica);
  }

  private open(name: string, rows: Map<string, unknown> = new Map()): Replica {
    const replica = new Replica(new ReplicaLog(name, rows, this.disk), this.host);
    this.byName.set(name, replica);
    return replica;
  }

  private touch(replica: Replica): void {
    if (!replica.log.isDurable) this.unwritten.add(replica);
    this.unsent.add(replica);
  }
}
