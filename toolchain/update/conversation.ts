/**
 * What the desk says to one board, in order. It yields each question, and is resumed with the
 * answer. Time, repeats and signatures are the sender's.
 */
import { crc32 } from "node:zlib";
import * as wire from "../../firmware/core/update/wire.js";
import type { StorageFile } from "../install/installer.js";
import {
  type Answer,
  type BoardStatus,
  type Inventory,
  type Message,
  readInventory,
  readStatus,
} from "./messages.js";

/** A link or a power supply that fails this often is not worth more of the board's flash. */
const TRIES_MAX = 3;
/** The updater may be still to connect. If it misses this, it gives up by itself. */
const CALL_OFF_MS = 8000;
const UNDER_WAY = [wire.RECEIVING, wire.WORKING, wire.ON_TRIAL];

export interface Plan {
  /** In the order of sending. One with no text is removed. */
  changed: StorageFile[];
  unchanged: string[];
  /** What the board has in place of CRC-32. */
  checksumOf?(bytes: Buffer): number;
}

export interface UpdateJob {
  /** Never the same twice, and above the one given. */
  nextCounter(boardCounter: number): number;
  /** It throws to refuse the board. Without it, the job is a rollback. */
  planFor?(inventory: Inventory): Plan;
  /** How long a new app has to sync, and must then run without an error. */
  syncMs: number;
  steadyMs: number;
}

/** Up to `ready`, nothing has changed on the board. From `trial`, it decides by itself. */
export type Phase = "asking" | "ready" | "restarting" | "sending" | "trial" | "undoing";

/** Why the sender gave up waiting. The last three are what a board hinted, unsigned. */
export type Interruption = "silent" | "cancelled" | "wrong key" | "no updater" | "low memory";

export type Outcome =
  | { kind: "kept" | "unchanged"; plan: Plan; board: string }
  | { kind: "busy" | "superseded" }
  | { kind: "undone"; isExposed?: true }
  /** The board's words. After either, its old app runs. */
  | { kind: "failed" | "refused"; cause: string; isExposed?: true }
  /** `planFor` threw. */
  | { kind: "unfit"; error: Error }
  | { kind: Interruption; phase: Phase };

export interface Question {
  /** Sent together, and again until an answer is accepted. */
  messages: Message[];
  accepts(answer: Answer): boolean;
  /** Sent as well from the first repeat on. */
  probe?: Message;
  /** It is resumed with no answer if the board is asleep. */
  isSkippedAsleep?: boolean;
  /** In place of the usual wait, asleep or not. */
  waitMs?: number;
}

/** Yielded in place of a question, to wait for the board's turn. */
export const TURN = "turn";

export class Interrupted extends Error {
  constructor(readonly kind: Interruption) {
    super(kind);
  }
}

type Talk<Result> = Generator<Question | typeof TURN, Result, Answer | undefined>;

export class Conversation {
  phase: Phase = "asking";
  /** The file that is being sent, and the share of all bytes that the board has. */
  file = "";
  fraction = 0;
  counter: number;

  constructor(private readonly job: UpdateJob) {
    this.counter = job.nextCounter(0);
  }

