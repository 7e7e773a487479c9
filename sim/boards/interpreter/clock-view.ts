/** As much of a board's clock as the checks use, through a probe. */
import type { Bounds, Clock, Status } from "../../../firmware/core/api.js";
import type { Probe, RunningProbe } from "../probe.js";

export type ClockEvent =
  | { kind: "connected"; overrides?: object }
  | { kind: "closing" | "sync" }
  | { kind: "step"; byMs: number };

interface Reading {
  status: Status;
  nowMs?: number;
  bounds?: Bounds;
}

export const CLOCK_PROBE: Probe = {
  path: "sim/boards/interpreter/on-board/clock",
  modules: ["driftlock", "driftlock-peer"],
  hasLuaTwin: false,
};

export class ClockView {
  private readonly listeners: [event: string, listener: (byMs?: number) => void][] = [];
  private reading: Reading | undefined;

  /** A check hears of a `close()` by wrapping it. */
  readonly clock = {
    status: () => this.read().status,
    now: () => this.read().nowMs,
    bounds: () => this.read().bounds,
    on: (event: string, listener: () => void) => void this.listeners.push([event, listener]),
    close: () => {},
  } as unknown as Clock;

  constructor(private readonly probe: RunningProbe) {}

  /** Call it whenever the board has run, or time has passed. */
  expire(): void {
    this.reading = undefined;
  }

  hear(event: ClockEvent): void {
    this.expire();
    if (event.kind === "closing") this.clock.close();
    for (const [kind, listener] of this.listeners) {
      if (kind === event.kind) listener("byMs" in event ? event.byMs : undefined);
    }
  }

  private read(): Reading {
    return (this.reading ??= (this.probe.ask("read") as Reading | undefined) ?? {
      status: "unsynced",
    });
  }
}
