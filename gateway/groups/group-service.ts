/** Runs the witness on this host's clock and disk. It does not know which broker feeds it. */
import { join, resolve } from "node:path";
import type { Logger } from "pino";
import { WITNESS_TOPIC } from "../../firmware/core/group/wire.js";
import type { ReplicaExport } from "../services/witness/replica-summary.js";
import type { Past } from "../services/witness/start.js";
import { SWEEP_PERIOD_MS, Witness, type Write } from "../services/witness/witness.js";
import { GROUPS_NAME, RESETS_NAME } from "../data-folder/names.js";
import { createStored } from "../data-folder/stored-file.js";
import type { Publish } from "../network/publish.js";
import type { FileState } from "../sqlite/file-state.js";
import { Thread } from "../sqlite/thread.js";
import type { GroupFile } from "./group-file.js";

export interface GroupServiceOptions {
  dataDir: string;
  prefix: string;
  /** It changes after a suspend, which Linux's raw clock does not show. */
  era(): number | undefined;
  /** Leases are counted on it. */
  monotonicMs(): number;
  /** Asked as the log is opened. */
  past(isEmpty: boolean): Past;
  /** The first write has that answer. */
  onWritten(hasGroups: boolean): void;
  log: Logger;
}

export type GroupExport = ReplicaExport & { group: string };

/** A longer gap between sweeps is a stall, in which members could not be heard. */
const STALL_MS_MIN = 1000;
const REOPEN_PERIOD_MS = 1000;

const TROUBLES: Record<FileState, string> = {
  ok: "The group log can be written",
  full: "The group log cannot be written. Commands are refused until it can",
  "in-use": "Another gateway on this data folder has the group log. Groups wait until it stops",
  damaged: "The group log cannot be read. No group is served",
};

export class GroupService {
  /** Undefined until the log is this gateway's. */
  witness: Witness | undefined;
  state: FileState = "ok";
  readonly #options: GroupServiceOptions;
  readonly #thread = new Thread<GroupFile>("#group-file");
  #publish: Publish | undefined;
  /** The open or the write that is under way. */
  #diskWork: Promise<void> | undefined;
  #isFlushDue = false;
  #openedMs = 0;
  #sweptMs = 0;
  #hasLoggedRestore = false;
  #sweptEra: number | undefined;

  constructor(options: GroupServiceOptions) {
    this.#options = options;
  }

