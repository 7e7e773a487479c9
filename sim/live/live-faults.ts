/** What the dashboard's buttons do to a demo's boards. Each fault ends by itself. */
import type { Board } from "../boards/espruino/board.js";
import type { LiveBackend } from "./live-backend.js";

export type LiveFaultKind = "cut" | "heat" | "reboot";

export interface Victim {
  id: string;
  tolerancePpm: number;
  board: Pick<Board, "boot" | "loseWifi">;
  backend: LiveBackend;
}

interface LiveFault {
  id: string;
  kind: LiveFaultKind;
  endMs: number;
  timer: NodeJS.Timeout;
}

const FAULT_MS = 20_000;
/** Far more than heat does to a real crystal, so that it shows within seconds on any link. */
const HEAT_PPM_MIN = 10_000;

export class LiveFaults {
  private readonly running = new Set<LiveFault>();

  constructor(private readonly victims: Victim[]) {}

  /** False if no board has this id. A fault that is still running is left as it is. */
  strike(id: string, kind: LiveFaultKind): boolean {
    const victim = this.victims.find((each) => each.id === id);
    if (victim === undefined) return false;
    if (this.list().some((fault) => fault.id === id && fault.kind === kind)) return true;
    const undo = begin(victim, kind);
    if (undo === undefined) return true;
    const timer = setTimeout(() => {
      this.running.delete(fault);
      undo();
    }, FAULT_MS);
    const fault = { id, kind, endMs: performance.now() + FAULT_MS, timer };
    this.running.add(fault);
    return true;
  }

  list(): { id: string; kind: LiveFaultKind; leftMs: number }[] {
    const nowMs = performance.now();
    return Array.from(this.running, ({ id, kind, endMs }) => ({ id, kind, leftMs: endMs - nowMs }));
  }

  stop(): void {
    for (const { timer } of this.running) clearTimeout(timer);
    this.running.clear();
  }
}

/** Returns what ends the fault, if it lasts. */
function begin(
  { board, backend, tolerancePpm }: Victim,
  kind: LiveFaultKind,
): (() => void) | undefined {
  switch (kind) {
    case "cut":
      board.loseWifi();
      backend.cutLink();
      return () => backend.mendLink();
    case "heat": {
      const byPpm = Math.max(HEAT_PPM_MIN, 2 * tolerancePpm);
      backend.addRate(byPpm);
      return () => backend.addRate(-byPpm);
    }
    case "reboot":
      return void board.boot();
  }
}
