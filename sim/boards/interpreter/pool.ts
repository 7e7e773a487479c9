/**
 * A board's use of its variables, over all its boots. The interpreter gives the most that it has
 * needed of its own. A census corrects that for a board's smaller variables, and for the probes.
 */
import {
  bufferVariables,
  type Layout,
  layoutOf,
  nameVariables,
  stringVariables,
} from "../../../toolchain/boards/variables.js";
import type { MemoryReport } from "../espruino/memory/memory.js";

/** By length: how many there are, and their variables on the interpreter. */
type Tally = Record<string, [count: number, variables: number]>;

export interface Census {
  strings: Tally;
  buffers: Tally;
  names: Tally;
  /** Whole numbers that fit in their name on the interpreter, and not on the board. */
  wideNumbers: number;
  /** On the interpreter, near enough. */
  variables: number;
  probes: number;
}

/** One of the app's globals, with a census of it alone. */
export interface Holder {
  name: string;
  census: Census;
}

/** What filling the interpreter's pool left. */
export interface Ballast {
  free: number;
  /** Without the ballast. */
  usage: number;
  items: number;
  itemVariables: number;
}

const LINUX_LAYOUT = layoutOf(Infinity);
/** A pool that grows on demand is counted this far. */
const COUNTED_VARIABLES_MAX = 16_383;
/** Text can replace other data under an unchanged peak, so a census is also due by age. */
const HANDLERS_PER_CENSUS = 1000;

/**
 * No census sees the calls and the packets' text that a handler holds for a moment. A board needs
 * this much more for them, going by the modules' peaks on a 32-bit build in
 * docs/internals/calibration.md.
 */
const PASSING_EXCESS = 0.4;
const PASSING_EXCESS_MAX = 200;

export class Pool {
  readonly layout: Layout;
  /** Room for the board's variables, the probes' and the census's own list. */
  readonly roomVariables: number;
  /** In the board's variables. */
  peak = 0;
  /** These two are in the interpreter's, and `correction` turns them into the board's. */
  private needed = 0;
  private neededAtCensus = 0;
  private correction = 0;
  private passingExcess = 0;
  private handlersSinceCensus = 0;
  private isCountLost = false;
  /** This boot's. */
  private ballast: Ballast | undefined;
  private notTheBoards = 0;

  constructor(
    readonly variables: number,
    private readonly reservedVariables: number,
    private readonly onPeak: (variables: number | null) => void,
  ) {
    this.layout = layoutOf(variables);
    this.roomVariables = Math.ceil(1.5 * Math.min(variables, COUNTED_VARIABLES_MAX)) + 1000;
  }

  /** What a boot may take without being measured, since an earlier one took as much. */
  get knownVariables(): number {
    return this.isCountLost ? 0 : this.needed;
  }

  startBoot(ballast: Ballast | undefined): void {
    this.ballast = ballast;
    this.notTheBoards = 0;
  }

  exclude(variables: number): void {
    this.notTheBoards += variables;
  }

  see(itemsLeft: number): void {
    if (!this.ballast) return;
    const { free, items, itemVariables } = this.ballast;
    const needed = free + (items - itemsLeft) * itemVariables - this.notTheBoards;
    if (itemsLeft < items) this.needed = Math.max(this.needed, needed);
  }

  /** The nearer the pool is to full, the smaller the rise that calls for one. */
  isCensusDue(): boolean {
    const headroom = this.variables - this.neededAtCensus - this.correction - this.passingExcess;
    const riseMax = Math.max(Math.min(this.neededAtCensus / 10, headroom / 4), 0);
    return (
      ++this.handlersSinceCensus > HANDLERS_PER_CENSUS ||
      this.needed > this.neededAtCensus + riseMax
    );
  }

  /** `usageHere` is the interpreter's own, at the same moment. */
  correct(census: Census, usageHere: number): void {
    const passing = this.needed - (usageHere - (this.ballast?.usage ?? 0) - this.notTheBoards);
    const excess = Math.min(Math.ceil(passing * PASSING_EXCESS), PASSING_EXCESS_MAX);
    this.passingExcess = this.variables === Infinity ? 0 : Math.max(excess, 0);
    // A board's interpreter and boot code share its pool. Here they are below the ballast.
    const reserved = this.variables === Infinity ? 0 : this.reservedVariables;
    this.correction = reserved + this.excessOf(census) - census.probes;
    this.neededAtCensus = this.needed;
    this.handlersSinceCensus = 0;
  }

  private excessOf({ strings, buffers, names, wideNumbers }: Census): number {
    const { layout } = this;
    const excess = (tally: Tally, variablesOf: (length: number) => number): number =>
      Object.entries(tally).reduce(
        (sum, [length, [count, here]]) => sum + count * variablesOf(Number(length)) - here,
        0,
      );
    return (
      excess(strings, (length) => stringVariables(layout, length)) +
      excess(buffers, (bytes) => bufferVariables(layout, bytes)) +
      excess(
        names,
        (length) => nameVariables(layout, length) - nameVariables(LINUX_LAYOUT, length),
      ) +
      wideNumbers
    );
  }

  /** Call it once any census that was due has been taken. */
  recordPeak(): void {
    this.peak = Math.max(this.peak, this.needed + this.correction + this.passingExcess);
    if (!this.isCountLost) this.onPeak(Math.min(this.peak, this.variables));
  }

  /** For a pool that grows on demand, and has outgrown the ballast. */
  loseCount(): void {
    this.isCountLost = true;
    this.onPeak(null);
  }

  /** What `process.memory()` gives, from the interpreter's own `usage`. */
  memoryOf(usageHere: number): MemoryReport {
    const { variables, ballast, notTheBoards, correction, layout } = this;
    const usage = usageHere - (ballast?.usage ?? 0) - notTheBoards + correction;
    return { free: variables - usage, usage, total: variables, blocksize: layout.bytes };
  }

  describeShortage(holders: Holder[]): string {
    const [largest] = holders
      .map(({ name, census }) => ({ name, variables: census.variables + this.excessOf(census) }))
      .sort((a, b) => b.variables - a.variables);
    const holder =
      largest && `Of the app's globals, ${largest.name} holds the most: about ${largest.variables}`;
    return [`needed more than its ${this.variables} variables`, holder ?? []].flat().join(". ");
  }
}