  /** Rejects if the file is damaged or of another format. */
  async open(): Promise<void> {
    this.#openedMs = this.#options.monotonicMs();
    const opened = await this.#thread.call("open", join(this.#options.dataDir, GROUPS_NAME));
    if (typeof opened === "string") return this.#enter(opened);
    const past = this.#options.past(opened.length === 0);
    this.witness = new Witness(opened, this.#options.monotonicMs(), Date.now(), past);
    this.#enter("ok");
    // Once it serves, the next sweep writes.
    const write = this.#publish ? undefined : this.witness.takeWrite();
    if (write) await this.#store(this.witness, write);
  }

  /** Call it once members can connect, and call its result before the broker closes. */
  serve(publish: Publish): () => void {
    this.#publish = publish;
    // After the sockets have been read, so that a renewal that has arrived counts.
    const timer = setInterval(() => setImmediate(() => this.#sweep()), SWEEP_PERIOD_MS);
    return () => {
      clearInterval(timer);
      this.#publish = undefined;
    };
  }

  /** A lease counts from now, which is no earlier than the receipt. */
  take(id: string, payload: string): void {
    this.witness?.receive(id, payload, this.#options.monotonicMs());
    if (this.#isFlushDue) return;
    // Time requests that came with it are answered first, and messages share one write.
    this.#isFlushDue = true;
    setImmediate(() => this.#flush());
  }

  /** Undefined if there is no such replica. */
  exportOf(group: string, name: string): GroupExport | undefined {
    const found = this.witness?.groups.get(group)?.replicas.exportOf(name);
    return found && { group, ...found };
  }

  /**
   * Sends a replica's members back to their `initial`, and resolves with the path of its export once
   * both are on the disk. The thread waits for the export, so that no command comes in between.
   */
  async reset(group: string, name: string): Promise<string> {
    const { dataDir, log } = this.#options;
    const kept = this.exportOf(group, name);
    if (!kept) throw new Error(`Nothing was reset: ${group} has no replica ${name}`);
    if (this.state !== "ok") throw new Error(`Nothing was reset: the group log is ${this.state}`);
    const date = new Date().toISOString().replaceAll(":", "");
    const path = resolve(dataDir, RESETS_NAME, `${group}.${name}.${date}.json`);
    try {
      if (!createStored(path, kept)) throw new Error(`${path} exists`);
    } catch (cause) {
      const why = (cause as Error).message;
      throw new Error(`Nothing was reset, since its export cannot be kept: ${why}`, { cause });
    }
    this.witness?.resetReplica(group, name, this.#options.monotonicMs());
    log.warn({ subject: `${group}/${name}`, path }, "The operator has reset a replica");
    this.#flush();
    // A write that was under way starts the one with the reset as it ends.
    await this.#diskWork;
    await this.#diskWork;
    if (this.state === "ok") return path;
    throw new Error(`The reset waits until the group log can be written. Its export is ${path}`);
  }

  copyTo(path: string): Promise<void> | undefined {
    return this.witness && this.#thread.call("copyTo", path);
  }

  /** Nothing that was still unwritten had been acknowledged, so members will send it again. */
  async close(): Promise<void> {
    await this.#diskWork;
    if (this.witness) {
      await this.#thread
        .call("close")
        .catch((err: unknown) => this.#options.log.error({ err }, "Cannot close the group log"));
    }
    await this.#thread.stop();
  }

  #sweep(): void {
    if (!this.#publish) return;
    if (!this.witness) return this.#reopen();
    const nowMs = this.#options.monotonicMs();
    const era = this.#options.era();
    if (nowMs - this.#sweptMs > STALL_MS_MIN || era !== this.#sweptEra) this.witness.resume(nowMs);
    this.#sweptMs = nowMs;
    this.#sweptEra = era;
    this.witness.learnDate(Date.now(), nowMs);
    this.witness.sweep(nowMs);
    this.#logRestore(this.witness);
    this.#flush();
  }

  #logRestore({ past }: Witness): void {
    const { log } = this.#options;
    if (past === "restored" && !this.#hasLoggedRestore) {
      log.warn("The group log has gone back. Grants wait until any earlier lease has ended");
      this.#hasLoggedRestore = true;
    }
  }

  #reopen(): void {
    const isDue = this.#options.monotonicMs() - this.#openedMs >= REOPEN_PERIOD_MS;
    if (!isDue || this.#diskWork || this.state === "damaged") return;
    this.#diskWork = this.open()
      .catch((err: unknown) => this.#enter("damaged", err))
      .finally(() => (this.#diskWork = undefined));
  }

  #flush(): void {
    this.#isFlushDue = false;
    const { witness } = this;
    if (!witness || !this.#publish) return;
    for (const { id, payload } of witness.takeMessages(this.#options.monotonicMs())) {
      this.#publish(this.#options.prefix + WITNESS_TOPIC + id, payload);
    }
    const write = witness.takeWrite();
    if (write) this.#diskWork = this.#store(witness, write);
  }

  async #store(witness: Witness, write: Write): Promise<void> {
    await this.#thread.call("write", write).then(
      () => this.#enter("ok"),
      (err: unknown) => this.#enter("full", err),
    );
    if (this.state === "ok") this.#options.onWritten(witness.groups.size > 0);
    witness.finishWrite(this.state === "ok");
    this.#flush();
  }

  #enter(state: FileState, err?: unknown): void {
    if (state === this.state) return;
    this.state = state;
    this.#options.log[state === "ok" ? "info" : "error"]({ err }, TROUBLES[state]);
  }
}
