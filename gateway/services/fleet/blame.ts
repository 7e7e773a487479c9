/**
 * Decides whose clock broke a rating. One board's evidence cannot tell its own oscillator from the
 * host's, but oscillators do not fail together.
 */

export type Breach = "oscillator" | "wrong-bound";

interface Suspect {
  firstMs: number;
  lastMs: Partial<Record<Breach, number>>;
  isBlamed: boolean;
}

/** Breaches that begin within this of each other are "at once". It spans several requests. */
const TOGETHER_MS = 90_000;
const CROWD_MIN = 3;
const CROWD_FRACTION_MIN = 1 / 3;
/** As long as the evidence of an excursion can stay in a bound. */
const BOARD_MEMORY_MS = 3_600_000;
const HOST_MEMORY_MS = 600_000;

/** Its work grows with the boards in trouble, and not with the fleet. Times are monotonic. */
export class Blame {
  /** Boards whose breaches are put down to the host, each with the time of its last. */
  readonly excusedMsById = new Map<string, number>();
  readonly #suspects = new Map<string, Suspect>();
  /** The suspects that are under `TOGETHER_MS` old. */
  readonly #freshIds = new Set<string>();
  readonly #onChange: (id: string) => void;

  constructor(onChange: (id: string) => void) {
    this.#onChange = onChange;
  }

  isBlamedFor(id: string, breach: Breach): boolean {
    const suspect = this.#suspects.get(id);
    return suspect?.isBlamed === true && suspect.lastMs[breach] !== undefined;
  }

  record(id: string, breach: Breach, nowMs: number, onlineCount: number): void {
    const known = this.#suspects.get(id);
    if (known !== undefined) {
      known.lastMs[breach] = nowMs;
    } else if (this.excusedMsById.size > 0) {
      this.excusedMsById.set(id, nowMs);
    } else {
      // Once a crowd may be forming, the verdict waits to see whether it does.
      const isBlamed = this.#freshIds.add(id).size < CROWD_MIN;
      this.#suspects.set(id, { firstMs: nowMs, lastMs: { [breach]: nowMs }, isBlamed });
      if (this.#freshIds.size < crowdSize(onlineCount)) return;
      for (const freshId of this.#freshIds) {
        this.forget(freshId);
        this.excusedMsById.set(freshId, nowMs);
        this.#onChange(freshId);
      }
    }
  }

  sweep(nowMs: number, onlineCount: number): void {
    if (this.excusedMsById.size === 0 && this.#suspects.size === 0) return;
    for (const [id, lastMs] of this.excusedMsById) {
      if (nowMs - lastMs > HOST_MEMORY_MS) this.excusedMsById.delete(id);
    }
    // A bad board that goes on faulting must not keep the host accused.
    if (this.excusedMsById.size < crowdSize(onlineCount) / 2) this.excusedMsById.clear();

    for (const [id, suspect] of this.#suspects) {
      if (nowMs - suspect.firstMs > TOGETHER_MS && this.#freshIds.delete(id)) {
        suspect.isBlamed = true;
        this.#onChange(id);
      }
      for (const breach of ["oscillator", "wrong-bound"] as const) {
        if (nowMs - (suspect.lastMs[breach] ?? nowMs) <= BOARD_MEMORY_MS) continue;
        suspect.lastMs[breach] = undefined;
        if ((suspect.lastMs.oscillator ?? suspect.lastMs["wrong-bound"]) === undefined) {
          this.forget(id);
        }
        this.#onChange(id);
      }
    }
  }

  forget(id: string): void {
    this.#suspects.delete(id);
    this.#freshIds.delete(id);
    this.excusedMsById.delete(id);
  }
}

function crowdSize(onlineCount: number): number {
  return Math.max(CROWD_MIN, onlineCount * CROWD_FRACTION_MIN);
}
