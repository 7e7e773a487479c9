/**
 * The durable witness of all groups. It does no I/O and reads no clock: `nowMs` is monotonic time.
 *
 * After each `receive`, `sweep` or `finishWrite`, the caller sends `takeMessages` and starts
 * `takeWrite`. Nothing is relayed before the write that holds it has finished.
 */
import { DISK_FULL, LEASE_MS_DEFAULT } from "../../../firmware/core/group/wire.js";
import { Group, type GroupRow } from "./group.js";
import { type MemberReport, type OutdatedReport, parseMemberMessage } from "./member-message.js";
import { type Outgoing, refusalFor, refusalsForOutdated } from "./outgoing.js";
import { ReplicaLedger } from "./replica-ledger.js";
import { type Changes, noRows, rowKey, rowsByGroup } from "./rows.js";
import { type Past, RESTORE_RECENT_MS, Start } from "./start.js";

/** To be stored in one transaction. A row without JSON is deleted. */
export type Write = [key: string, json: string | undefined][];

export const GROUPS_MAX = 1000;
/** A group counts against the login that was first to join it. */
export const GROUPS_PER_FOUNDER_MAX = 100;

/** No group can have this name, and its row is the witness's own. */
const OWN = "*";
interface OwnRow {
  /** The last mark of any group that was erased. */
  end: number;
  /** There until grants have waited, so that a restart meanwhile waits again. */
  past?: Past;
  /** The folder showed that, and not only a member of one group. */
  isCopy?: boolean;
  /** The running time since the last restore, while that is recent. */
  sinceRestoreMs?: number;
}

const OUTDATED_MAX = 1000;
const RESTORE_AGE_STEP_MS = 3_600_000;

/** An eviction is late by up to this, and a failed write is tried again after it. */
export const SWEEP_PERIOD_MS = 250;

export class Witness {
  readonly groups = new Map<string, Group>();
  readonly counts = { malformed: 0 };
  /** From a failed write until one succeeds. Members refuse new commands meanwhile. */
  isDiskFull = false;
  /** Until when each member that speaks format 1 counts as still there, the last heard last. */
  readonly outdated = new Map<string, number>();
  private readonly start: Start;
  private readonly isCopy: boolean;
  private readonly row: OwnRow;
  private readonly ledger = new ReplicaLedger();
  private readonly changes: Changes = new Map();
  private writing: { changes: Changes; confirm: (() => void)[] } | undefined;
  private mayWrite = true;
  private restoreAgedAtMs = 0;
  /** The groups that may have something to store, and something to send. */
  private readonly unwritten = new Set<Group>();
  private readonly unsent = new Set<Group>();
  private readonly refusals: Outgoing[] = [];

  constructor(
    rows: Iterable<[key: string, json: string]>,
    nowMs: number,
    dateMs: number,
    past: Past = "whole",
  ) {
    const stored = rowsByGroup(rows);
    this.row = (stored.get(OWN)?.group.get("") as OwnRow | undefined) ?? { end: 0 };
    stored.delete(OWN);
    const isStoredWorse = past === "whole" || this.row.past === "restored";
    this.start = new Start(nowMs, isStoredWorse ? (this.row.past ?? past) : past, past);
    this.start.learnDate(dateMs, nowMs);
    this.isCopy = this.start.isCopy || this.row.isCopy === true;
    this.ageRestore(this.isCopy ? 0 : this.row.sinceRestoreMs, nowMs);
    for (const [name, found] of stored) {
      const group = new Group(name, found, this.changes, this.start, this.ledger, nowMs);
      if (this.isCopy) group.noteRestore(nowMs);
      this.groups.set(name, group);
      this.touch(group);
    }
    if (this.past !== "whole") this.storePast(this.past);
  }

  get past(): Past {
    return this.start.past;
  }

  /** Tokens rise above the date, once it is known. */
  learnDate(dateMs: number, nowMs: number): void {
    this.start.learnDate(dateMs, nowMs);
  }

  /** `id` is from the topic, which only that login may publish to. */
  receive(id: string, payload: string, nowMs: number): void {
    const report = parseMemberMessage(payload);
    if (!report) return void this.counts.malformed++;
    if (report.kind === "outdated") return this.refuseOutdated(id, report, nowMs);
    if (report.kind === "seat") return this.receiveBeat(id, report, nowMs);
    const group = this.groups.get(report.group);
    if (!group) return;
    if (!group.receiveOnChannel(id, report, nowMs)) this.counts.malformed++;
    this.touch(group);
  }

  sweep(nowMs: number): void {
    this.mayWrite = true;
    const { sinceRestoreMs } = this.row;
    const agedMs = nowMs - this.restoreAgedAtMs;
    if (sinceRestoreMs !== undefined && agedMs >= RESTORE_AGE_STEP_MS) {
      this.ageRestore(sinceRestoreMs + agedMs, nowMs);
    }
    for (const [id, untilMs] of this.outdated) if (nowMs > untilMs) this.outdated.delete(id);
    for (const group of this.groups.values()) {
      group.sweep(nowMs);
      this.touch(group);
    }
    if (!this.row.past || nowMs < this.start.leasesEndMs(LEASE_MS_DEFAULT)) return;
    if (![...this.groups.values()].some((group) => group.isInDoubt(nowMs))) this.storePast();
  }

