/** The faults that strike inside one board's reducers. on-board.js and its twin carry them out. */
import type { Probe, ProbeEvent, RunningProbe } from "../../boards/probe.js";
import type { Random } from "../../physics/random.js";
import type { Fault, ReducerFault } from "../../scenario/types.js";

/** Memory runs out before the reducer has run, or once it has changed the state that it was given. */
type Mishap = "" | "ignore" | "throw" | "short" | "short at the end";

/** What Lua throws. On Espruino it only carries the script out of a handler that is abandoned. */
export const SHORTAGE_ERROR = "not enough memory";

export const REDUCER_PROBE: Probe<{ kind: "replicating" | "reducing" | "exhausted" }> = {
  path: "sim/engine/reducers/on-board",
  modules: ["driftlock-group"],
  hasLuaTwin: true,
};

export function bendsReducers({ kind }: Fault): boolean {
  return kind === "memory-shortage" || kind === "unlike-reducer" || kind === "upgrade";
}

export class ReducerFaults {
  upgrades = 0;
  /** What befell the latest call of a reducer. */
  mishap: Mishap = "";
  private readonly inForce = new Set<ReducerFault>();

  constructor(
    private readonly random: Random,
    private readonly abandonHandler: () => void,
  ) {}

  /** The most that the board may report as free. */
  get freeMax(): number {
    let freeMax = Infinity;
    for (const fault of this.inForce) {
      if (fault.kind === "memory-shortage") freeMax = Math.min(freeMax, fault.free ?? Infinity);
    }
    return freeMax;
  }

  /** Returns the function that ends it. */
  begin(fault: ReducerFault): () => void {
    this.inForce.add(fault);
    return () => this.inForce.delete(fault);
  }

  hear({ kind }: ProbeEvent, { ask }: RunningProbe): void {
    if (kind === "replicating") ask("setUpgrades", this.upgrades);
    if (kind === "reducing") ask("setMishap", (this.mishap = this.nextMishap()));
    if (kind === "exhausted") this.abandonHandler();
  }

  private nextMishap(): Mishap {
    let mishap: Mishap = "";
    for (const fault of this.inForce) {
      if (fault.kind === "unlike-reducer") mishap = fault.does;
      else return this.random.chance(0.5) ? "short" : "short at the end";
    }
    return mishap;
  }
}
