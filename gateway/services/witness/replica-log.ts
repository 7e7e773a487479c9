/** What is stored of one replica: a state at a position, and the commands that are numbered on from it. */
import { NO_DIGEST } from "../../../firmware/core/replica/wire.js";
import { values } from "../../../firmware/core/values/host.js";
import {
  closeEpochs,
  type Epoch,
  graftEpochs,
  type Kinship,
  kinshipOf,
  type Lineage,
  openEpoch,
  textOf,
} from "./replica-epochs.js";
import type { ReplicaLedger } from "./replica-ledger.js";
import type { LossRow } from "./replica-losses.js";
import type { DoubtRow } from "./replica-recovery.js";

/** The row `NAME`. */
export interface HeadRow {
  epochs: Epoch[];
  /** The largest state that each member can take, so that one that sleeps counts too. */
  sizesMax: [id: string, size: number, work: number][];
  /** The position that the last reset took. */
  resetAt?: number;
  /** See `Lineage`. */
  resentAt?: number;
  doubt?: DoubtRow;
  losses?: LossRow[];
  /** By id, each lineage that will not be made good. A stopped member shows it again at every start. */
  writtenOff?: [id: string, lineage: string][];
}

/** The row `NAME/base`. Without text, the state is the app's `initial`. */
export interface BaseRow {
  position: number;
  text?: string;
  /** The highest of the commands that it covers. */
  version: number;
  stamp: number;
  /** The login whose share of the disk it counts against. */
  owner?: string;
}

/** The row `NAME/POSITION`. */
export interface CommandRow {
  id: string;
  boot: number;
  sequence: number;
  stamp: number;
  version: number;
  text: string;
  /** That of the state after it, and the member that was first to apply it. */
  digest?: number;
  by?: string;
  /** Its submitter has got that digest, and so may have been told of success. */
  isVouched?: boolean;
  /** Its submitter's reducer threw, or it would have outgrown the limit. Nobody applies it. */
  isRejected?: boolean;
  /** It was acknowledged before it had to be applied again: as one that went through, or as a change. */
  acknowledgedAs?: "applied" | "changed";
  /** See `Command`. */
  epoch?: string;
  resentStamp?: number;
}

/** As the boot of a command from format 1, which no running member awaits. */
export const NO_BOOT = 0;

/** While a log is this long, its replica takes no more commands. */
export const LOGGED_MAX = 10_000;

/** What a row and a replica's head count beyond their text. */
const ROW_BYTES = 150;
const HEAD_BYTES = 4000;
const SIZES_MAX = 32;

export interface ReplicaDisk {
  store(key: string, row: HeadRow | BaseRow | CommandRow | undefined): void;
  ledger: ReplicaLedger;
  /** Text that another run of the gateway is unlikely to give. */
  salt(): string;
}

export class ReplicaLog {
  readonly head: HeadRow;
  base: BaseRow;
  baseDigest: number;
  commands: CommandRow[] = [];
  /** Every command up to this position has a digest, and no later one has. */
  digestedEnd: number;
  /** As the disk has them. Undefined from a change of history until that is stored. */
  durable: { end: number; digestedEnd: number; lineage: string } | undefined;
  /** As this run found them. */
  readonly atStart: { epochs: Epoch[]; end: number };
  private revision = 0;
  private hasOpenedEpoch = false;
  /** The highest of any command. */
  private highestStamp: number;

  constructor(
    readonly name: string,
    rows: ReadonlyMap<string, unknown>,
    private readonly disk: ReplicaDisk,
  ) {
    this.head = (rows.get(name) as HeadRow | undefined) ?? { epochs: [], sizesMax: [] };
    this.base = (rows.get(`${name}/base`) as BaseRow | undefined) ?? {
      position: 0,
      version: 0,
      stamp: 0,
    };
    this.baseDigest = digestOf(this.base);
    this.chargeBase(1);
    for (let row; (row = rows.get(`${name}/${this.end + 1}`) as CommandRow | undefined); ) {
      this.commands.push(row);
      disk.ledger.disk.charge(row.id, bytesOf(row));
    }
    this.highestStamp = this.stampAt(this.end);
    const lastDigested = this.commands.findLastIndex((row) => row.digest !== undefined);
    this.digestedEnd = this.base.position + lastDigested + 1;
    closeEpochs(this.head.epochs, this.end);
    this.atStart = { epochs: structuredClone(this.head.epochs), end: this.end };
    this.markWrite()();
  }

