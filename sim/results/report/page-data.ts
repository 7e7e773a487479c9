/** What a report's file holds, as JSON, for the page in web/report. */
import type { Anomalies } from "../../checks/order/anomalies.js";
import type { PeerFact } from "../../checks/peer/describe.js";
import type { Fewest } from "../output/replay.js";
import type { ExpectationResult, NodeResult, PromiseName, Violation } from "../result.js";
import type { ReportOrder } from "./order-recorder.js";
import type { Failure } from "./part.js";
import type { Parts } from "./parts.js";
import type { BoardStability } from "./recorder.js";

export interface PageData {
  version: 1;
  /** Failures first. */
  runs: Excerpt<PageRun>;
  failedRuns: number;
}

/** The first of a list that may be too long to keep. */
export interface Excerpt<Item> {
  items: Item[];
  total: number;
}

export interface PageRun {
  name: string;
  seed: number;
  digest: string;
  ok: boolean;
  replay: string;
  cause?: Cause;
  fewest?: Fewest[];
  detail?: RunDetail;
}

/** A run's first violation or missed expectation. */
export interface Cause {
  kind: string;
  boards: string;
  atS: number;
  message: string;
  circumstances: string;
}

export interface PageFinding {
  /** Those to blame, likeliest first. The time and the circumstances are the first's. */
  nodes: string[];
  atS?: number;
  message: string;
  circumstances: string;
}

export interface RunDetail {
  /** Since 1970. */
  startMs: number;
  durationMs: number;
  warmupMs: number;
  violations: Excerpt<Violation & PageFinding>;
  /** Those missed come first. */
  expectations: Excerpt<ExpectationResult & PageFinding>;
  missedExpectations: number;
  /** The earliest. */
  failures: Failure[];
  parts: Parts;
  faults: Excerpt<PageFault>;
  /** The ids that faults strike. Many faults share one list. */
  targets: string[][];
  /** Worst first. */
  boards: Excerpt<PageBoard>;
  order?: ReportOrder;
  anomalies?: Anomalies;
  peers?: PeerFact[];
}

export interface PageFault {
  kind: string;
  atMs: number;
  /** 0 for an instant, and null for good. */
  forMs: number | null;
  byMs?: number;
  byPpm?: number;
  direction?: string;
  does?: string;
  free?: number;
  ageMs?: number;
  /** A place in `targets`, unless it strikes the gateway or every board. */
  target: number | "gateway" | "all";
}

export interface PageBoard extends NodeResult {
  broken: { promise: PromiseName; atMs: number }[];
  /** The expectations that it is blamed for. Only the likeliest board has the moment. */
  missed: { name: string; limit: number; atMs?: number }[];
  timeline: PageTimeline;
  stability?: BoardStability;
}

/** A `Timeline`, to three digits. */
export interface PageTimeline {
  slotMs: number;
  errorLowMs: (number | null)[];
  errorHighMs: (number | null)[];
  boundLowMs: (number | null)[];
  boundHighMs: (number | null)[];
  /** A letter for each slot: synced, holdover, off, unsynced or fault, by its initial. */
  status: string;
}
