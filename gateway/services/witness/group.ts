/**
 * The witness of one group. It seats members, puts their operations in one order, and sums up their
 * acknowledgements as horizons. docs/internals/group-protocol.md argues why that is safe.
 */
import {
  BEATS_PER_LEASE,
  COMMAND,
  DISK_FULL,
  LEAVE,
  MEMBERS_MAX,
  NOTE,
  NOTES_CHANNEL,
  type Operation,
  OPERATIONS_MAX,
  REPLICA_CHANNEL,
  SEAT_CHANNEL,
} from "../../../firmware/core/group/wire.js";
import { LockQueues } from "./lock-queues.js";
import type { ChannelReport, MemberReport } from "./member-message.js";
import { Notes } from "./notes.js";
import { messageTo, type Outgoing, refusalFor } from "./outgoing.js";
import type { ReplicaLedger } from "./replica-ledger.js";
import { Replicas } from "./replicas.js";
import {
  type Changes,
  type Command,
  compareTurns,
  type GroupRows,
  nameOf,
  rowKey,
} from "./rows.js";
import { type BootRow, Seat, type StoredSeat } from "./seat.js";
import { RESTORE_LEAP, type Start } from "./start.js";

export interface GroupRow {
  /** The mark: a counter that every change raises, and that tokens are drawn from. */
  end: number;
  highestStamp: number;
  horizon: number;
  /** Once it has, an unknown boot may be one whose row was dropped. */
  hasForgotten?: boolean;
  notesDroppedUpTo?: number;
  /** Notes below this mark may have gone with a restore, after some members had read them. */
  notesGapAt?: number;
  /** The login whose share of the groups this one counts against. */
  founder?: string;
}

const FORMER_BOOTS_MAX = 1000;
/** As the order module's limit: one absurd stamp must not drag every member's clock along. */
const STAMP_LEAD_MAX = 5e11;
/** Between two whole stamps there is room for all that every member can have waiting. */
const STAMP_STEP = 1 / (2 * MEMBERS_MAX * OPERATIONS_MAX);
/** A member keeps an operation from its horizon for no more of its own leases than this. */
const HOLD_LEASES_MAX = 2;
/** A member that is on its way in is awaited until its next heartbeat, which may be half of one late. */
const AWAITED_LEASES_MAX = 1.5 / BEATS_PER_LEASE;

export class Group {
  readonly seats = new Map<string, Seat>();
  readonly row: GroupRow;
  readonly locks: LockQueues;
  readonly notes: Notes;
  readonly replicas: Replicas;
  /** Logged, and not yet stable. */
  pendingCommands: Command[];
  /** When another boot last asked for a member's id, by that id. */
  readonly rivals = new Map<string, number>();
  /**
   * By id, until when the horizon waits for a member that has no seat or is on trial. What it has
   * asked meanwhile may have caused another's request.
   */
  private readonly awaitedUntilMs = new Map<string, number>();
  private readonly markAtStart: number;
  /** This run's marks are above it. */
  private readonly runsMarkFloor: number;
  private isRestored = false;
  private stored: { mark: number; highestStamp: number };
  /** By `id boot`, oldest first. */
  private readonly formerBoots = new Map<string, BootRow>();
  /** Those of the boots that have been heard in this run. */
  private readonly heardRows = new WeakSet<BootRow>();
  /** The boots whose marks have shown that the file has lost writes, by id. */
  private readonly provers = new Map<string, number>();
  private longestLeaseMs = 0;
  /** The requests and commands that no horizon has passed yet. */
  private unstable: { stamp: number; sinceMs: number }[];
  private readonly refusals: Outgoing[] = [];