  get end(): number {
    return this.base.position + this.commands.length;
  }

  get isStored(): boolean {
    return this.head.epochs.length > 0;
  }

  get isDurable(): boolean {
    return this.durable?.end === this.end && this.durable.digestedEnd === this.digestedEnd;
  }

  at(position: number): CommandRow | undefined {
    return this.commands[position - this.base.position - 1];
  }

  digestAt(position: number): number {
    if (position === this.base.position) return this.baseDigest;
    return this.at(position)?.digest ?? NO_DIGEST;
  }

  /** The commands after a position that is no earlier than the base. */
  after(position: number): CommandRow[] {
    return this.commands.slice(position - this.base.position);
  }

  versionAt(position: number): number {
    return this.commands
      .slice(0, position - this.base.position)
      .reduce((most, row) => Math.max(most, row.isRejected ? 0 : row.version), this.base.version);
  }

  stampAt(position: number): number {
    return this.commands
      .slice(0, position - this.base.position)
      .reduce((most, row) => Math.max(most, row.stamp), this.base.stamp);
  }

  /** How a member's history stands to this one. */
  kinshipOf(lineage: Lineage | undefined): Kinship {
    if (lineage) return kinshipOf(this.head.epochs, this.end, this.atStart.epochs, lineage);
    return { isHeld: true, fork: 0, sharedIndex: -1, isJoinable: false, isUnproven: false };
  }

  /** The tag of this run's epoch, which begins with the first command that it takes. */
  takeEpoch(id: string): string {
    if (!this.base.owner) this.setBase({ ...this.base, owner: id });
    if (!this.hasOpenedEpoch) this.openEpoch(this.end);
    return (this.head.epochs.at(-1) as Epoch).tag;
  }

  append(row: CommandRow): void {
    this.takeEpoch(row.id);
    this.commands.push(row);
    this.highestStamp = Math.max(this.highestStamp, row.stamp);
    if (row.resentStamp !== undefined) {
      this.head.resentAt = this.end;
      this.storeHead();
    }
    this.disk.store(`${this.name}/${this.end}`, row);
    this.disk.ledger.disk.charge(row.id, bytesOf(row));
  }

  /** Records the outcome of the first command that has none. */
  settleNext(outcome: Pick<CommandRow, "digest" | "by" | "isVouched" | "isRejected">): void {
    const row = Object.assign(this.at(++this.digestedEnd) as CommandRow, outcome);
    this.disk.store(`${this.name}/${this.digestedEnd}`, row);
  }

  /** Its submitter has got the stored digest too. Nobody is told anything until that is stored. */
  vouch(position: number, isRejected: boolean): void {
    const row = this.at(position) as CommandRow;
    row.isVouched = true;
    if (isRejected) row.isRejected = true;
    this.disk.store(`${this.name}/${position}`, row);
    this.withdrawDurable();
  }

  /** Forgets the outcomes from this position on. A command that was rejected stays so. */
  unsettleFrom(position: number): void {
    for (; this.digestedEnd >= position; this.digestedEnd--) {
      const isChange = this.digestAt(this.digestedEnd) !== this.digestAt(this.digestedEnd - 1);
      const row = unsettled(this.at(this.digestedEnd) as CommandRow, isChange);
      this.commands[this.digestedEnd - this.base.position - 1] = row;
      this.disk.store(`${this.name}/${this.digestedEnd}`, row);
    }
    this.withdrawDurable();
  }

  /** Puts a state in place of the commands that led to it. */
  dropUpTo(position: number, text: string): void {
    const base = {
      position,
      text,
      version: this.versionAt(position),
      stamp: this.stampAt(position),
      owner: this.at(position)?.id,
    };
    this.dropCommands(position - this.base.position);
    this.setBase(base);
  }

