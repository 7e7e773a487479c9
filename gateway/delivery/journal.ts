/** Keeps broker.sqlite up with the broker's memory, from a worker thread, in the order of the changes. */
import type { Logger } from "pino";
import type { FileState } from "../sqlite/file-state.js";
import type { RowChanges, RowFile } from "../sqlite/row-file.js";
import { Thread } from "../sqlite/thread.js";
import type { Receipt } from "./message.js";
import { type Kind, type Rows, type Stored, sortRows } from "./rows.js";

/** Making a write takes the main thread's time, so a long one is split. */
const WRITE_ROWS_MAX = 500;
const WRITE_CHARACTERS_MAX = 256 * 1024;
/** A change that nobody waits for may be undone or replaced meanwhile, which spares the disk. */
const IDLE_WRITE_DELAY_MS = 100;
/** A crash makes everything up to this much younger. */
const UPTIME_PERIOD_MS = 600_000;

const TROUBLES: Record<FileState, string> = {
  ok: "The broker's file can be written",
  full: "The broker's file cannot be written. What must be kept is not acknowledged until it can",
  "in-use":
    "Another gateway on this data folder has the broker's file. What must be kept is not acknowledged until it stops",
  damaged: "The broker's file cannot be read. What must be kept is not acknowledged",
};

/** Uptime has just jumped by `earlierMs`, which gateways before this one ran for. */
type Restore = (stored: Stored, earlierMs: number) => void;

interface Change {
  /** Its place among all changes. */
  ticket: number;
  /** Asked when it is written, so a row that changes often is written once. None deletes it. */
  read: (() => unknown) | undefined;
}

export class Journal {
  state: FileState = "ok";
  readonly #path: string;
  readonly #log: Logger;
  readonly #thread = new Thread<RowFile>("#row-file");
  /** By key, oldest first. */
  readonly #changes = new Map<string, Change>();
  /** The keys that the file has, or will have after the write in hand. */
  readonly #storedKeys = new Set<string>();
  /** The last ticket that each depends on, oldest first. */
  readonly #receipts = new Map<Receipt, number>();
  #lastTicket = 0;
  /** Under way, or failed and to be tried again. */
  #write: { rows: RowChanges; lastTicket: number } | undefined;
  #diskWork: Promise<void> | undefined;
  #restore: Restore = () => {};
  #isOpen = false;
  #isHurried = false;
  #idleTimer: NodeJS.Timeout | undefined;
  #uptimeOffsetMs = -performance.now();
  #savedUptimeMs = 0;

  constructor(path: string, log: Logger) {
    this.#path = path;
    this.#log = log;
  }