  constructor(
    readonly name: string,
    rows: GroupRows,
    private readonly changes: Changes,
    private readonly start: Start,
    ledger: ReplicaLedger,
    nowMs: number,
  ) {
    this.row = rows.group.get("") as GroupRow;
    this.markAtStart = this.row.end;
    this.runsMarkFloor = Math.max(this.row.end, start.markFloor);
    this.stored = { mark: this.row.end, highestStamp: this.row.highestStamp };
    this.locks = new LockQueues(name, rows.request, changes, () => this.nextMark());
    this.notes = new Notes(this, rows.note, changes);
    this.pendingCommands = [...rows.command.values()] as Command[];
    this.unstable = [...this.pendingCommands, ...[...this.locks.queues.values()].flat()]
      .filter(({ stamp }) => stamp > this.row.horizon)
      .map(({ stamp }) => ({ stamp, sinceMs: nowMs }));
    const boots = [...(rows.boot as Map<string, BootRow>)];
    for (const [key, row] of boots.sort((a, b) => a[1].stream - b[1].stream)) {
      this.longestLeaseMs = Math.max(this.longestLeaseMs, row.leaseMs);
      if (row.isMember) this.reseat(key, row, nowMs);
      else this.formerBoots.set(key, row);
    }
    this.replicas = new Replicas(this, rows.replica, changes, ledger, start, nowMs);
    // Nobody can tell whether a stored grant ended in what the file lacks.
    if (start.past !== "whole") this.locks.revokeUpTo(this.markAtStart);
  }

  isBelieved(mark: number): boolean {
    return mark <= Math.max(this.row.end, this.start.believedMarkMax(this.markAtStart));
  }

  /** True when the member's mark shows that the file has lost writes. Call it before `receive`. */
  weighMark(id: string, { boot, mark }: MemberReport, nowMs: number): boolean {
    const row = this.rowOf(id, boot);
    if (mark <= this.markAtStart || (row && this.heardRows.has(row))) return false;
    const mayBeOfThisRun = !row && (this.row.hasForgotten || this.start.past === "whole");
    if (mayBeOfThisRun && mark > this.runsMarkFloor && mark <= this.row.end) return false;
    this.noteRestore(nowMs);
    this.riseAbove(Math.min(mark, this.start.believedMarkMax(this.markAtStart)));
    this.provers.set(id, boot);
    return true;
  }

  hasProvedRestore(id: string, boot: number): boolean {
    return this.provers.get(id) === boot;
  }

  /** The file is known to have lost writes. */
  noteRestore(nowMs: number): void {
    if (this.isRestored) return;
    this.isRestored = true;
    const seated = Array.from(this.seats.values(), (seat) => [keyOf(seat), seat.row] as const);
    for (const [key, row] of [...seated, ...this.formerBoots]) {
      if (this.heardRows.has(row)) continue;
      row.isStale = true;
      this.changes.set(rowKey(this.name, "boot", key), row);
    }
    // The last run has leapt already, and quick restarts must not outrun the date.
    this.riseAbove(this.markAtStart, this.start.followsLastRun ? 0 : RESTORE_LEAP);
    // They were taken on trust, before anything proved the restore. Their submitters find them missing.
    this.takePending(({ resentStamp }) => resentStamp !== undefined);
    this.replicas.noteRestore(nowMs);
  }

  /** How long grants must still wait for leases that an earlier run may have given out. */
  grantsWaitMs(nowMs: number): number {
    return Math.max(0, this.start.leasesEndMs(this.longestLeaseMs) - nowMs);
  }

  isInDoubt(nowMs: number): boolean {
    return this.grantsWaitMs(nowMs) > 0;
  }

  receive(id: string, report: MemberReport, nowMs: number): void {
    this.longestLeaseMs = Math.max(this.longestLeaseMs, report.leaseMs);
    const seat = this.seats.get(id) ?? this.admit(id, report, nowMs);
    if (!seat) return;
    // The seated boot may be alive and holding a lock, so another waits for its lease to end.
    if (seat.boot !== report.boot) return void this.rivals.set(id, nowMs);
    if (!seat.hear(report, this.stored.highestStamp, nowMs)) return;
    if (!this.heardRows.has(seat.row)) this.takeFirstReport(seat);
    if (!seat.hasReturned) this.weighReturn(seat, report, nowMs);
    const { operation, wanted, lastSequence } = report;
    this.locks.close(id, ({ sequence }) => sequence <= lastSequence && !wanted.includes(sequence));
    const stamp = report.stamp <= this.row.highestStamp + STAMP_LEAD_MAX ? report.stamp : 0;
    if (!seat.isJoining && !operation) seat.heardStamp = Math.max(seat.heardStamp, stamp);
    if (!seat.isJoining && stamp >= (seat.row.trialStamp ?? Infinity)) this.setTrial(seat);
    if (!seat.isJoining && operation) this.take(seat, operation, stamp, nowMs);
    this.advance(nowMs);
  }

