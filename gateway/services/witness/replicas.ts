/** The replicas of one group. Each has its own log, so that the trouble of one touches no other. */
import { REPLICA_CHANNEL } from "../../../firmware/core/group/wire.js";
import {
  type AnswerFields,
  type CommandPayload,
  NO_LIMIT,
  NO_SEQUENCE,
  NOTHING,
} from "../../../firmware/core/replica/wire.js";
import type { Group } from "./group.js";
import { messageTo, type Outgoing } from "./outgoing.js";
import { Replica, type ReplicaHost } from "./replica.js";
import type { ReplicaLedger } from "./replica-ledger.js";
import { LOGGED_MAX, type ReplicaDisk, ReplicaLog } from "./replica-log.js";
import { isCommandPayload, parseReport, type ReplicaReport } from "./replica-message.js";
import type { Reader } from "./replica-reader.js";
import { RETURN_MS } from "./replica-recovery.js";
import { exportOf, type ReplicaExport, type ReplicaSummary, summaryOf } from "./replica-summary.js";
import { type Changes, type Command, rowKey } from "./rows.js";
import type { Seat } from "./seat.js";
import { RESTORE_RECENT_MS, type Start } from "./start.js";

/** There may be thousands of replicas, so they are swept less often than the seats. */
const REPLICA_SWEEP_PERIOD_MS = 500;
/** How long members get to come back after a restore, and then to name the replicas that they have. */
const RETURN_AFTER_RESTORE_MS = 600_000;
/** What a reader of a replica that is not stored counts beyond its text. */
const READER_BYTES = 2000;
const NO_ROOM =
  "out of memory: this login holds too much at the gateway, in replicas that have no command";

export class Replicas {
  private readonly byName = new Map<string, Replica>();
  private readonly disk: ReplicaDisk;
  private readonly host: ReplicaHost;
  private readonly unwritten = new Set<Replica>();
  private readonly unsent = new Set<Replica>();
  private readonly refusals: Outgoing[] = [];
  private sweptAtMs: number;
  private restoredAtMs: number | undefined;
  /** When each member first spoke of a replica, while a restore was recent. */
  private readonly returnedAtMs = new Map<string, number>();

