/**
 * Questions and answers over Espruino's console. One line is in flight at a time, so the board's
 * input buffer needs no flow control. Each answer is tagged, so that an app may print meanwhile.
 */
import { setTimeout as sleep } from "node:timers/promises";
import { crc32 } from "node:zlib";
import { FlashFailure } from "../console/failure.js";
import type { Link } from "../console/link.js";
import { newTag, Transcript } from "../console/transcript.js";
import { loadTools } from "./tools.js";

/** A line that starts with this is neither echoed nor kept in the history. */
const QUIETLY = "\x10";
/**
 * Ctrl-C ends a loop or a half-typed line. Twice on an empty line, it quits Espruino for Linux. It
 * overtakes the keys that still wait, so the space has a pause of its own.
 */
const BREAK_KEYS = [" ", "\x03"];
const BREAK_MS = 250;
const GREETING_MS = 1000;
/** How long to ask a board that must not be interrupted. */
const PATIENCE_MS = 2000;
const TRIES = 3;
const USB_PACKET_BYTES = 64;

/** The board ran the code, and it threw. */
export class BoardError extends Error {}

export class EspruinoConsole {
  readonly tools = loadTools();
  /** Whether it has had to log in. */
  wasLocked = false;
  readonly #transcript: Transcript;

  constructor(
    link: Link,
    private readonly timeoutMs: number,
    private readonly password: () => string,
    /** A statement that goes with every evaluation after a login. */
    private readonly whileUnlocked = "",
  ) {
    this.#transcript = new Transcript(link);
    const { connection } = this.tools.Serial;
    connection.chunkSize = USB_PACKET_BYTES;
    connection.writeLowLevel = async (text) => link.write(text);
    connection.on("data", (text) => this.#transcript.add(text));
    connection.openHandler();
    link.listen((text) => connection.rxDataHandler(this.tools.Utils.stringToArrayBuffer(text)));
  }

  /** Gets a prompt, logging in if need be, and evaluates `expression`. Any firmware can answer. */
  async greet<Value>(expression: string, mayBreak = true): Promise<Value> {
    let endMs = performance.now() + (mayBreak ? this.timeoutMs : PATIENCE_MS);
    for (let tries = 0; performance.now() < endMs; tries++) {
      // Not at first, since it would also stop a healthy app's timer.
      if (mayBreak && tries > 0) await this.#break();
      const tag = newTag();
      const line = `print("${tag}"+"="+JSON.stringify([${expression}]))`;
      const answer = await this.#ask(
        line,
        new RegExp(`${tag}=(\\[.*\\])\r?\n|Invalid password`),
        GREETING_MS,
      );
      const values = parseAnswer(answer?.[1]);
      if (values) return values[0] as Value;
      if (answer?.[0] === "Invalid password") {
        await this.#logIn();
        // The expression may be what locks the console again, so it gets every chance.
        if (!mayBreak) endMs = performance.now() + this.timeoutMs;
        mayBreak = true;
        tries = -1;
      }
    }
    throw this.#transcript.neverAnswered(
      "Espruino",
      "Press the board's reset button, and check its port, its `baud`, and that it runs Espruino. For NodeMCU's Lua, write `board: NODEMCU_LUA`.",
    );
  }

  /** The board checks the code's CRC before it runs it. It may run twice, if an answer is lost or it throws. */
  async evaluate<Value>(statements: string, waitMs = this.timeoutMs / TRIES): Promise<Value> {
    let lastError: string | undefined;
    for (let tries = 0; tries < TRIES; tries++) {
      const code = this.wasLocked ? this.whileUnlocked + statements : statements;
      const tag = newTag();
      const result = `E.CRC32(c)==${crc32(code)}?"="+JSON.stringify([eval(c)]):"?"`;
      const line = `print("${tag}"+(function(c){try{return ${result}}catch(e){return "!"+e}})(${quote(code)}))`;
      const answer = await this.#ask(
        line,
        new RegExp(`${tag}([=?!])(.*?)\r?\n|Invalid password`),
        waitMs,
      );
      if (answer?.[1] === "!") {
        // No CRC covers the line's own wrapper, and noise in that throws too, but never twice alike.
        if (answer[2] === lastError || tries === TRIES - 1) throw new BoardError(answer[2]);
        lastError = answer[2];
        continue;
      }
      const values = parseAnswer(answer?.[2]);
      if (values) return values[0] as Value;
      if (!answer) await this.#break();
      else if (answer[0] === "Invalid password") await this.#logIn();
    }
    throw this.#transcript.stoppedAnswering();
  }

  /** For a statement that ends the conversation, or after which the board cannot answer. */
  async tell(statement: string): Promise<void> {
    await this.#send(`${QUIETLY}${statement}\n`);
  }

  async #logIn(): Promise<void> {
    this.#transcript.clear();
    await this.#send(`${this.password()}\n`);
    // A slow board may still be refusing an earlier greeting, so a refusal does not end the wait.
    const answer =
      (await this.#transcript.waitFor(/Logged in/, this.timeoutMs / TRIES)) ??
      (await this.#transcript.waitFor(/Invalid password/, 0));
    if (answer?.[0] === "Invalid password") {
      throw new FlashFailure(
        "The board's console has a password that this data folder does not hold.",
        "Give the --data that it was flashed with, or set DRIFTLOCK_CONSOLE_PASSWORD.",
      );
    }
    this.wasLocked = true;
  }

  async #break(): Promise<void> {
    for (const key of BREAK_KEYS) {
      await this.#send(key);
      await sleep(BREAK_MS);
    }
  }

  async #ask(line: string, answer: RegExp, timeoutMs: number): Promise<RegExpExecArray | null> {
    this.#transcript.clear();
    await this.tell(line);
    return this.#transcript.waitFor(answer, timeoutMs);
  }

  #send(text: string): Promise<void> {
    return this.tools.Serial.connection.write(text);
  }
}

/** Single quotes, since most of what is sent holds double ones. */
function quote(code: string): string {
  return `'${code.replace(/['\\]/g, "\\$&")}'`;
}

/** Undefined if the line was garbled. */
function parseAnswer(text = ""): unknown[] | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
