/**
 * The witness of one group. It logs operations and changes of membership, and sums up the members'
 * acknowledgements as horizons. It grants nothing: each member does that from its own queue.
 */
import {
  COMMAND,
  type Entry,
  FORGOTTEN,
  HORIZON,
  ID,
  KIND,
  LEAVE,
  LEFT,
  MEMBERS_MAX,
  NO_REFUSAL,
  NO_STREAM,
  type Operation,
  OPERATION_SEQUENCE,
  OPERATIONS_MAX,
  RELEASE,
  REPLAY,
  REQUEST,
  SNAPSHOT,
  type Snapshot,
  SNAPSHOT_UP_TO,
  STAMP,
  type WITNESS_REFUSAL,
  type WitnessMessage,
} from "../../../firmware/core/group/wire.js";
import { WIRE_FORMAT } from "../../../firmware/core/wire.js";
import { FIRST_INDEX, GroupLog, requestKey } from "./log.js";
import type { MemberReport } from "./member-message.js";
import { withRoll } from "./roll-call.js";
import { type Changes, type GroupRows, rowKey } from "./rows.js";
import { type BootRow, Seat } from "./seat.js";

interface GroupRow {
  end: number;
  highestStamp: number;
  horizon: number;
  /** Once it has, an unknown boot may be one whose row was dropped. */
  hasForgotten: boolean;
  /** The login whose share of the groups this one counts against. */
  founder?: string;
}

export interface Outgoing {
  id: string;
  payload: string;
}

/** Members refuse new commands while the log is longer, until a snapshot has trimmed it. */
export const ENTRIES_MAX = 10_000;
/** Past this the witness takes no command, even from a member that ignores the refusal. */
export const ENTRIES_HARD_MAX = 2 * ENTRIES_MAX;
const FORMER_BOOTS_MAX = 1000;
const SNAPSHOTS_MAX = 64;

/** As the order module's limit: one absurd stamp must not drag every member's clock along. */
const STAMP_LEAD_MAX = 5e11;

export class Group {
  readonly log: GroupLog;
  readonly seats = new Map<string, Seat>();
  readonly row: GroupRow;
  /** When another boot last asked for a member's id, by that id. */
  readonly rivals = new Map<string, number>();
  private durableEnd: number;
  private trimmedUpTo = 0;
  /** By `id boot`, oldest first. */
  private readonly formerBoots = new Map<string, BootRow>();
  /** The stamps of requests and commands that no horizon has passed yet. */
  private unstable: number[];
  private readonly refusals: Outgoing[] = [];
  /** Indexes start from the date, so that tokens rise even past a lost or restored file. */
  private readonly indexFloor: number;

  constructor(
    readonly name: string,
    rows: GroupRows,
    private readonly changes: Changes,
    nowMs: number,
    wallMs: number,
  ) {
    const fresh = { end: 0, highestStamp: 0, horizon: 0, hasForgotten: false };
    this.row = (rows.group.get("") as GroupRow | undefined) ?? fresh;
    this.durableEnd = this.row.end;
    this.indexFloor = Math.max(FIRST_INDEX, Math.floor(wallMs));
    this.log = new GroupLog(name, rows, changes);
    this.unstable = this.log.logged
      .filter(({ entry }) => isOrdered(entry[KIND]) && entry[STAMP] > this.row.horizon)
      .map(({ entry }) => entry[STAMP]);
    const boots = [...(rows.boot as Map<string, BootRow>)];
    for (const [key, row] of boots.sort((a, b) => a[1].stream - b[1].stream)) {
      const [id, boot] = key.split(" ");
      if (row.isMember) {
        // It may have been promised a lease just before this start, so it gets a whole one.
        const seat = new Seat(id, Number(boot), row, this.row.horizon, nowMs);
        seat.durable = { ...row };
        this.seats.set(id, seat);
      } else {
        this.formerBoots.set(key, row);
      }
    }
  }