  /** Sends a replica's members back to their `initial`. False if there is no such replica. */
  resetReplica(groupName: string, name: string, nowMs: number): boolean {
    const group = this.groups.get(groupName);
    if (!group?.replicas.reset(name, nowMs)) return false;
    this.touch(group);
    return true;
  }

  /** After the host was suspended or stalled, members get time to be heard again. */
  resume(nowMs: number): void {
    for (const { seats } of this.groups.values()) {
      for (const seat of seats.values()) seat.spare(nowMs);
    }
  }

  /** The next write, unless one is under way or nothing has changed. */
  takeWrite(): Write | undefined {
    if (this.writing || !this.mayWrite || this.changes.size === 0) return undefined;
    const confirm = Array.from(this.unwritten, (group) => {
      const markDurable = group.markWrite();
      return () => {
        markDurable();
        this.unsent.add(group);
      };
    });
    this.writing = { changes: new Map(this.changes), confirm };
    this.changes.clear();
    this.unwritten.clear();
    return Array.from(this.writing.changes, ([key, value]) => [key, JSON.stringify(value)]);
  }

  finishWrite(isStored: boolean): void {
    const { changes, confirm } = this.writing as NonNullable<Witness["writing"]>;
    this.writing = undefined;
    this.isDiskFull = !isStored;
    this.mayWrite = isStored;
    if (isStored) for (const each of confirm) each();
    else
      for (const [key, value] of changes) if (!this.changes.has(key)) this.changes.set(key, value);
  }

  /** Each goes to `<prefix>/witness/<id>`. */
  takeMessages(nowMs: number): Outgoing[] {
    const messages = this.refusals.splice(0);
    for (const group of this.unsent) messages.push(...group.takeMessages(nowMs, this.isDiskFull));
    this.unsent.clear();
    return messages;
  }

  private receiveBeat(id: string, report: MemberReport, nowMs: number): void {
    this.outdated.delete(id);
    let group = this.groups.get(report.group);
    // An admission could not be stored, and waiting ones must not pile up.
    if (this.isDiskFull && !group?.seats.has(id)) {
      return void this.refusals.push(refusalFor(id, report, DISK_FULL));
    }
    if (!group && !this.makeRoom(id)) {
      return void this.refusals.push(refusalFor(id, report, "group full"));
    }
    group ??= this.found(report.group, id, nowMs);
    this.touch(group);
    if (!group.isBelieved(report.mark)) {
      return void this.refusals.push(refusalFor(id, report, "bad token"));
    }
    // Every group then waits out old leases. One member's word does no more than that to the others.
    if (group.weighMark(id, report, nowMs) && this.past !== "restored") {
      this.start.past = "restored";
      this.storePast("restored");
      this.ageRestore(0, nowMs);
    }
    group.receive(id, report, nowMs);
  }

  private refuseOutdated(id: string, report: OutdatedReport, nowMs: number): void {
    this.refusals.push(...refusalsForOutdated(id, report));
    this.outdated.delete(id);
    this.outdated.set(id, nowMs + report.leaseMs);
    const [oldest] = this.outdated.keys();
    if (this.outdated.size > OUTDATED_MAX) this.outdated.delete(oldest);
  }

  private ageRestore(sinceMs: number | undefined, nowMs: number): void {
    if (sinceMs === undefined) return;
    this.start.isRestoreRecent = sinceMs < RESTORE_RECENT_MS;
    this.row.sinceRestoreMs = this.start.isRestoreRecent ? sinceMs : undefined;
    this.restoreAgedAtMs = nowMs;
    this.changes.set(rowKey(OWN, "group"), this.row);
  }

  private storePast(past?: Past): void {
    this.row.past = past;
    this.row.isCopy = (past && this.isCopy) || undefined;
    this.changes.set(rowKey(OWN, "group"), this.row);
  }

  /** Its marks start above those of any erased namesake, so that tokens never fall. */
  private found(name: string, founder: string, nowMs: number): Group {
    const rows = noRows();
    const row: GroupRow = { end: this.row.end, highestStamp: 0, horizon: 0, founder };
    rows.group.set("", row);
    const group = new Group(name, rows, this.changes, this.start, this.ledger, nowMs);
    if (this.isCopy) group.noteRestore(nowMs);
    this.groups.set(name, group);
    return group;
  }

  /** At either limit it erases a vacant group, which holds nothing that anyone could miss. */
  private makeRoom(founder: string): boolean {
    const all = [...this.groups.values()];
    const own = all.filter((group) => group.row.founder === founder);
    const hasShareLeft = own.length < GROUPS_PER_FOUNDER_MAX;
    if (hasShareLeft && all.length < GROUPS_MAX) return true;
    const vacant = (hasShareLeft ? all : own).find((group) => group.isVacant);
    if (!vacant) return false;
    vacant.erase();
    this.groups.delete(vacant.name);
    this.row.end = Math.max(this.row.end, vacant.row.end);
    this.changes.set(rowKey(OWN, "group"), this.row);
    return true;
  }

  private touch(group: Group): void {
    this.unwritten.add(group);
    this.unsent.add(group);
  }
}