  /** Unlike the date, it never jumps, so setting the host's clock expires nothing. */
  uptimeMs(): number {
    return Math.round(performance.now() + this.#uptimeOffsetMs);
  }

  /** If the file cannot be had now, `restore` is called when it can. */
  async open(restore: Restore): Promise<void> {
    this.#restore = restore;
    await this.#work(() => this.#open());
  }

  put<Each extends Kind>(kind: Each, name: string, read: () => Rows[Each]): void {
    this.#change(`${kind}/${name}`, read);
  }

  remove(kind: Kind, name: string): void {
    const key = `${kind}/${name}`;
    const mayBeStored = this.#isOpen ? this.#storedKeys.has(key) : kind === "retained";
    if (!mayBeStored) return void this.#changes.delete(key);
    this.#change(key, undefined);
    this.hurry();
  }

  /** True if the row has changed since the file was last written. */
  isChanged(kind: Kind, name: string): boolean {
    return this.#changes.has(`${kind}/${name}`);
  }

  /** Settles it once every change so far is on the disk. */
  settleWhenWritten(receipt: Receipt): void {
    this.#receipts.delete(receipt);
    this.#receipts.set(receipt, this.#lastTicket);
    this.hurry();
    if (this.state !== "ok") receipt.delay();
  }

  forget(receipt: Receipt): void {
    this.#receipts.delete(receipt);
  }

  /** Writes once the sockets have been read, so that time requests go first and changes share a write. */
  hurry(): void {
    if (!this.#isHurried) setImmediate(this.#writeIfFree);
    this.#isHurried = true;
  }

  /** Call it now and then. It tries again what has failed. */
  sweep(hasAges: boolean): void {
    if (hasAges && this.uptimeMs() - this.#savedUptimeMs > UPTIME_PERIOD_MS) this.#saveUptime();
    if (this.#diskWork || this.state === "ok" || this.state === "damaged") return;
    void this.#work(() => (this.#isOpen ? this.#writeNext() : this.#open()));
  }

  copyTo(path: string): Promise<void> | undefined {
    return this.#isOpen ? this.#thread.call("copyTo", path) : undefined;
  }

  async close(): Promise<void> {
    while (this.#diskWork) await this.#diskWork;
    const wasOpen = this.#isOpen;
    if (wasOpen && this.#storedKeys.size > 0) this.#saveUptime();
    await this.#work(async () => {
      if (wasOpen) {
        do await this.#writeNext();
        while (this.state === "ok" && this.#changes.size > 0);
      }
      this.#isOpen = false;
      if (wasOpen) await this.#thread.call("close");
    }).catch((err: unknown) => this.#log.error({ err }, "Cannot close the broker's file"));
    clearTimeout(this.#idleTimer);
    await this.#thread.stop();
  }

  #change(key: string, read: Change["read"]): void {
    if (this.state === "damaged") return;
    this.#changes.set(key, { ticket: this.#changes.get(key)?.ticket ?? ++this.#lastTicket, read });
    this.#writeLater();
  }

  #saveUptime(): void {
    this.#savedUptimeMs = this.uptimeMs();
    this.put("uptime", "", () => ({ ms: this.uptimeMs() }));
  }

  #writeLater(): void {
    this.#idleTimer ??= setTimeout(() => {
      this.#idleTimer = undefined;
      if (this.#changes.size > 0) this.hurry();
    }, IDLE_WRITE_DELAY_MS).unref();
  }

  readonly #writeIfFree = (): void => {
    if (this.#diskWork || !this.#isOpen || this.state !== "ok") return;
    void this.#work(() => this.#writeNext());
  };

  #work(job: () => Promise<void>): Promise<void> {
    return (this.#diskWork = job().finally(() => {
      this.#diskWork = undefined;
      if (this.#isHurried) setImmediate(this.#writeIfFree);
    }));
  }

  async #open(): Promise<void> {
    try {
      const rows = await this.#thread.call("open", this.#path);
      if (typeof rows === "string") return this.#enter(rows);
      const stored = sortRows(rows);
      for (const [key] of rows) this.#storedKeys.add(key);
      this.#isOpen = true;
      // After a crash, a row can be newer than the saved uptime.
      const { session, message } = stored;
      const datesMs = [...session.values()].map(({ seenMs }) => seenMs);
      for (const { takenMs } of message.values()) datesMs.push(takenMs);
      const lastMs = datesMs.reduce((a, b) => Math.max(a, b), stored.uptime.get("")?.ms ?? 0);
      this.#uptimeOffsetMs += lastMs;
      this.#savedUptimeMs = lastMs;
      this.#restore(stored, lastMs);
      this.#enter("ok");
    } catch (err) {
      this.#changes.clear();
      this.#enter("damaged", err);
    }
  }

  async #writeNext(): Promise<void> {
    const write = (this.#write ??= this.#takeWrite());
    try {
      if (write.rows.length > 0) await this.#thread.call("write", write.rows);
    } catch (err) {
      return this.#enter("full", err);
    }
    this.#write = undefined;
    this.#enter("ok");
    for (const [receipt, ticket] of this.#receipts) {
      if (ticket > write.lastTicket) break;
      this.#receipts.delete(receipt);
      receipt.settle();
    }
  }

  #takeWrite(): { rows: RowChanges; lastTicket: number } {
    const rows: RowChanges = [];
    let characters = 0;
    for (const [key, { ticket, read }] of this.#changes) {
      if (rows.length === WRITE_ROWS_MAX || characters > WRITE_CHARACTERS_MAX) {
        return { rows, lastTicket: ticket - 1 };
      }
      const json = read && JSON.stringify(read());
      rows.push([key, json]);
      characters += json?.length ?? 0;
      this.#changes.delete(key);
      if (json === undefined) this.#storedKeys.delete(key);
      else this.#storedKeys.add(key);
    }
    this.#isHurried = false;
    return { rows, lastTicket: this.#lastTicket };
  }

  #enter(state: FileState, err?: unknown): void {
    if (state === this.state) return;
    this.state = state;
    this.#log[state === "ok" ? "info" : "error"]({ err }, TROUBLES[state]);
    if (state !== "ok") for (const receipt of this.#receipts.keys()) receipt.delay();
  }
}
