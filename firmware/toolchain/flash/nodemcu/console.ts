/**
 * Questions and answers over NodeMCU's Lua prompt. One line is in flight at a time, so the board's
 * input buffer needs no flow control. Each answer is tagged, so that an app may print meanwhile.
 */
import { randomBytes } from "node:crypto";
import { FlashFailure } from "../failure.js";
import type { Link } from "../link.js";

/** The console cuts a line at 255 characters, and the tag takes some. */
export const EXPRESSION_LENGTH_MAX = 210;
/** Well inside the second that init.lua waits before it starts the app. */
const GREETING_MS = 300;
const TRIES = 3;
const HEARD_CHARACTERS_MAX = 16_384;

export class LuaConsole {
  #heard = "";
  #hasHeard = false;
  #isClosed = false;
  #onChange = (): void => {};

  constructor(
    private readonly link: Link,
    private readonly timeoutMs: number,
  ) {
    link.listen((text) => {
      this.#heard = (this.#heard + text).slice(-HEARD_CHARACTERS_MAX);
      this.#hasHeard = true;
      this.#onChange();
    });
    link.closed.then(() => {
      this.#isClosed = true;
      this.#onChange();
    });
  }

  /** Asks until `expression` is true. Repeating also ends a statement that was left half typed. */
  async greet(expression: string): Promise<void> {
    for (const endMs = performance.now() + this.timeoutMs; performance.now() < endMs; ) {
      const pause = new Promise((resolve) => setTimeout(resolve, GREETING_MS));
      if ((await this.#ask(expression, GREETING_MS)) === "true") return;
      await pause;
    }
    throw new FlashFailure(
      `${this.link.device} ${this.#hasHeard ? "does not answer as NodeMCU does" : "is silent"}.`,
      "Press the board's reset button, and check its port, its `baud`, and that it runs NodeMCU's Lua.",
    );
  }

  /** Returns the value as text. It may run twice, if an answer is lost. */
  async evaluate(expression: string): Promise<string> {
    for (let tries = 0; tries < TRIES; tries++) {
      const answer = await this.#ask(expression, this.timeoutMs / TRIES);
      if (answer !== undefined) return answer;
    }
    throw new FlashFailure(
      `The board on ${this.link.device} stopped answering.`,
      "Check its cable and its power, and run the same command again.",
    );
  }

  /** For a statement with no answer. */
  tell(statement: string): void {
    this.link.write(`${statement}\n`);
  }

  async #ask(expression: string, timeoutMs: number): Promise<string | undefined> {
    const tag = `#${randomBytes(3).toString("hex")}`;
    // The echo of the question has no `=` after its tag.
    const answer = new RegExp(`${tag}=(.*?)\r?\n`);
    this.#heard = "";
    this.tell(`print("${tag}".."="..tostring(${expression}))`);
    await new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, timeoutMs);
      this.#onChange = () => {
        if (!this.#isClosed && !answer.test(this.#heard)) return;
        clearTimeout(timer);
        resolve();
      };
      this.#onChange();
    });
    if (!this.#isClosed) return answer.exec(this.#heard)?.[1];
    throw new FlashFailure(
      `The connection to ${this.link.device} was lost.`,
      "Check the board's cable and its power, and run the same command again.",
    );
  }
}
