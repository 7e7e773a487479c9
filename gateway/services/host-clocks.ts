/** What the gateway's clock asks of its host, real or simulated. */
import type { ClockMemory } from "./clock-memory.js";

/** The host's two clocks, read together. No daemon slews or sets the raw one. */
export interface HostReading {
  rawMs: number;
  wallMs: number;
}

export interface DaemonReport {
  /** Null on a host that cannot say. */
  synchronised: boolean | null;
  /** The most that the wall clock is wrong by, if the daemon says. */
  errorMs: number | null;
}

export type EraCause = "start" | "wall-clock" | "suspend" | "correction" | "boards" | "lost-era";

export interface HostClocks {
  /** The wall clock may be a few milliseconds coarse here. */
  read(): HostReading;
  readExactly(): HostReading;
  /** Names one unbroken run of the raw clock: a boot or a suspend changes it. */
  rawRun(): string;
  daemon(): DaemonReport;
  /** On an outside broker, another gateway may serve the prefix unseen. */
  readonly mayHaveRivals?: boolean;
  randomBelow(count: number): number;
  /** An era from `least` up, already on disk. Undefined if none can be saved; at a start that throws. */
  reserveEra(least: number, cause: EraCause): number | undefined;
  /** It may finish later. */
  save(memory: ClockMemory): void;
}
