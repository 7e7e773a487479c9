/** The gateway's group service in virtual time, on a disk that outlives it. */
import { MEMBER_TOPIC, WITNESS_TOPIC } from "../../firmware/core/group/wire.js";
import { DEFAULT_PREFIX } from "../../firmware/core/wire.js";
import { SWEEP_PERIOD_MS, Witness, type Write } from "../../gateway/services/witness/witness.js";
import type { Past } from "../../gateway/services/witness/start.js";
import type { Broker, Message } from "./broker.js";
import type { EventQueue } from "./event-queue.js";

export const MEMBER_PREFIX = DEFAULT_PREFIX + MEMBER_TOPIC;
const WITNESS_PREFIX = DEFAULT_PREFIX + WITNESS_TOPIC;

/** A synchronous SQLite commit on flash storage. */
const WRITE_MS = 2;

export class VirtualWitness {
  private witness: Witness | undefined;
  private disk = new Map<string, string>();
  private isSweeping = false;

  constructor(
    private readonly queue: EventQueue,
    private readonly broker: () => Broker | undefined,
    private readonly monotonicMs: () => number,
    /** Hears of each write as the disk commits it. */
    private readonly onStored: (write: Write) => void,
  ) {}

  start(wallMs: number, past: Past): void {
    this.witness = new Witness(this.disk, this.monotonicMs(), wallMs, past);
  }

  learnDate(dateMs: number): void {
    this.witness?.learnDate(dateMs, this.monotonicMs());
  }

  kill(): void {
    this.witness = undefined;
  }

  /** Returns the function that puts the copy back. */
  copyDisk(): () => void {
    const copy = new Map(this.disk);
    return () => (this.disk = copy);
  }

  receive({ topic, payload }: Message): void {
    this.witness?.receive(topic.slice(MEMBER_PREFIX.length), payload, this.monotonicMs());
    this.flush();
    // Runs without groups pay nothing for sweeps.
    if (this.isSweeping) return;
    this.isSweeping = true;
    this.queue.every(SWEEP_PERIOD_MS, () => {
      this.witness?.sweep(this.monotonicMs());
      this.flush();
    });
  }

  private flush(): void {
    const { witness, queue } = this;
    if (!witness) return;
    for (const { id, payload } of witness.takeMessages(this.monotonicMs())) {
      const message = { topic: WITNESS_PREFIX + id, payload, retain: false };
      this.broker()?.publish(message, { sentMs: queue.nowMs });
    }
    const write = witness.takeWrite();
    if (!write) return;
    // A kill can come before the commit, or between the commit and the news of it.
    queue.after(WRITE_MS / 2, () => {
      if (witness !== this.witness) return;
      for (const [key, json] of write) {
        if (json === undefined) this.disk.delete(key);
        else this.disk.set(key, json);
      }
      this.onStored(write);
    });
    queue.after(WRITE_MS, () => {
      if (witness !== this.witness) return;
      witness.finishWrite(true);
      this.flush();
    });
  }
}