  receive(id: string, report: MemberReport, nowMs: number): void {
    const seat = this.seats.get(id) ?? this.admit(id, report, nowMs);
    if (!seat) return;
    // The seated boot may be alive and holding a lock, so another waits for its lease to end.
    if (seat.boot !== report.boot) return void this.rivals.set(id, nowMs);
    seat.hear(report, this.durableEnd, this.row.highestStamp, nowMs);
    if (report.stream !== seat.row.stream) return;
    if (report.stamp >= (seat.row.trialStamp ?? Infinity)) this.endTrial(seat, report);
    if (seat.isOnTrial || report.stream !== seat.row.stream) return;
    const { operation, stamp } = report;
    if (operation === undefined) {
      seat.heardStamp = Math.max(seat.heardStamp, stamp);
    } else if (operation[OPERATION_SEQUENCE] > seat.row.loggedSequence) {
      this.take(seat, operation, stamp);
    }
    this.advanceHorizon();
  }

  /** Evicts whoever's lease has ended, and trims the log. */
  sweep(nowMs: number): void {
    for (const seat of this.seats.values()) if (nowMs > seat.expiresAtMs) this.unseat(seat);
    this.advanceHorizon();
    const cursors = Array.from(this.seats.values(), (seat) => seat.cursor);
    const readUpTo = Math.min(this.durableEnd, ...cursors);
    if (readUpTo <= this.trimmedUpTo) return;
    this.trimmedUpTo = readUpTo;
    this.log.trim(readUpTo);
  }

  /** It has no member, and no command was ever logged: a command stays, or a snapshot of it does. */
  get isVacant(): boolean {
    return this.seats.size === 0 && this.log.logged.length === 0 && this.log.snapshots.size === 0;
  }

  /** Deletes the rows of a vacant group. */
  erase(): void {
    this.changes.set(rowKey(this.name, "group"), undefined);
    for (const key of this.formerBoots.keys()) {
      this.changes.set(rowKey(this.name, "boot", key), undefined);
    }
  }

  /** Call it as the changes so far go to the disk, and call its result once they are there. */
  markWrite(): () => void {
    const { end } = this.row;
    const rows = Array.from(this.seats.values(), (seat) => [seat, { ...seat.row }] as const);
    return () => {
      this.durableEnd = end;
      for (const [seat, row] of rows) seat.durable = row;
    };
  }

  takeMessages(nowMs: number, isDiskFull: boolean): Outgoing[] {
    const messages = this.refusals.splice(0);
    const refusal = isDiskFull || this.log.logged.length > ENTRIES_MAX ? "log full" : NO_REFUSAL;
    for (const seat of this.seats.values()) {
      const next = seat.takeNext(this.log, this.durableEnd, nowMs);
      if (!next) continue;
      const { head, from, batch } = next;
      const message: WitnessMessage = [
        WIRE_FORMAT,
        this.name,
        seat.boot,
        ...head,
        this.row.highestStamp,
        from,
        batch.to,
        batch.entries,
        refusal,
      ];
      messages.push({ id: seat.id, payload: JSON.stringify(message) });
    }
    return messages;
  }

  private admit(id: string, report: MemberReport, nowMs: number): Seat | undefined {
    const key = `${id} ${report.boot}`;
    const former = this.formerBoots.get(key);
    if (report.beatMs <= (former?.lastBeatMs ?? -1)) return undefined;
    if (this.seats.size >= MEMBERS_MAX) {
      this.refusals.push(refusalFor(id, report, "group full"));
      return undefined;
    }
    const row = {
      stream: this.nextIndex(),
      loggedSequence: former?.loggedSequence ?? (this.row.hasForgotten ? FORGOTTEN : 0),
      leaseMs: report.leaseMs,
      isMember: true,
      lastBeatMs: report.beatMs,
      trialStamp: former && this.row.highestStamp,
    };
    // Its first message raises its clock to the highest stamp, so nothing has to wait for it.
    const seat = new Seat(id, report.boot, row, this.row.highestStamp, nowMs);
    this.formerBoots.delete(key);
    this.rivals.delete(id);
    this.seats.set(id, seat);
    this.store(seat);
    return seat;
  }

  /** If a horizon has passed a stamp that it may still use, a new stream makes it stamp again. */
  private endTrial(seat: Seat, { operation, stamp }: MemberReport): void {
    const { horizon, highestStamp } = this.row;
    const lowestStamp = operation ? stamp : stamp + 1;
    seat.row.trialStamp = undefined;
    if (lowestStamp <= horizon) seat.restartStream(this.nextIndex(), highestStamp);
    else seat.heardStamp = Math.max(seat.heardStamp, horizon);
    this.store(seat);
  }

