/**
 * Questions and answers over NodeMCU's Lua prompt. One line is in flight at a time, so the board's
 * input buffer needs no flow control. Each answer is tagged, so that an app may print meanwhile.
 */
import { setTimeout as sleep } from "node:timers/promises";
import type { Link } from "../console/link.js";
import { newTag, Transcript } from "../console/transcript.js";

/** The console cuts a line at 255 characters, and the tag takes some. */
export const EXPRESSION_LENGTH_MAX = 210;
/** Well inside the second that init.lua waits before it starts the app. */
const GREETING_MS = 300;
const TRIES = 3;

export class LuaConsole {
  readonly #transcript: Transcript;

  constructor(
    private readonly link: Link,
    private readonly timeoutMs: number,
  ) {
    this.#transcript = new Transcript(link);
    link.listen((text) => this.#transcript.add(text));
  }

  /** Asks until `expression` is true. Repeating also ends a statement that was left half typed. */
  async greet(expression: string): Promise<void> {
    for (const endMs = performance.now() + this.timeoutMs; performance.now() < endMs; ) {
      const pause = sleep(GREETING_MS);
      if ((await this.#ask(expression, GREETING_MS)) === "true") return;
      await pause;
    }
    throw this.#transcript.neverAnswered(
      "NodeMCU",
      "Press the board's reset button, and check its port, its `baud`, and that it runs NodeMCU's Lua.",
    );
  }

  /** Returns the value as text. It may run twice, if an answer is lost. */
  async evaluate(expression: string): Promise<string> {
    for (let tries = 0; tries < TRIES; tries++) {
      const answer = await this.#ask(expression, this.timeoutMs / TRIES);
      if (answer !== undefined) return answer;
    }
    throw this.#transcript.stoppedAnswering();
  }

  /** For a statement with no answer. */
  tell(statement: string): void {
    this.link.write(`${statement}\n`);
  }

  async #ask(expression: string, timeoutMs: number): Promise<string | undefined> {
    const tag = newTag();
    // The echo of the question has no `=` after its tag.
    const answer = new RegExp(`${tag}=(.*?)\r?\n`);
    this.#transcript.clear();
    this.tell(`print("${tag}".."="..tostring(${expression}))`);
    return (await this.#transcript.waitFor(answer, timeoutMs))?.[1];
  }
}
