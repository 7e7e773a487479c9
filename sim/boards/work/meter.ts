/** Turns a board's counted work into time, and knows which source line does most of it. */
import { COSTS_US } from "./costs.js";

/** Lines are tallied only once a board has done this much without a rest, so most never pay for it. */
const TALLY_FROM_US = 200_000;
/** With less, the work is the firmware's own, as in a group that is too large. */
const BLAMED_SHARE_MIN = 0.02;

export class WorkMeter {
  /** The counter: microseconds of a Pico since the board last rested. Scripts add to it. */
  us = 0;
  /** Whether a handler is running. What is counted at other times is the simulator's own reading. */
  private isRunning = false;
  private settledUs = 0;
  private line: string | undefined;
  private lineFromUs = 0;
  private readonly usByLine = new Map<string, number>();

  /** `speed` is in Picos. At Infinity, work is counted and takes no time. */
  constructor(
    private readonly speed = Infinity,
    private readonly spend: (durationMs: number) => void = () => {},
  ) {}

  startHandler(hasRested: boolean): void {
    if (hasRested) this.settledUs = 0;
    if (hasRested && this.usByLine.size > 0) this.usByLine.clear();
    this.us = this.settledUs + COSTS_US.handler;
    this.isRunning = true;
  }

  endHandler(): void {
    this.at(undefined, 0);
    this.settle();
    this.isRunning = false;
  }

  /** The time that `settle` would spend. */
  get unsettledMs(): number {
    return this.isRunning ? (this.us - this.settledUs) / 1000 / this.speed : 0;
  }

  /** Lets the work so far take its time. The back end calls it whenever its time is read. */
  settle(): void {
    if (!this.isRunning || this.us === this.settledUs) return;
    const durationMs = this.unsettledMs;
    this.settledUs = this.us;
    this.spend(durationMs);
  }

  /** Runs the simulator's own call into a board's scripts, at no cost to the board. */
  free<Value>(run: () => Value): Value {
    this.settle();
    const { us, isRunning, line, lineFromUs } = this;
    this.isRunning = false;
    try {
      return run();
    } finally {
      this.us = us;
      this.isRunning = isRunning;
      this.line = line;
      this.lineFromUs = lineFromUs;
    }
  }

  /** Counts work at a line of the user's, which also answers for the firmware that it calls. */
  at(line: string | undefined, workUs: number): void {
    if (!this.isRunning) return;
    if (this.line !== undefined && this.us > TALLY_FROM_US) {
      this.usByLine.set(this.line, (this.usByLine.get(this.line) ?? 0) + this.us - this.lineFromUs);
    }
    this.line = line;
    this.lineFromUs = this.us;
    this.us += workUs;
  }

  /** Counts a built-in's work on `data`, and returns it. The rest are `UnitCosts`. */
  sized<Data>(
    data: Data,
    characterUs: number,
    elementUs: number,
    typedUs: number,
    jsonUs = 0,
    keyUs = 0,
  ): Data {
    if (typeof data === "string") this.us += Math.ceil(data.length * characterUs);
    else if (jsonUs > 0) this.us += Math.ceil((JSON.stringify(data)?.length ?? 0) * jsonUs);
    else if (Array.isArray(data)) this.us += Math.ceil(data.length * elementUs);
    else if (typedUs > 0 && ArrayBuffer.isView(data) && "length" in data) {
      this.us += Math.ceil(Number(data.length) * typedUs);
    } else if (keyUs > 0 && typeof data === "object" && data && !ArrayBuffer.isView(data)) {
      this.us += Object.keys(data).length * keyUs;
    }
    return data;
  }

  /** The user's line that has taken most since the board last rested, if its share matters. */
  busiestLine(): string | undefined {
    const [line, lineUs = 0] = [...this.usByLine].sort(([, a], [, b]) => b - a)[0] ?? [];
    return lineUs > BLAMED_SHARE_MIN * this.settledUs ? line : undefined;
  }
}
