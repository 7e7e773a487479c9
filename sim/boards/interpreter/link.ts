/** The simulator's end of one boot's link. Each side waits while the other runs. */
import { isNativeError } from "node:util/types";
import type { InterpreterProcess } from "./process.js";
import { Code, type Values } from "./values.js";

export interface LinkListener {
  /** Each message starts with the work since the last, the user's last line and the ballast left. */
  heard(workUs: number, line: number, itemsLeft: number): void;
  /** Returns the reply. An `Error` is thrown on the board, and anything else ends the wait. */
  serve(kind: string, values: unknown[]): unknown;
  /** The interpreter has gone. */
  lost(): void;
}

/** What a job threw on the board. */
class BoardError extends Error {
  constructor(text: string) {
    super(text.replace(/^Error: /, ""));
  }
}

export class Link {
  /** Whether the board is between handlers, and not waiting for a reply inside one. */
  isIdle = false;

  constructor(
    private readonly process: InterpreterProcess,
    private readonly values: Values,
    private readonly listener: LinkListener,
  ) {}

  start(): void {
    this.process.start();
    this.listen();
  }

  /** Runs a job and the events that it queues. Inside another job, the events wait for that one. */
  run(job: string, ...values: unknown[]): unknown {
    if (!this.isIdle) return this.ask(job, ...values);
    this.isIdle = false;
    this.send({ value: new Code(`{job:"${job}",values:${this.values.encode(values)}}`) });
    return this.listen();
  }

  /** Calls a job and returns its result. Whatever it takes of the pool is given back afterwards. */
  ask(job: string, ...values: unknown[]): unknown {
    const { isIdle } = this;
    this.isIdle = false;
    this.send({ job, values });
    try {
      return this.listen();
    } finally {
      this.isIdle = isIdle;
    }
  }

  private send(message: object): void {
    this.process.write(`return${this.values.encode(message)}`);
  }

  private listen(): unknown {
    for (;;) {
      const text = this.process.readLine();
      if (text === undefined) return this.listener.lost();
      const [workUs, line, itemsLeft, kind, ...sent] = JSON.parse(text);
      const values = sent.map((each: unknown) => this.values.decode(each));
      this.listener.heard(workUs, line, itemsLeft);
      if (kind === "answer") return values[0];
      if (kind === "json") return values[0].value;
      if (kind === "threw") throw new BoardError(values[0]);
      if (kind === "idle") return void (this.isIdle = true);
      this.reply(kind, values);
    }
  }

  private reply(kind: string, values: unknown[]): void {
    let message: object;
    try {
      message = { value: this.listener.serve(kind, values) };
    } catch (error) {
      if (!isNativeError(error)) throw error;
      message = { error: error.message, type: error.name };
    }
    this.send(message);
  }
}
