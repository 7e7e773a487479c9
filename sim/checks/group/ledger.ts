/** What is true of one group: all that has reached the gateway's disk, none of it trimmed. */
import type { Request } from "../../../gateway/services/witness/lock-queues.js";
import type { CommandRow } from "../../../gateway/services/witness/replica-log.js";
import type { BootRow } from "../../../gateway/services/witness/seat.js";
import { Recent } from "../common/recent.js";
import { compareTurns, Locks, type Turn } from "./exclusion.js";
import { History, type Keeper, type ReplicaWrite } from "./history.js";
import type { Submission } from "./line.js";
import type { Spelling } from "./spelling.js";
import { TokenFloors } from "./token-floors.js";

/** A row's kind, its name within that, and its value unless it is deleted. */
export type RowChange = [kind: string, name: string, row: unknown];

/** A grant as the disk took it. */
export interface StoredGrant {
  key: string;
  boot: string;
  turn: Turn;
  /** The request that was first in line, if it was another. */
  aheadOf?: Turn;
  /** What its token must be above, where a restore has hidden the others. */
  floor?: number;
}

/** One that came back with a restore, or was sent again, may be dropped: a member's state can cover it. */
type Pending = Pick<CommandRow, "id" | "resentStamp"> & { name: string; isFromCopy?: boolean };

/** A command that is stored later than this many others were sent counts as a stranger's. */
const SENT_COMMANDS = 32_768;
const GRANTS_KEPT = 1024;

export class Ledger implements Keeper {
  /** By id, boot and sequence. */
  readonly sent = new Recent<Submission>(SENT_COMMANDS);
  readonly locks = new Locks();
  readonly floors = new TokenFloors();
  leaseMsMax = 0;
  horizon = 0;
  horizonAtMs = -Infinity;
  restores = 0;
  /** The boots that have a seat. */
  seated = new Set<string>();
  private requests = new Map<string, Request>();
  /** Logged commands that no horizon has passed. */
  private pending = new Map<string, Pending>();
  private readonly grants = new Recent<StoredGrant>(GRANTS_KEPT);
  private readonly histories = new Map<string, History>();
  /** Puts back a copy from before the group's first write. */
  readonly blank = this.copy();

  constructor(
    readonly spelling: Spelling,
    readonly violate: (message: string) => void,
  ) {}

  history(name: string): History {
    if (!this.histories.has(name)) this.histories.set(name, new History(name, this));
    return this.histories.get(name) as History;
  }

  submissionOf({
    id,
    boot,
    sequence,
  }: Pick<CommandRow, "id" | "boot" | "sequence">): Submission | undefined {
    return this.sent.get(`${id} ${boot} ${sequence}`);
  }

  /** The open requests for a lock, in the total order. */
  queueOf(name: string): Request[] {
    return [...this.requests.values()].filter((each) => each.name === name).sort(compareTurns);
  }

  pendingFor(name: string): Pending[] {
    return [...this.pending.values()].filter((each) => each.name === name);
  }

  /** Undefined unless the disk has that grant, or had it before a restore. */
  grantOf(name: string, id: string, token: number): StoredGrant | undefined {
    const grant = this.grants.get(`${name} ${id} ${token}`);
    const stands = grant && (this.requests.has(grant.key) || grant.turn.restores !== this.restores);
    return stands ? grant : undefined;
  }

  /** Returns the function that puts the copy back. */
  copy(): (isDateStale: boolean) => void {
    const { horizon } = this;
    const rows = structuredClone({
      seated: this.seated,
      requests: this.requests,
      pending: this.pending,
    });
    const lines = new Map([...this.histories].map(([name, { line }]) => [name, line.copy()]));
    const putFloorsBack = this.floors.copy();
    return (isDateStale) => {
      Object.assign(this, rows, { horizon });
      for (const command of this.pending.values()) command.isFromCopy = true;
      this.restores++;
      putFloorsBack(isDateStale);
      for (const [name, history] of this.histories) history.restore(lines.get(name));
    };
  }

  /** One write is one transaction, so its rows have no order. */
  stored(changes: RowChange[], nowMs: number): void {
    const granted: [string, Request][] = [];
    const passed: string[] = [];
    const replicas = new Map<string, ReplicaWrite>();
    for (const [kind, name, row] of changes) {
      if (kind === "group") this.setHorizon((row as { horizon: number })?.horizon ?? 0, nowMs);
      if (kind === "boot") this.seated[(row as BootRow)?.isMember ? "add" : "delete"](name);
      if (kind === "command" && !row && !this.mayBeDropped(name)) passed.push(name);
      if (kind === "command") put(this.pending, name, row as Pending);
      if (kind === "replica" && row) addReplicaRow(replicas, name, row);
      if (kind !== "request") continue;
      const request = row as Request | undefined;
      if (request?.token && request.token !== this.requests.get(name)?.token) {
        granted.push([name, request]);
      }
      put(this.requests, name, request);
    }
    for (const [key, request] of granted) this.noteGrant(key, request, nowMs);
    for (const [name, write] of replicas) this.history(name).stored(write);
    for (const key of passed) {
      const submission = this.sent.get(key);
      if (!submission || submission.command) continue;
      submission.violate(`a command for ${submission.name} was logged, and then dropped`);
    }
  }

  private mayBeDropped(key: string): boolean {
    const { isFromCopy, resentStamp } = this.pending.get(key) ?? {};
    return isFromCopy === true || (this.restores > 0 && resentStamp !== undefined);
  }

  private setHorizon(horizon: number, nowMs: number): void {
    if (horizon !== this.horizon) this.horizonAtMs = nowMs;
    this.horizon = horizon;
  }

  private noteGrant(key: string, request: Request, nowMs: number): void {
    const { id, boot, stamp, name, token } = request;
    const [first] = this.queueOf(name);
    this.grants.set(`${name} ${id} ${token}`, {
      key,
      boot: `${id} ${boot}`,
      turn: { id, stamp, restores: this.restores },
      aheadOf: first === request ? undefined : first,
      floor: this.floors.floorOf(name, nowMs),
    });
    this.floors.stored(name, token);
  }
}

function put<Row>(rows: Map<string, Row>, key: string, row: Row | undefined): void {
  if (row) rows.set(key, row);
  else rows.delete(key);
}

function addReplicaRow(writes: Map<string, ReplicaWrite>, key: string, row: object): void {
  const [name, part = "head"] = key.split("/");
  const write = writes.get(name) ?? { commands: [] };
  writes.set(name, write);
  if (part === "head" || part === "base") Object.assign(write, { [part]: row });
  else write.commands.push([Number(part), row as CommandRow]);
}