  *run(): Talk<Outcome> {
    let outcome: Outcome;
    try {
      outcome = (yield* this.#survey()) ?? (yield* this.#tryRepeatedly());
    } catch (error) {
      outcome =
        error instanceof Interrupted
          ? { kind: error.kind, phase: this.phase }
          : { kind: "unfit", error: error as Error };
    }
    const leavesUpdater = ["cancelled", "unfit", "unchanged"].includes(outcome.kind);
    if (leavesUpdater && ["restarting", "sending"].includes(this.phase)) yield* this.#callOff();
    return outcome;
  }

  /** Finds what needs no restart. A sleeper is asked later, since questions would use up its wake. */
  *#survey(): Talk<Outcome | undefined> {
    const answer = yield { ...this.#question(wire.ASK_STATUS, wire.STATUS), isSkippedAsleep: true };
    if (answer) {
      const status = readStatus(answer);
      if (UNDER_WAY.includes(status.state)) return { kind: "busy" };
      if (status.counter >= this.counter) this.counter = this.job.nextCounter(status.counter);
    }
    const planned = answer && (yield* this.#plan(true));
    if (planned?.plan.changed.length === 0) return { kind: "unchanged", ...planned };
    this.phase = "ready";
    yield TURN;
    return undefined;
  }

  *#tryRepeatedly(): Talk<Outcome> {
    for (let tries = 1; ; tries++) {
      const ended = this.job.planFor ? yield* this.#update() : yield* this.#undo();
      if ("kind" in ended) return ended;
      if (ended.counter > this.counter && UNDER_WAY.includes(ended.state)) return { kind: "busy" };
      if (tries === TRIES_MAX)
        return { kind: "failed", cause: wire.INTERRUPTED, isExposed: ended.isExposed };
      this.counter = this.job.nextCounter(ended.counter);
    }
  }

  /** A status in place of an outcome means that the try came to nothing: it was cut, or its counter was stale. */
  *#update(): Talk<Outcome | BoardStatus> {
    [this.phase, this.fraction] = ["restarting", 0];
    const begun = yield* this.#until(wire.BEGIN, [wire.WORKING]);
    if ("kind" in begun || !this.#is(begun, wire.RECEIVING)) return begun;

    // Also after a survey, since another desk may have been here meanwhile.
    const planned = (yield* this.#plan(false)) as { plan: Plan; board: string };
    const { changed } = planned.plan;
    if (changed.length === 0) return { kind: "unchanged", ...planned };
    this.phase = "sending";
    let step = 0;
    for (const [kind, ...fields] of this.#stepsOf(planned.plan)) {
      const ended = yield* this.#step(String(kind), ++step, fields);
      if (ended) return ended;
    }

    [this.phase, this.fraction] = ["trial", 1];
    const ended =
      (yield* this.#step(wire.COMMIT, ++step, [this.job.syncMs, this.job.steadyMs])) ??
      (yield* this.#until(wire.ASK_STATUS, UNDER_WAY));
    if ("kind" in ended) return ended;
    if (ended.counter !== this.counter) return { kind: "superseded" };
    if (ended.state === wire.KEPT) return { kind: "kept", ...planned };
    const { cause, isExposed } = ended;
    return cause === wire.INTERRUPTED ? ended : { kind: "failed", cause, isExposed };
  }

  *#undo(): Talk<Outcome | BoardStatus> {
    this.phase = "undoing";
    const ended = yield* this.#until(wire.UNDO, [wire.WORKING]);
    if ("kind" in ended || !this.#is(ended, wire.UNDONE)) return ended;
    return { kind: "undone", isExposed: ended.isExposed };
  }

  *#plan(isSkippedAsleep: boolean): Talk<{ plan: Plan; board: string } | undefined> {
    if (!this.job.planFor) return undefined;
    const answer = yield { ...this.#question(wire.ASK_INVENTORY, wire.INVENTORY), isSkippedAsleep };
    // An app that is short of memory leaves it to the updater.
    const inventory = answer?.fields.length ? readInventory(answer) : undefined;
    return inventory && { plan: this.job.planFor(inventory), board: inventory.board };
  }

  *#stepsOf({ changed, checksumOf = crc32 }: Plan): Generator<(string | number)[]> {
    const crcOf = (text: string): number => checksumOf(Buffer.from(text, "latin1"));
    const totalBytes = changed.reduce((sum, { text }) => sum + text.length, 0);
    this.file = changed[0].name;
    yield [wire.PLAN, ...changed.flatMap(({ name, text }) => [name, text.length, crcOf(text)])];
    for (const [index, { name, text }] of changed.entries()) {
      for (let offset = 0; offset < text.length; offset += wire.CHUNK_BYTES_MAX) {
        const data = text.slice(offset, offset + wire.CHUNK_BYTES_MAX);
        this.file = name;
        yield [wire.CHUNK, index, offset, data];
        this.fraction += data.length / totalBytes;
      }
    }
  }

  /** Undefined once the board has taken the step. One that has left its updater answers only the probe. */
  *#step(
    kind: string,
    step: number,
    fields: Message["fields"],
  ): Talk<Outcome | BoardStatus | undefined> {
    const answer = (yield {
      messages: [{ kind, counter: this.counter, step, fields }],
      probe: this.#message(wire.ASK_STATUS),
      accepts: (each) =>
        each.kind === wire.STATUS
          ? this.#isPast(each, UNDER_WAY)
          : each.step === step && [wire.ACK, wire.REFUSAL].includes(each.kind),
    }) as Answer;
    return answer.kind === wire.ACK ? undefined : endOf(answer);
  }

  /** Sends `kind` until the board refuses it, or is in none of these states. */
  *#until(kind: string, states: string[]): Talk<Outcome | BoardStatus> {
    const answer = yield {
      messages: [this.#message(kind)],
      accepts: (each) =>
        each.kind === wire.STATUS ? this.#isPast(each, states) : each.kind === wire.REFUSAL,
    };
    return endOf(answer as Answer);
  }

  /** Brings the old app back now, and not only once the board has tired of waiting. */
  *#callOff(): Talk<void> {
    try {
      yield {
        messages: [this.#message(wire.CANCEL), this.#message(wire.ASK_STATUS)],
        accepts: (each) => each.kind === wire.STATUS && !UNDER_WAY.includes(readStatus(each).state),
        isSkippedAsleep: this.phase === "restarting",
        waitMs: CALL_OFF_MS,
      };
    } catch (error) {
      if (!(error instanceof Interrupted)) throw error;
    }
  }

  #question(kind: string, answerKind: string): Question {
    return { messages: [this.#message(kind)], accepts: (each) => each.kind === answerKind };
  }

  #message(kind: string): Message {
    return { kind, counter: this.counter, step: 0, fields: [] };
  }

  #is({ counter, state }: BoardStatus, expected: string): boolean {
    return counter === this.counter && state === expected;
  }

  /** A status with a lower counter is from before this try. */
  #isPast(answer: Answer, states: string[]): boolean {
    const { counter, state } = readStatus(answer);
    return counter > this.counter || (counter === this.counter && !states.includes(state));
  }
}

function endOf(answer: Answer): Outcome | BoardStatus {
  if (answer.kind === wire.STATUS) return readStatus(answer);
  const cause = answer.fields.join();
  return cause === wire.BUSY ? { kind: "busy" } : { kind: "refused", cause };
}