  /** False when it is malformed. */
  receiveOnChannel(id: string, { boot, channel, fields }: ChannelReport, nowMs: number): boolean {
    const seat = this.seats.get(id);
    if (seat?.boot !== boot) return true;
    if (channel === REPLICA_CHANNEL) return this.replicas.receive(seat, fields, nowMs);
    return channel === NOTES_CHANNEL && this.notes.receive(seat, fields);
  }

  /** Evicts whoever's lease has ended, and stops waiting for whoever holds the horizon back. */
  sweep(nowMs: number): void {
    for (const seat of this.seats.values()) {
      if (nowMs > seat.expiresAtMs) this.evict(seat);
      else if (this.holdsTooLong(seat, nowMs)) this.setTrial(seat, this.row.highestStamp);
    }
    this.advance(nowMs);
    this.locks.sweep(nowMs);
    this.notes.sweep(nowMs);
    this.replicas.sweep(nowMs);
  }

  /** It has no member, and nothing that anyone could miss. */
  get isVacant(): boolean {
    const isEmpty = this.pendingCommands.length === 0 && this.notes.logged.length === 0;
    return this.seats.size === 0 && isEmpty && this.replicas.isVacant;
  }

  /** Deletes the rows of a vacant group. */
  erase(): void {
    this.replicas.erase();
    this.changes.set(rowKey(this.name, "group"), undefined);
    for (const key of this.formerBoots.keys()) {
      this.changes.set(rowKey(this.name, "boot", key), undefined);
    }
  }

  /** Call it as the changes so far go to the disk, and call its result once they are there. */
  markWrite(): () => void {
    const stored = { mark: this.row.end, highestStamp: this.row.highestStamp };
    const seats = Array.from(this.seats.values(), (seat) => [seat, this.toStore(seat)] as const);
    const confirmReplicas = this.replicas.markWrite();
    return () => {
      this.stored = stored;
      for (const [seat, storedSeat] of seats) seat.confirm(storedSeat);
      confirmReplicas();
    };
  }

  takeMessages(nowMs: number, isDiskFull: boolean): Outgoing[] {
    const messages = this.refusals.splice(0);
    const refusal = isDiskFull ? DISK_FULL : undefined;
    // Promises are asked for only when something would move on them. The rest come with heartbeats.
    const neededStamp = this.pendingCommands
      .filter(({ name }) => !this.replicas.isBacklogged(name))
      .reduce((most, { stamp }) => Math.max(most, stamp), this.locks.firstStampMax);
    for (const seat of this.seats.values()) {
      const fields = seat.takeFields(this.stored.highestStamp, neededStamp, refusal, nowMs);
      if (fields) messages.push(messageTo(this.name, seat, SEAT_CHANNEL, fields));
    }
    messages.push(...this.notes.takeMessages(this.stored.mark));
    messages.push(...this.replicas.takeMessages(nowMs));
    return messages;
  }

  /** No token up to this mark stands any longer, and none will be given again. */
  private riseAbove(mark: number, leap = RESTORE_LEAP): void {
    this.row.end = Math.max(this.row.end, mark + leap);
    this.nextMark();
    if (mark >= (this.row.notesGapAt ?? 0)) this.row.notesGapAt = this.row.end;
    this.locks.revokeUpTo(mark);
  }

  /** It may have been promised a lease just before this start, so it gets a whole one. */
  private reseat(key: string, row: BootRow, nowMs: number): void {
    const [id, boot] = key.split(" ");
    const seat = new Seat(id, Number(boot), row, this.stampFloorOf(id), nowMs);
    // A file in doubt tells nothing until it has been put right.
    if (this.start.past === "whole") seat.confirm(this.toStore(seat));
    else this.nextMark();
    this.seats.set(id, seat);
  }

  /** As low as may be, so that what a member asked before it had a seat keeps its place. */
  private stampFloorOf(id: string): number {
    return [...this.pendingCommands, ...this.locks.requestsOf(id)]
      .filter((each) => each.id === id)
      .reduce((most, { stamp }) => Math.max(most, stamp), this.row.horizon);
  }

