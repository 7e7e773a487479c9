/**
 * One board's peak over all its boots, and when a census is due. One is always due before the pool
 * could run out. Below that they serve only the figure, so they thin out while they find nothing new,
 * and a run that does not want the figure leaves them out.
 */

/** Linux's pool grows on demand, but a runaway script must not take the host's memory. */
const POOL_VARIABLES_MAX = 1_000_000;
const LINUX_VARIABLES_AT_START = 4096;
/** Censuses at the finest step that find nothing new, before the step starts to double. */
const PATIENCE = 10;
/** As many more, and the board has settled. */
const DOUBLINGS_TO_SETTLE = 6;
/** With no app, handlers are all alike, so one census in them is worth several. */
const ROUTINE_WEIGHT = 4;
/** The clock's handlers need more than this, so a lower peak is not looked for. */
const CLOCK_VARIABLES_MIN = 190;
const STEP_VARIABLES_MIN = 4;
const STEPS_TO_PEAK = 40;
/** Kept between the pool's end and a settled board, for what the clock has not yet been seen to do. */
const SPARE_VARIABLES = 200;

export class Peak {
  readonly poolVariables: number;
  readonly isWanted: boolean;
  /** A bound above this calls for a census. */
  ceiling = 0;
  /** So does a bound that rises by more than this in one handler, as none has yet. */
  riseMax = 0;
  /** The most that the modules' calls have held while they called the app. */
  beneathAppMax = 0;
  /** The most that any calls have held. */
  passingMax = 0;
  /** The clock is deepest when it calls the app for a message, so the next few are followed too. */
  readsToFollow = 0;
  /** Nothing new has been found for long, and the pool has room for the worst handler yet. */
  isSettled = false;
  hasClock = false;
  private counted = 0;
  private lastingMax = 0;
  private fruitless = 0;
  private readonly codeMet = new Set<string | object>();

  constructor(
    poolVariables: number,
    private readonly hasApp: boolean,
    isWanted = true,
  ) {
    this.poolVariables = Math.min(poolVariables, POOL_VARIABLES_MAX);
    // Linux's pool is as large as its peak, and a script can read that.
    this.isWanted = isWanted || this.poolVariables === POOL_VARIABLES_MAX;
  }

  /** The truth may be a step above the highest count, and `lasting` may have grown since. */
  variables(lasting: number): number {
    const margin = Math.max(this.step, lasting - this.lastingMax);
    return Math.min(this.counted + margin, this.poolVariables);
  }

  /** Linux's doubles whenever it is full. */
  poolNow(): number {
    if (this.poolVariables < POOL_VARIABLES_MAX) return this.poolVariables;
    return Math.max(2 ** Math.ceil(Math.log2(this.counted)), LINUX_VARIABLES_AT_START);
  }

  /** A script or a function that first runs late may need what nothing yet has. True the first time. */
  meet(code: string | object): boolean {
    if (this.codeMet.has(code)) return false;
    this.codeMet.add(code);
    this.fruitless = 0;
    this.isSettled = false;
    this.ceiling = Math.min(this.ceiling, this.counted + this.step);
    return true;
  }

  /**
   * `lasting` is the part of `total` that is not in calls. `rise` is that of this handler's bound.
   * A boot that `mayCoast` needs its peak in any case, since that is what stands in for its bound.
   */
  record(total: number, lasting: number, rise: number, mayCoast: boolean): void {
    const { step, poolVariables } = this;
    const hasGrown = lasting > this.lastingMax + step;
    if (hasGrown) this.lastingMax = lasting;
    if (hasGrown || total > this.counted) this.fruitless = 0;
    else this.fruitless += this.hasApp ? 1 : ROUTINE_WEIGHT;
    const least = this.hasClock ? CLOCK_VARIABLES_MIN : 0;
    this.counted = Math.max(this.counted, total, lasting + least);
    this.passingMax = Math.max(this.passingMax, total - lasting);
    if (rise > this.riseMax)
      this.riseMax = rise + Math.max(step, rise >> 3, this.hasApp ? 0 : least);

    const doublings = Math.max(this.fruitless - PATIENCE, 0);
    const settledMax = poolVariables - this.passingMax - SPARE_VARIABLES;
    this.isSettled = doublings >= DOUBLINGS_TO_SETTLE && total + SPARE_VARIABLES / 2 < settledMax;
    const limit = this.isSettled ? settledMax : poolVariables;
    this.ceiling = Math.min(this.counted + this.step * 2 ** doublings, limit);
    if (this.isWanted || mayCoast) return;
    const isFar = total + 3 * SPARE_VARIABLES < poolVariables;
    this.ceiling = poolVariables - (isFar ? SPARE_VARIABLES : 0);
  }

  private get step(): number {
    return Math.max(STEP_VARIABLES_MIN, Math.floor(this.counted / STEPS_TO_PEAK));
  }
}
