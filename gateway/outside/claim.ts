/**
 * Keeps a prefix to one gateway. All gateways publish to one topic and hear it in the broker's order.
 *
 * A gateway serves only for a lease from the sending of its last claim that came back. On each
 * connection it first listens for longer than a lease, and without a lease it gives up on hearing
 * another's claim. So of two claims the first wins, and no two leases overlap. The claim is retained:
 * it names the data folder that has the groups, and the highest era that was served.
 *
 * A cluster has no one order: each of two gateways may hear its own claim first. So a claim must also
 * stand for a moment before it is served, in which those two hear each other, and the lower era goes.
 */
import { randomUUID } from "node:crypto";
import { z } from "zod";
import { parseJson } from "../services/json.js";

export const CLAIM_TOPIC = "/gateway";
export const CLAIM_LEASE_MS = 3000;
export const RENEWALS_PER_LEASE = 4;
/** Less than the gap between renewals, so that the first one settles a claim. */
const SETTLING_LEASES = 0.2;
/** Allows for two hosts whose clocks run at different rates. */
const LISTENING_LEASES = 1.1;

const CLAIM = z.object({
  format: z.literal(1),
  /** `asking` claims nothing: its return shows that all earlier messages have arrived. */
  state: z.enum(["asking", "claiming", "serving", "released"]),
  folder: z.string(),
  run: z.string(),
  era: z.int().nonnegative().max(1e14),
  sentMs: z.number(),
  /** Members may still hold locks that another folder's gateway witnessed. */
  awaitsLeases: z.boolean(),
});
type Message = z.infer<typeof CLAIM>;

export interface ClaimOptions {
  prefix: string;
  folder: string;
  takeOver: boolean;
  leaseMs: number;
  /** Monotonic. */
  nowMs(): number;
  publish(payload: string, retain: boolean): void;
  /** Called once, with the cause. The claim is over for good. */
  onRefused(cause: string): void;
}

export class Claim {
  /** The highest era that an earlier gateway served under the prefix. */
  earlierEra = 0;
  awaitsLeases = false;
  /** On this connection it has listened for long enough, and has heard all of that time. */
  isCaughtUp = false;
  readonly #options: ClaimOptions;
  readonly #run = randomUUID();
  #firstEra: number | undefined;
  #era = 0;
  #heldEra = 0;
  #heldUntilMs = -Infinity;
  /** A claim that is sent from then on settles the lease. */
  #settlesMs = Infinity;
  #isSettled = false;
  /** When the newest of its own claims that came back was sent. */
  #returnedMs = -Infinity;
  /** Infinite while it is not subscribed. */
  #listenedMs = Infinity;
  #isOver = false;

  constructor(options: ClaimOptions) {
    this.#options = options;
  }

  /** An era is served only once the broker has it, so that a successor starts above it. */
  covers(era: number | undefined): boolean {
    return era === this.#heldEra && this.#isHeld && this.#isSettled;
  }

  /** Whether it is this gateway's own message, and young enough to give a lease. */
  isEcho(payload: string): boolean {
    const message = CLAIM.safeParse(parseJson(payload)).data;
    const { nowMs, leaseMs } = this.#options;
    return message?.run === this.#run && nowMs() < message.sentMs + leaseMs;
  }

  /** Call it once the topic is subscribed to. */
  connect(): void {
    this.#listenedMs = this.#options.nowMs() + this.#options.leaseMs * LISTENING_LEASES;
  }

  /** Call it until `isCaughtUp`. */
  ask(): void {
    this.#send("asking");
  }

  /** Call it several times a lease. */
  renew(era: number): void {
    if (!this.isCaughtUp) return this.ask();
    this.#firstEra ??= era;
    this.#era = era;
    this.#send(this.#isHeld ? "serving" : "claiming");
  }

  /** Lets any data folder have the prefix. Nothing may be served afterwards. */
  release(): void {
    if (this.#isHeld && !this.awaitsLeases) this.#send("released");
    this.#end();
  }

  disconnect(): void {
    this.isCaughtUp = false;
    this.#listenedMs = Infinity;
    this.#heldUntilMs = -Infinity;
  }

  hear(payload: string, isRetained: boolean): void {
    if (this.#isOver || payload === "") return;
    const message = CLAIM.safeParse(parseJson(payload)).data;
    if (message === undefined) {
      if (isRetained && this.#firstEra === undefined) this.#inherit("has an unreadable claim");
    } else if (message.run === this.#run) {
      if (!isRetained) this.#hearOwn(message);
    } else if (isRetained || message.state === "released") {
      this.#hearRecord(message);
    } else if (message.state !== "asking" || (message.era > 0 && this.#era === 0)) {
      // A newcomer also yields to a gateway that is reconnecting, whose claim the broker may have lost.
      this.#hearRival(message);
    }
  }

  get #isHeld(): boolean {
    return this.#options.nowMs() < this.#heldUntilMs;
  }

  #hearOwn({ state, era, sentMs }: Message): void {
    if (state === "asking") {
      this.isCaughtUp ||= sentMs > this.#listenedMs;
      return;
    }
    // A node that the gateway has left may yet pass on what it was given.
    if (!this.isCaughtUp || sentMs < Math.max(this.#listenedMs, this.#returnedMs)) return;
    const { nowMs, leaseMs } = this.#options;
    if (!this.#isHeld) this.#settlesMs = nowMs() + leaseMs * SETTLING_LEASES;
    this.#isSettled = sentMs >= this.#settlesMs;
    this.#returnedMs = sentMs;
    this.#heldEra = era;
    this.#heldUntilMs = sentMs + leaseMs;
  }

  #hearRecord({ state, folder, era, awaitsLeases }: Message): void {
    if (this.#firstEra !== undefined) {
      // A lower era is a predecessor's, from a broker that restarted on an old save.
      if (era >= this.#firstEra) this.#refuse("was taken by another gateway");
      return;
    }
    this.earlierEra = Math.max(this.earlierEra, era);
    this.awaitsLeases ||= awaitsLeases;
    if (state !== "released" && folder !== this.#options.folder) {
      this.#inherit("belongs to another gateway, with another data folder");
    }
  }

  #hearRival({ state, era }: Message): void {
    // Two can hold a claim only on a cluster, and then one of them must go.
    if (!this.#isHeld || (state === "serving" && era >= this.#era)) {
      this.#refuse("is served by another gateway. Stop that one, or choose another --prefix");
    } else {
      // The loser's claim is now the retained one.
      this.renew(this.#era);
    }
  }

  #inherit(obstacle: string): void {
    this.awaitsLeases = true;
    if (this.#options.takeOver) return;
    this.#refuse(
      `${obstacle}. Choose another --prefix or, if that gateway is gone for good, run once with --take-over`,
    );
  }

  #refuse(cause: string): void {
    this.#end();
    this.#options.onRefused(`The prefix "${this.#options.prefix}" ${cause}`);
  }

  #end(): void {
    this.#isOver = true;
    this.disconnect();
  }

  #send(state: Message["state"]): void {
    if (this.#listenedMs === Infinity || this.#isOver) return;
    const message: Message = {
      format: 1,
      state,
      folder: this.#options.folder,
      run: this.#run,
      era: this.#era,
      sentMs: this.#options.nowMs(),
      awaitsLeases: this.awaitsLeases,
    };
    this.#options.publish(JSON.stringify(message), state !== "asking");
  }
}