  private admit(id: string, report: MemberReport, nowMs: number): Seat | undefined {
    const key = keyOf({ id, boot: report.boot });
    const former = this.formerBoots.get(key);
    if (report.beatMs <= (former?.lastBeatMs ?? -1)) return undefined;
    if (this.seats.size >= MEMBERS_MAX) {
      this.refusals.push(refusalFor(id, report, "group full"));
      return undefined;
    }
    const row: BootRow = {
      // A boot that has had a seat, and has no row, may have had anything logged.
      ...(former ?? { loggedSequence: 0, isStale: report.mark > 0 || undefined }),
      stream: this.nextMark(),
      leaseMs: report.leaseMs,
      isMember: true,
      lastBeatMs: report.beatMs,
      // It may be able to send but not hear.
      trialStamp: former && this.row.highestStamp,
    };
    const seat = new Seat(id, report.boot, row, this.stampFloorOf(id), nowMs);
    this.formerBoots.delete(key);
    this.rivals.delete(id);
    // One that has failed its last trial is not awaited again.
    if (former && former.trialStamp === undefined && report.wanted.length > 0) {
      this.awaitMember(id, nowMs, report.leaseMs);
    }
    this.seats.set(id, seat);
    this.store(seat);
    return seat;
  }

  /** A file in doubt may lack what a replayed report carried, so a member first shows a mark of this run. */
  private takeFirstReport(seat: Seat): void {
    this.heardRows.add(seat.row);
    if (this.start.past !== "whole") seat.joiningMark = this.nextMark();
  }

  /** Operations leave one at a time, so only the one that it is sending can have been lost in flight. */
  private weighReturn(seat: Seat, { operation, beatMs, mark }: MemberReport, nowMs: number): void {
    const [sequence = 0, , , , timesSentBefore = 0] = operation ?? [];
    const { firstSending, row } = seat;
    if (seat.isJoining) {
      if (operation && timesSentBefore === 0) seat.firstSending = { sequence, beatMs };
      // No operation is taken from a boot that has yet to hear of a seat.
      seat.wasSeatedBefore = mark > 0;
      return;
    }
    seat.hasReturned = true;
    const isOfThisRun =
      firstSending?.sequence === sequence &&
      beatMs - firstSending.beatMs <= nowMs - this.start.atMs;
    if (timesSentBefore > 0 && seat.wasSeatedBefore && !isOfThisRun) seat.resentSequence = sequence;
    if (!row.isStale) return;
    row.doubtedSequence = seat.resentSequence ?? row.doubtedSequence;
    row.isStale = undefined;
    this.store(seat);
  }

  private holdsTooLong(seat: Seat, nowMs: number): boolean {
    const limitMs = nowMs - HOLD_LEASES_MAX * seat.row.leaseMs;
    return (
      !seat.isOnTrial &&
      this.unstable.some(({ stamp, sinceMs }) => stamp > seat.heardStamp && sinceMs < limitMs)
    );
  }

  private setTrial(seat: Seat, trialStamp?: number): void {
    seat.row.trialStamp = trialStamp;
    this.store(seat);
  }

  private take(seat: Seat, operation: Operation, givenStamp: number, nowMs: number): void {
    const [sequence, kind, name, payload] = operation;
    if (sequence <= seat.row.loggedSequence) return;
    seat.row.loggedSequence = sequence;
    seat.loggedAtMs = nowMs;
    if (kind === LEAVE) return this.unseat(seat);
    // Whatever the member has promised, nothing is ever logged at or below a horizon.
    const floor = Math.max(seat.heardStamp, this.row.horizon);
    // A member reads a note's stamp, and takes only whole ones.
    const stamp = Math.max(givenStamp, kind === NOTE ? Math.floor(floor) + 1 : justAbove(floor));
    seat.heardStamp = stamp;
    this.row.highestStamp = Math.max(this.row.highestStamp, Math.ceil(stamp));
    const index = this.nextMark();
    const logged = { id: seat.id, boot: seat.boot, sequence, stamp, name };
    if (kind === NOTE) seat.row.verdict = this.notes.take(index, { ...logged, payload });
    else if (kind === COMMAND)
      seat.row.verdict = this.takeCommand(seat, { ...logged, payload }, givenStamp, nowMs);
    else if (this.locks.requestsOf(seat.id).length >= OPERATIONS_MAX)
      seat.row.verdict = "queue full";
    else seat.row.verdict = void this.locks.add(logged);
    if (kind !== NOTE && !seat.row.verdict) this.unstable.push({ stamp, sinceMs: nowMs });
    this.store(seat);
  }

