/** The conversation with one board: it is checked, given the stamping code, asked and cleaned. */
import { randomInt } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import type { BenchNode } from "../bench/types.js";
import { BoardError, EspruinoConsole } from "../flash/espruino/console.js";
import { FlashFailure } from "../flash/console/failure.js";
import { type Link, openLink } from "../flash/console/link.js";
import { formatDuration } from "../../input/duration.js";
import { RELOCK_NEVER, RELOCK_SOON } from "../install/console-guard.js";
import { CLOCK_STATE, collectRound, drive, installSteps, remove, survey } from "./board-code.js";
import type { EdgeReading } from "./matching.js";
import { whyUnusable } from "./wiring.js";

/** Longer than two answers can take, since one slow board holds up the others' renewals. */
export const LEASE_MS = 20_000;
const ANSWER_TIMEOUT_MS = 6000;
const SYNC_POLL_MS = 250;
/** Above what the code takes on Linux, for the smaller variables of a real board. */
export const FREE_VARIABLES_MIN = 400;
const DRIVING_MODE = /output|opendrain/;

const STATUS = z.enum(["unsynced", "synced", "holdover", "fault"]);
const CLOCK = z.object({ id: z.string(), status: STATUS, isPeer: z.boolean() }).nullable();
const SURVEY = z.object({
  board: z.string(),
  freeVariables: z.number(),
  isTaken: z.boolean(),
  mode: z.string().nullable(),
});
const number = z.number();
const STAMPS = z.array(z.tuple([number, number, number, number, number]));
const ROUND = z.tuple([STAMPS, number, STATUS, z.string().nullable()]);

export class Stamper {
  isPeer = false;
  /** Rising and falling, since the code was installed. */
  edges = 0;
  readonly #run = randomInt(1, 2 ** 30);
  #round = 0;
  #link: Link | undefined;
  #console!: EspruinoConsole;
  #mayHoldCode = false;

  constructor(
    readonly node: BenchNode,
    readonly pin: string,
    readonly isDriver: boolean,
  ) {}

