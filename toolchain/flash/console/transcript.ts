/** What a board's console has printed since the last question, whatever its language. */
import { randomBytes } from "node:crypto";
import { FlashFailure } from "./failure.js";
import type { Link } from "./link.js";

/** Beyond this, the oldest text is dropped. */
const HEARD_CHARACTERS_MAX = 16_384;

export class Transcript {
  #heard = "";
  #hasHeard = false;
  #isClosed = false;
  #onChange = (): void => {};

  constructor(private readonly link: Link) {
    link.closed.then(() => {
      this.#isClosed = true;
      this.#onChange();
    });
  }

  add(text: string): void {
    this.#heard = (this.#heard + text).slice(-HEARD_CHARACTERS_MAX);
    this.#hasHeard = true;
    this.#onChange();
  }

  clear(): void {
    this.#heard = "";
  }

  /** Null if the time runs out. Throws if the link closes first. */
  async waitFor(pattern: RegExp, timeoutMs: number): Promise<RegExpExecArray | null> {
    await new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, timeoutMs);
      this.#onChange = () => {
        if (!this.#isClosed && !pattern.test(this.#heard)) return;
        clearTimeout(timer);
        resolve();
      };
      this.#onChange();
    });
    const match = pattern.exec(this.#heard);
    if (match || !this.#isClosed) return match;
    throw new FlashFailure(
      `The connection to ${this.link.device} was lost.`,
      "Check the board's cable and its power, and run the same command again.",
    );
  }

  neverAnswered(firmware: string, cure: string): FlashFailure {
    const symptom = this.#hasHeard ? `does not answer as ${firmware} does` : "is silent";
    return new FlashFailure(`${this.link.device} ${symptom}.`, cure);
  }

  stoppedAnswering(): FlashFailure {
    return new FlashFailure(
      `The board on ${this.link.device} stopped answering.`,
      "Check its cable and its power, and run the same command again.",
    );
  }
}

/** Sets an answer apart from whatever an app prints meanwhile. */
export function newTag(): string {
  return `#${randomBytes(3).toString("hex")}`;
}
