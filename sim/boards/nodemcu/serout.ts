/** A NodeMCU's outputs, and `gpio.serout`, which toggles one from the hardware timer's interrupt. */
import type { Backend } from "../backend.js";
import type { LuaBoard } from "./lua-board.js";

/** The timer's counter has 23 bits, at 5 MHz. */
const DELAY_US_MAX = 1_677_721;

export interface SeroutHost {
  /** Calls `run` at that time, if the board is still on. */
  at(rawMs: number, run: () => void): void;
  /** Queues a handler. */
  post(job: () => void): void;
  /** Calls the script's callback. */
  finish(): void;
  panic(cause: string): void;
}

export class Serout {
  /** Counts the sequences, each of which replaces the last. */
  private sequence = 0;

  constructor(
    private readonly board: LuaBoard,
    private readonly backend: Backend,
    private readonly host: SeroutHost,
  ) {}

  isHigh(pin: number): boolean {
    // Toggles that are due by now come first.
    this.backend.rawMs();
    return this.board.isHigh(pin);
  }

  write(pin: number, level: number): void {
    this.backend.rawMs();
    this.board.drive(pin, level);
  }

  start(pin: number, level: number, delaysUs: number[]): void {
    const { host } = this;
    let rawMs = this.backend.rawMs();
    const sequence = ++this.sequence;
    if (delaysUs.some((delayUs) => delayUs < 0 || delayUs > DELAY_US_MAX)) {
      return host.panic(`gpio.serout waits for 0 to ${DELAY_US_MAX} microseconds`);
    }
    this.write(pin, level);
    for (const [index, delayUs] of delaysUs.entries()) {
      rawMs += Math.trunc(delayUs) / 1000;
      host.at(rawMs, () => {
        if (sequence !== this.sequence) return;
        if (index < delaysUs.length - 1) this.board.drive(pin, (level + index + 1) % 2);
        else host.post(() => this.end(sequence));
      });
    }
  }

  private end(sequence: number): void {
    if (sequence === this.sequence) this.host.finish();
    else
      this.host.panic("gpio.serout began before the last one's callback, which frees its delays");
  }
}