  private take(seat: Seat, [sequence, kind, name, payload]: Operation, stamp: number): void {
    // A sound member never sends such a stamp. Renewing its lease would hold up the group for good.
    if (stamp <= seat.heardStamp || stamp > this.row.highestStamp + STAMP_LEAD_MAX) {
      seat.isBarred = true;
      return;
    }
    if (kind === COMMAND && this.log.logged.length >= ENTRIES_HARD_MAX) return;
    const index = this.nextIndex();
    const logged = withRoll([sequence, kind, name, payload], this.seats.keys());
    const entry: Entry = [kind, seat.id, stamp, name, logged];
    seat.row.loggedSequence = sequence;
    seat.heardStamp = stamp;
    this.row.highestStamp = Math.max(this.row.highestStamp, stamp);
    this.store(seat);
    if (kind === LEAVE) this.unseat(seat);
    else if (kind === REPLAY) seat.restartStream(index, this.row.highestStamp);
    else if (this.belongsInLog(entry)) this.append(index, entry);
  }

  private belongsInLog([kind, id, , name, payload]: Entry): boolean {
    const { openRequests, snapshots } = this.log;
    if (kind === RELEASE) return openRequests.has(requestKey(id, payload));
    if (kind === REQUEST) {
      return (
        [...openRequests.values()].filter(({ entry }) => entry[ID] === id).length < OPERATIONS_MAX
      );
    }
    if (payload === "") return kind === COMMAND;
    if (kind !== SNAPSHOT) return true;
    const hasRoom = snapshots.has(name) || snapshots.size < SNAPSHOTS_MAX;
    return hasRoom && (payload as Snapshot)[SNAPSHOT_UP_TO] <= this.row.horizon;
  }

  private append(index: number, entry: Entry): void {
    this.log.append(index, entry);
    if (isOrdered(entry[KIND])) this.unstable.push(entry[STAMP]);
  }

  private unseat(seat: Seat): void {
    this.seats.delete(seat.id);
    seat.row.isMember = false;
    this.store(seat);
    this.append(this.nextIndex(), [LEFT, seat.id, 0, "", 0]);
    this.formerBoots.set(`${seat.id} ${seat.boot}`, seat.row);
    if (this.formerBoots.size <= FORMER_BOOTS_MAX) return;
    const [oldest] = this.formerBoots.keys();
    this.formerBoots.delete(oldest);
    this.changes.set(rowKey(this.name, "boot", oldest), undefined);
    this.row.hasForgotten = true;
  }

  /** Rule 5's test, made once for everyone: no operation at or below this stamp is still to come. */
  private advanceHorizon(): void {
    if (this.unstable.length === 0) return;
    const counted = [...this.seats.values()].filter((seat) => !seat.isOnTrial);
    const heard = counted.map((seat) => seat.heardStamp);
    const horizon = Math.min(this.row.highestStamp, ...heard);
    if (this.unstable.every((stamp) => stamp > horizon)) return;
    this.unstable = this.unstable.filter((stamp) => stamp > horizon);
    this.row.horizon = horizon;
    this.append(this.nextIndex(), [HORIZON, "", horizon, "", 0]);
  }

  private nextIndex(): number {
    this.row.end = Math.max(this.row.end, this.indexFloor) + 1;
    this.changes.set(rowKey(this.name, "group"), this.row);
    return this.row.end;
  }

  private store(seat: Seat): void {
    this.changes.set(rowKey(this.name, "boot", `${seat.id} ${seat.boot}`), seat.row);
  }
}

export function refusalFor(
  id: string,
  report: MemberReport,
  cause: WitnessMessage[typeof WITNESS_REFUSAL],
): Outgoing {
  const { group, boot, beatMs } = report;
  const message: WitnessMessage = [
    WIRE_FORMAT,
    group,
    boot,
    NO_STREAM,
    beatMs,
    0,
    0,
    0,
    0,
    [],
    cause,
  ];
  return { id, payload: JSON.stringify(message) };
}

function isOrdered(kind: number): boolean {
  return kind === REQUEST || kind === COMMAND;
}