  /** Changes nothing on the board, and waits for it to sync, since opening a port may reset it. */
  async open(password: () => string, timeoutMs: number, signal: AbortSignal): Promise<void> {
    this.#link = await openLink(this.node.device, this.node.baud);
    this.#console = new EspruinoConsole(this.#link, ANSWER_TIMEOUT_MS, password);
    await this.#console.greet("0", false);
    const endMs = performance.now() + timeoutMs;
    while (!(await this.#isSynced(performance.now() >= endMs))) {
      await sleep(SYNC_POLL_MS, undefined, { signal });
    }
    await this.#checkSurvey();
  }

  async install(leaseMs = LEASE_MS): Promise<void> {
    const { pin, isPeer } = this;
    const plan = { run: this.#run, pin, isPeer, locksConsole: this.#console.wasLocked, leaseMs };
    this.#mayHoldCode = true;
    for (const step of installSteps(plan)) await this.#ask(step, z.literal(1));
    // From here on the code's own lease locks it.
    if (plan.locksConsole) await this.#console.evaluate(RELOCK_NEVER);
  }

  async drive(level: 0 | 1): Promise<void> {
    await this.#ask(drive(this.#run, this.pin, level), z.literal(1));
  }

  /** The pulses that have ended since the last call. It renews the lease. */
  async collect(): Promise<EdgeReading[]> {
    const code = collectRound(this.#run, ++this.#round);
    const [stamps, edges, status, mode] = await this.#ask(code, ROUND);
    this.edges = edges;
    if (!this.isDriver) this.#refuseOutput(mode ?? "");
    if (!hasTime(status)) throw notSynced(`Its clock went to "${status}" during the run.`, status);
    return stamps.map(([nowUs, earliestUs, latestUs, era, widthUs]) => {
      if (nowUs === 0 || (era === 0 && !this.isPeer)) {
        throw notSynced("It was not synced when a pulse came.", status);
      }
      return { nowUs, widthUs, bounds: era === 0 ? undefined : { earliestUs, latestUs, era } };
    });
  }

  /** False if the board did not confirm that it is as it was found. */
  async close(): Promise<boolean> {
    try {
      const isRemoved = this.#mayHoldCode && (await this.#console.evaluate(remove(this.#run)));
      if (!isRemoved && this.#console?.wasLocked)
        await this.#console.evaluate(`${RELOCK_NEVER}E.lockConsole()`);
      return true;
    } catch {
      return false;
    } finally {
      await this.#link?.close();
    }
  }

  async #isSynced(isLastTry: boolean): Promise<boolean> {
    // A command that is killed while it waits must not leave the console open.
    const relock = this.#console.wasLocked ? RELOCK_SOON : "";
    const clock = await this.#ask(relock + CLOCK_STATE, CLOCK);
    if (clock && clock.id !== this.node.id) {
      throw new FlashFailure(
        `The board on ${this.node.device} says that it is ${JSON.stringify(clock.id)}.`,
        "Ports can swap when boards are plugged in again: correct the bench's devices.",
      );
    }
    this.isPeer = clock?.isPeer ?? false;
    if (clock && hasTime(clock.status)) return true;
    if (!isLastTry) return false;
    throw clock
      ? notSynced(`It is not synced: its status is "${clock.status}".`, clock.status)
      : new FlashFailure("No driftlock clock runs on it.", "Run `driftlock flash` first.");
  }

  async #checkSurvey(): Promise<void> {
    const { pin } = this;
    const { board, freeVariables, isTaken, mode } = await this.#ask(survey(pin), SURVEY);
    if (isTaken) {
      throw new FlashFailure(
        "Another `driftlock verify` is using it.",
        `Let that one end. If it was killed, wait ${formatDuration(LEASE_MS)}.`,
      );
    }
    const flaw = mode === null ? "does not exist" : whyUnusable(board, pin, this.isDriver);
    if (flaw) throw new FlashFailure(`Its pin ${pin} ${flaw}.`, this.#otherPin());
    this.#refuseOutput(mode ?? "");
    if (freeVariables < FREE_VARIABLES_MIN) {
      throw new FlashFailure(
        `It has ${freeVariables} variables free, and stamping needs ${FREE_VARIABLES_MIN}.`,
        "Flash a smaller app for the measurement.",
      );
    }
  }

  #refuseOutput(mode: string): void {
    if (!DRIVING_MODE.test(mode)) return;
    throw new FlashFailure(`Its app drives ${this.pin}, so the wire is unsafe.`, this.#otherPin());
  }

  #otherPin(): string {
    return `Move the wire to a free pin, and give it as --pin ${this.node.id}=PIN.`;
  }

  async #ask<Value>(code: string, schema: z.ZodType<Value>): Promise<Value> {
    const answer = await this.#console.evaluate(code).catch((error) => {
      if (!(error instanceof BoardError)) throw error;
      throw new FlashFailure(
        `The stamping code threw ${JSON.stringify(error.message)}.`,
        "Check that the pin can take an interrupt, and that the board has memory to spare.",
      );
    });
    const parsed = schema.safeParse(answer);
    if (parsed.success) return parsed.data;
    throw answer === 0
      ? new FlashFailure(
          `It rebooted during the run, or heard nothing for ${formatDuration(LEASE_MS)}.`,
          "Check its power, and that its app does not sleep or reset.",
        )
      : new FlashFailure("Its answer was garbled.", "Check its cable and its `baud`.");
  }
}

function hasTime(status: string): boolean {
  return status === "synced" || status === "holdover";
}

function notSynced(cause: string, status: string): FlashFailure {
  return new FlashFailure(
    cause,
    status === "fault"
      ? "Check its rating, and that nothing sets its clock."
      : "Check that it reaches its broker, and that the gateway or its peers are running.",
  );
}
