/** Finds a script that will never return, and the line where it is stuck. */

/** Loop turns and calls in one handler. A real board would need most of an hour for so many. */
const TURNS_MAX = 10_000_000;
/** A printed line, a pin's write or a caught error costs the host far more than a turn. */
const TURNS_PER_SLOW_STEP = 100;

export class Runaway {
  private turns = 0;
  private cause: string | undefined;

  /** `stop` is given an error that was raised at the script's line. */
  constructor(private readonly stop: (error: Error) => never) {}

  startHandler(): void {
    if (this.cause === undefined) this.turns = 0;
  }

  /** The script calls it at the top of each loop and function. */
  turn(): void {
    if (++this.turns > TURNS_MAX) this.stop(new Error(this.cause ?? "This code never returns"));
  }

  slowStep(): void {
    this.turns += TURNS_PER_SLOW_STEP;
  }

  /** For a cause that is seen from outside the script. Its next turn supplies the line. */
  trip(cause: string): void {
    this.cause ??= cause;
    this.turns = TURNS_MAX;
  }
}
