/**
 * One board's update or rollback, with no I/O. It is given the time and what the board says, and
 * each method returns what to publish to the board. Call `tick` a few times a second.
 */
import {
  BAD_MAC,
  DESK_SILENCE_MS_MAX,
  LOW_MEMORY,
  NO_UPDATER,
} from "../../firmware/core/update/wire.js";
import {
  Conversation,
  Interrupted,
  type Interruption,
  type Outcome,
  type Question,
  TURN,
  type UpdateJob,
} from "./conversation.js";
import { type Answer, type Message, readSigned, sign } from "./messages.js";

const REPEAT_MS = 2000;
/** The broker has it meanwhile. This only mends a broker that forgot, or another desk's clearing. */
const REPEAT_ASLEEP_MS = 10_000;
/** Anyone's message may have drawn a hint, so a signed answer has this long to overrule it. */
const HINT_MS = 2500;
/** A sleeper that wakes this often with no answer never will answer. */
const WAKES_MAX = 3;
const HINTS = new Map<string, Interruption>([
  [BAD_MAC, "wrong key"],
  [NO_UPDATER, "no updater"],
  [LOW_MEMORY, "low memory"],
]);

export interface SenderJob extends UpdateJob {
  key: string;
  /** How long the board has for its first answer. The default is as for any other. */
  firstAnswerMs?: number;
  /** Stops in the phase `ready` until `proceed`. */
  waitsForTurn?: boolean;
}

export interface Outgoing {
  /** Each character is one byte. Empty, it clears what was retained. */
  payload: string;
  retain: boolean;
}

export class Sender {
  outcome: Outcome | undefined;
  readonly #conversation: Conversation;
  readonly #talk: ReturnType<Conversation["run"]>;
  #question: Question | typeof TURN | undefined;
  #askedMs = 0;
  #sentMs = 0;
  #wakes = 0;
  #isAsleep = false;
  #hasHeard = false;
  #hint: { kind: Interruption; atMs: number } | undefined;

  constructor(private readonly job: SenderJob) {
    this.#conversation = new Conversation(job);
    this.#talk = this.#conversation.run();
  }

  get progress(): Readonly<Pick<Conversation, "phase" | "file" | "fraction">> {
    return this.#conversation;
  }

  /** False again as soon as the board answers. */
  get isAsleep(): boolean {
    return this.#isAsleep;
  }

  /** The first call starts it. */
  tick(nowMs: number): Outgoing[] {
    const question = this.#question;
    if (this.outcome || question === TURN) return [];
    if (question === undefined) return this.#resume(nowMs);
    if (this.#hint && nowMs - this.#hint.atMs >= HINT_MS) {
      return this.#resume(nowMs, new Interrupted(this.#hint.kind));
    }
    if (this.#isAsleep && question.waitMs === undefined) this.#askedMs = nowMs;
    if (nowMs - this.#askedMs >= this.#waitMs(question) || this.#wakes >= WAKES_MAX) {
      return this.#resume(nowMs, new Interrupted("silent"));
    }
    if (nowMs - this.#sentMs < (this.#isAsleep ? REPEAT_ASLEEP_MS : REPEAT_MS)) return [];
    return this.#send(question.messages.concat(question.probe ?? []), nowMs);
  }

  take(payload: string, nowMs: number): Outgoing[] {
    const question = this.#question;
    if (question === undefined || question === TURN) return [];
    const hinted = HINTS.get(payload);
    if (hinted && !this.#hasHeard) this.#hint ??= { kind: hinted, atMs: nowMs };
    const answer = readSigned(this.job.key, payload);
    if (answer?.counter !== this.#conversation.counter) return [];
    // A row is slower than the board's own word.
    [this.#hasHeard, this.#hint, this.#isAsleep] = [true, undefined, false];
    return question.accepts(answer) ? this.#resume(nowMs, answer) : [];
  }

  /** While a board sleeps, it is not late. */
  noteAsleep(isAsleep: boolean, nowMs: number): Outgoing[] {
    const question = this.#question;
    if (isAsleep && !this.#isAsleep) this.#wakes++;
    this.#isAsleep = isAsleep;
    const isSkipped = isAsleep && question !== TURN && question?.isSkippedAsleep;
    return isSkipped ? this.#resume(nowMs) : [];
  }

  proceed(nowMs: number): Outgoing[] {
    return this.#question === TURN ? this.#resume(nowMs) : [];
  }

  /** The outcome follows once the board has been told, or a few seconds later. */
  cancel(nowMs: number): Outgoing[] {
    return this.#question === undefined ? [] : this.#resume(nowMs, new Interrupted("cancelled"));
  }

  #resume(nowMs: number, input?: Answer | Interrupted): Outgoing[] {
    const next = input instanceof Interrupted ? this.#talk.throw(input) : this.#talk.next(input);
    if (next.done) {
      [this.outcome, this.#question] = [next.value, undefined];
      return [{ payload: "", retain: true }];
    }
    const question = next.value;
    [this.#question, this.#askedMs, this.#wakes, this.#hint] = [question, nowMs, 0, undefined];
    if (question === TURN) return this.job.waitsForTurn ? [] : this.#resume(nowMs);
    if (question.isSkippedAsleep && this.#isAsleep) return this.#resume(nowMs);
    return this.#send(question.messages, nowMs);
  }

  /** Step 0 is retained: its board may be asleep or restarting, and then has it as it connects. */
  #send(messages: Message[], nowMs: number): Outgoing[] {
    this.#sentMs = nowMs;
    return messages.map((message, index) => ({
      payload: sign(this.job.key, message),
      retain: message.step === 0 && index === 0,
    }));
  }

  /** Enough for a board to give up on the desk or on its new app, and to come back with the old one. */
  #waitMs({ waitMs }: Question): number {
    const { firstAnswerMs, syncMs, steadyMs } = this.job;
    const { phase } = this.#conversation;
    const usualMs = syncMs + DESK_SILENCE_MS_MAX + (phase === "trial" ? syncMs + steadyMs : 0);
    return waitMs ?? (phase === "asking" && !this.#hasHeard ? firstAnswerMs : usualMs) ?? usualMs;
  }
}
