/**
 * The durable witness of all groups. It does no I/O and reads no clock: `nowMs` is monotonic time.
 *
 * After each `receive`, `sweep` or `finishWrite`, the caller sends `takeMessages` and starts
 * `takeWrite`. Nothing is relayed before the write that holds it has finished.
 */
import { Group, type Outgoing, refusalFor } from "./group.js";
import { parseMemberMessage } from "./member-message.js";
import { type Changes, noRows, rowKey, rowsByGroup } from "./rows.js";

/** To be stored in one transaction. A row without JSON is deleted. */
export type Write = [key: string, json: string | undefined][];

export const GROUPS_MAX = 1000;
/** A group counts against the login that was first to join it. */
export const GROUPS_PER_FOUNDER_MAX = 100;

/** No group can have this name. Its row holds the last index of any group that was erased. */
const ERASED = "*";

/** An eviction is late by up to this, and a failed write is tried again after it. */
export const SWEEP_PERIOD_MS = 250;

export class Witness {
  readonly groups = new Map<string, Group>();
  readonly counts = { malformed: 0 };
  /** From a failed write until one succeeds. Members refuse new commands meanwhile. */
  isDiskFull = false;
  private readonly changes: Changes = new Map();
  private writing: { changes: Changes; confirm: (() => void)[] } | undefined;
  private mayWrite = true;
  private erasedEnd = 0;
  /** The groups that may have something to store, and something to send. */
  private readonly unwritten = new Set<Group>();
  private readonly unsent = new Set<Group>();
  private readonly refusals: Outgoing[] = [];

  constructor(
    rows: Iterable<[key: string, json: string]>,
    nowMs: number,
    private readonly wallMs: number,
  ) {
    const stored = rowsByGroup(rows);
    this.erasedEnd = (stored.get(ERASED)?.group.get("") as { end: number } | undefined)?.end ?? 0;
    stored.delete(ERASED);
    for (const [name, found] of stored) {
      this.groups.set(name, new Group(name, found, this.changes, nowMs, wallMs));
    }
  }

  /** `id` is from the topic, which only that login may publish to. */
  receive(id: string, payload: string, nowMs: number): void {
    const report = parseMemberMessage(payload);
    if (!report) return void this.counts.malformed++;
    let group = this.groups.get(report.group);
    // An admission could not be stored, and waiting ones must not pile up.
    if (this.isDiskFull && !group?.seats.has(id)) {
      return void this.refusals.push(refusalFor(id, report, "log full"));
    }
    if (!group && !this.makeRoom(id)) {
      return void this.refusals.push(refusalFor(id, report, "group full"));
    }
    group ??= this.found(report.group, id, nowMs);
    group.receive(id, report, nowMs);
    this.touch(group);
  }

  sweep(nowMs: number): void {
    this.mayWrite = true;
    for (const group of this.groups.values()) {
      group.sweep(nowMs);
      this.touch(group);
    }
  }

  /** After the host was suspended or stalled, every member gets a whole lease, as after a start. */
  resume(nowMs: number): void {
    for (const { seats } of this.groups.values()) {
      for (const seat of seats.values()) seat.expiresAtMs = nowMs + seat.row.leaseMs;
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

  /** Its indexes start above those of any erased namesake, so that tokens never fall. */
  private found(name: string, founder: string, nowMs: number): Group {
    const floor = Math.max(this.wallMs, this.erasedEnd);
    const group = new Group(name, noRows(), this.changes, nowMs, floor);
    group.row.founder = founder;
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
    this.erasedEnd = Math.max(this.erasedEnd, vacant.row.end);
    this.changes.set(rowKey(ERASED, "group"), { end: this.erasedEnd });
    return true;
  }

  private touch(group: Group): void {
    this.unwritten.add(group);
    this.unsent.add(group);
  }
}