  /** Goes on from a member's state, and then with `carried`. */
  graft(base: BaseRow, lineage: Lineage, kinship: Kinship, carried: CommandRow[]): void {
    closeEpochs(this.head.epochs, this.end);
    this.head.epochs = graftEpochs(this.head.epochs, kinship, lineage, base.position);
    this.head.resentAt = Math.min(lineage.resentAt, base.position);
    this.restart(base, base.position);
    // On another state, a command may rightly have nothing left to change.
    for (const row of carried) this.append(unsettled(row, false));
  }

  /** Takes a position of its own, so that every member has to load it. */
  reset(): void {
    this.head.sizesMax = [];
    this.head.losses = undefined;
    this.head.resetAt = this.end + 1;
    this.restart({ position: this.end + 1, version: 0, stamp: this.highestStamp });
  }

  noteSizeMax(id: string, size: number, work: number): void {
    const { head } = this;
    if (
      !this.isStored ||
      head.sizesMax.some((each) => each[0] === id && each[1] === size && each[2] === work)
    )
      return;
    head.sizesMax = head.sizesMax.filter(([each]) => each !== id).slice(1 - SIZES_MAX);
    head.sizesMax.push([id, size, work]);
    this.storeHead();
  }

  /** Until a replica has taken a command, nothing of it is stored. */
  storeHead(): void {
    if (this.isStored) this.disk.store(this.name, this.head);
  }

  /** Call it as the changes so far go to the disk, and call its result once they are there. */
  markWrite(): () => boolean {
    const { revision, end, digestedEnd } = this;
    const { epochs, resentAt = 0 } = this.head;
    const lineage = textOf({
      resentAt,
      epochs,
      end,
      stamp: this.highestStamp,
      version: this.versionAt(end),
    });
    return () => {
      if (revision === this.revision) this.durable = { end, digestedEnd, lineage };
      return this.isDurable;
    };
  }

  /** Starts a new history from a state, in an epoch that follows `start`. */
  restart(base: BaseRow, start = this.end): void {
    this.dropCommands(this.commands.length);
    this.setBase(base);
    this.digestedEnd = base.position;
    this.highestStamp = base.stamp;
    this.openEpoch(start);
    this.withdrawDurable();
  }

  private withdrawDurable(): void {
    this.revision++;
    this.durable = undefined;
  }

  private openEpoch(start: number): void {
    const { epochs } = this.head;
    const seed = values.digest(`${this.name} ${epochs.at(-1)?.tag} ${this.disk.salt()}`);
    openEpoch(epochs, start, seed);
    this.hasOpenedEpoch = true;
    this.storeHead();
  }

  private dropCommands(count: number): void {
    this.commands.splice(0, count).forEach((row, index) => {
      this.disk.store(`${this.name}/${this.base.position + index + 1}`, undefined);
      this.disk.ledger.disk.charge(row.id, -bytesOf(row));
    });
  }

  private setBase(base: BaseRow): void {
    this.chargeBase(-1);
    this.base = base;
    this.baseDigest = digestOf(base);
    this.chargeBase(1);
    this.disk.store(`${this.name}/base`, base);
  }

  private chargeBase(sign: number): void {
    const { owner, text = "" } = this.base;
    if (owner) this.disk.ledger.disk.charge(owner, sign * (HEAD_BYTES + text.length));
  }
}

function unsettled(row: CommandRow, mustChange: boolean): CommandRow {
  let { acknowledgedAs } = row;
  if (row.isVouched && !row.isRejected) acknowledgedAs = mustChange ? "changed" : "applied";
  return { ...row, acknowledgedAs, digest: undefined, by: undefined, isVouched: undefined };
}

function digestOf({ text }: BaseRow): number {
  return text === undefined ? NO_DIGEST : values.digest(text);
}

function bytesOf(row: CommandRow): number {
  return ROW_BYTES + row.text.length;
}