  /** Returns why it is refused, if it is. */
  private takeCommand(
    seat: Seat,
    command: Command,
    givenStamp: number,
    nowMs: number,
  ): string | undefined {
    if (command.sequence === seat.row.doubtedSequence) return "unknown outcome";
    if (command.sequence === seat.resentSequence) command.resentStamp = givenStamp;
    const refusal = this.replicas.take(command, nowMs);
    if (refusal !== undefined) return refusal;
    this.pendingCommands.push(command);
    this.changes.set(rowKey(this.name, "command", nameOf(command)), command);
    return undefined;
  }

  private evict(seat: Seat): void {
    this.unseat(seat);
    const rivalMs = this.rivals.get(seat.id);
    if (rivalMs !== undefined) this.awaitMember(seat.id, rivalMs, seat.row.leaseMs);
  }

  /** The oldest operation limits the wait, or members could take turns to hold it back for good. */
  private awaitMember(id: string, heardMs: number, leaseMs: number): void {
    const limitMs = (this.unstable.at(0)?.sinceMs ?? Infinity) + HOLD_LEASES_MAX * leaseMs;
    this.awaitedUntilMs.set(id, Math.min(heardMs + AWAITED_LEASES_MAX * leaseMs, limitMs));
  }

  private unseat(seat: Seat): void {
    this.seats.delete(seat.id);
    seat.row.isMember = false;
    this.store(seat);
    this.locks.close(seat.id, () => true);
    this.notes.takeLeaving(this.nextMark(), seat);
    this.formerBoots.set(keyOf(seat), seat.row);
    if (this.formerBoots.size <= FORMER_BOOTS_MAX) return;
    const [oldest] = this.formerBoots.keys();
    this.formerBoots.delete(oldest);
    this.changes.set(rowKey(this.name, "boot", oldest), undefined);
    this.row.hasForgotten = true;
  }

  private advance(nowMs: number): void {
    for (const [id, untilMs] of this.awaitedUntilMs) {
      if (nowMs > untilMs || this.seats.get(id)?.isOnTrial === false)
        this.awaitedUntilMs.delete(id);
    }
    if (this.unstable.length > 0 && this.awaitedUntilMs.size === 0) this.advanceHorizon();
    if (!this.isInDoubt(nowMs)) this.locks.grant(this.row.horizon);
  }

  /** Rule 5's test, made once for everyone: no operation at or below this stamp is still to come. */
  private advanceHorizon(): void {
    let horizon = this.row.highestStamp;
    for (const seat of this.seats.values()) {
      if (!seat.isOnTrial) horizon = Math.min(horizon, seat.heardStamp);
    }
    if (this.unstable.every(({ stamp }) => stamp > horizon)) return;
    this.unstable = this.unstable.filter(({ stamp }) => stamp > horizon);
    this.row.horizon = horizon;
    this.nextMark();
    const stable = this.takePending(({ stamp }) => stamp <= horizon);
    for (const command of stable.sort(compareTurns)) this.replicas.append(command);
  }

  takePending(isTaken: (command: Command) => boolean): Command[] {
    const taken = this.pendingCommands.filter(isTaken);
    this.pendingCommands = this.pendingCommands.filter((command) => !isTaken(command));
    for (const command of taken) {
      this.changes.set(rowKey(this.name, "command", nameOf(command)), undefined);
    }
    return taken;
  }

  private rowOf(id: string, boot: number): BootRow | undefined {
    const seat = this.seats.get(id);
    return seat?.boot === boot ? seat.row : this.formerBoots.get(keyOf({ id, boot }));
  }

  private nextMark(): number {
    this.row.end = Math.max(this.row.end, this.start.markFloor) + 1;
    this.changes.set(rowKey(this.name, "group"), this.row);
    return this.row.end;
  }

  private toStore({ id, row }: Seat): StoredSeat {
    const requests = this.locks.requestsOf(id).flatMap(({ sequence, token }) => [sequence, token]);
    const { loggedSequence, verdict } = row;
    return { mark: this.row.end, loggedSequence, verdict, requests };
  }

  private store(seat: Seat): void {
    this.changes.set(rowKey(this.name, "boot", keyOf(seat)), seat.row);
  }
}

/** Below the next whole stamp, which an operation that this one caused may have. */
function justAbove(stamp: number): number {
  const next = stamp + STAMP_STEP;
  return next > stamp ? next : stamp + 1;
}

function keyOf({ id, boot }: Pick<Seat, "id" | "boot">): string {
  return `${id} ${boot}`;
}