  constructor(
    private readonly group: Group,
    rows: Map<string, unknown>,
    changes: Changes,
    private readonly ledger: ReplicaLedger,
    private readonly start: Start,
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
      keepPending: (name, keeps) => group.takePending((each) => each.name === name && !keeps(each)),
      start,
      hasProvedRestore: (id, boot) => group.hasProvedRestore(id, boot),
      noteRestore: (nowMs) => group.noteRestore(nowMs),
      hasRoom: (id) => ledger.disk.usedBy(id) < 1,
      mayHoldMore: (id) => ledger.memory.usedBy(id) < 1,
      isAwaitingSurvivors: (nowMs) =>
        nowMs <
        Math.max(startMs + RETURN_MS, (this.restoredAtMs ?? -Infinity) + RETURN_AFTER_RESTORE_MS),
    };
    for (const name of rows.keys()) if (!name.includes("/")) this.open(name, startMs, rows);
  }

  get isVacant(): boolean {
    return [...this.byName.values()].every(({ log }) => !log.isStored);
  }

  /** Notes the epoch of a command that is to be logged. Returns why it may not be, if it may not. */
  take(command: Command, nowMs: number): string | undefined {
    const { id, name, payload } = command;
    if (!isCommandPayload(payload)) return "bad command";
    const logged = this.byName.get(name)?.log.commands.length ?? 0;
    if (logged >= LOGGED_MAX || !this.host.hasRoom(id)) return "log full";
    if (command.resentStamp !== undefined && this.restoredAtMs !== undefined)
      return "unknown outcome";
    command.epoch = this.replicaFor(id, name, nowMs).log.takeEpoch(id);
    return undefined;
  }

  /** Its next commands would only wait behind those that have no outcome yet. */
  isBacklogged(name: string): boolean {
    const log = this.byName.get(name)?.log;
    return log !== undefined && log.end - log.digestedEnd > 1;
  }

  /** Commands come once each, stable and in (stamp, id) order. */
  append({ name, payload, ...row }: Command): void {
    const [version, text] = payload as CommandPayload;
    const replica = this.byName.get(name) ?? this.open(name, this.sweptAtMs);
    replica.log.append({ ...row, version, text });
    this.touch(replica);
  }

  /** False when it is malformed. */
  receive(seat: Seat, fields: unknown[], nowMs: number): boolean {
    const report = parseReport(fields);
    if (!report) return false;
    const known = this.byName.get(report.name);
    const isCharged = !known?.log.isStored && !known?.readers.has(seat.id);
    if (isCharged && !this.host.mayHoldMore(seat.id)) return this.refuse(seat, report);
    const replica = this.replicaFor(seat.id, report.name, nowMs);
    const before = [...replica.readers.values()];
    replica.hear(seat.id, seat.boot, report, nowMs);
    this.charge(replica, new Set([...before, ...replica.readers.values()]));
    this.touch(replica);
    return true;
  }

  sweep(nowMs: number): void {
    if (nowMs - this.sweptAtMs < REPLICA_SWEEP_PERIOD_MS) return;
    this.sweptAtMs = nowMs;
    for (const [name, replica] of this.byName) {
      if (replica.sweep(nowMs)) this.touch(replica);
      if (!replica.log.isStored && replica.live.length === 0) this.byName.delete(name);
      this.charge(replica, replica.readers.values());
    }
  }

  /** Gives back what its members are charged, as the group is erased. */
  erase(): void {
    const replicas = [...this.byName.values()];
    this.byName.clear();
    for (const replica of replicas) this.charge(replica, replica.readers.values());
  }

  /** The file is known to have lost writes. */
  noteRestore(nowMs: number): void {
    this.restoredAtMs ??= nowMs;
    for (const replica of this.byName.values()) replica.recovery.doubt(nowMs);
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
    const messages = this.refusals.splice(0);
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
    this.touch(replica);
    return true;
  }

  /**
   * One that the file lacks may have been made after the backup. A member would then name it soon
   * after it has come back, so one that it names later is new.
   */
  private replicaFor(id: string, name: string, nowMs: number): Replica {
    const isRecent =
      this.start.isRestoreRecent ||
      (this.restoredAtMs !== undefined && nowMs < this.start.atMs + RESTORE_RECENT_MS);
    if (!isRecent) this.returnedAtMs.clear();
    else if (!this.returnedAtMs.has(id)) this.returnedAtMs.set(id, nowMs);
    const known = this.byName.get(name);
    if (known) return known;
    const replica = this.open(name, nowMs);
    const returnedAtMs = this.returnedAtMs.get(id) ?? -Infinity;
    if (nowMs < returnedAtMs + RETURN_AFTER_RESTORE_MS) replica.recovery.doubt(nowMs);
    return replica;
  }

  /** A member answers a notice at once, so every other serial goes without one. */
  private refuse(seat: Seat, { name, serial }: ReplicaReport): true {
    const answer: AnswerFields = [
      name,
      serial,
      "",
      0,
      NO_LIMIT,
      0,
      0,
      NO_SEQUENCE,
      NO_ROOM,
      NOTHING,
      0,
      NO_LIMIT,
    ];
    if (serial % 2 === 0)
      this.refusals.push(messageTo(this.group.name, seat, REPLICA_CHANNEL, answer));
    return true;
  }

  /** Brings what each is charged up to what the replica holds for it, beyond what is stored. */
  private charge(replica: Replica, readers: Iterable<Reader>): void {
    const { log, upload, value } = replica;
    for (const reader of readers) {
      const isKept =
        this.byName.get(log.name) === replica && replica.readers.get(reader.id) === reader;
      let bytes = upload?.reader === reader ? upload.text.length : 0;
      if (!log.isStored)
        bytes += READER_BYTES + reader.report.piece.length + (value?.text.length ?? 0);
      if (!isKept) bytes = 0;
      this.ledger.memory.charge(reader.id, bytes - reader.heldBytes);
      reader.heldBytes = bytes;
    }
  }

  private open(name: string, nowMs: number, rows: Map<string, unknown> = new Map()): Replica {
    const replica = new Replica(new ReplicaLog(name, rows, this.disk), this.host, nowMs);
    this.byName.set(name, replica);
    return replica;
  }

  private touch(replica: Replica): void {
    if (!replica.log.isDurable) this.unwritten.add(replica);
    this.unsent.add(replica);
  }
}
