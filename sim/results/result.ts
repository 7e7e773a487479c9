import type { Status } from "../../firmware/core/api.js";
import type { Anomalies } from "../checks/order/anomalies.js";
import type { PeerResult } from "../checks/peer/result.js";
import type { WrittenFault } from "../scenario/schema.js";
import type { Violation as Breach, PromiseName } from "../checks/all.js";
import type { Circumstances } from "./blame.js";

export type { PromiseName };

export interface Violation extends Breach, Circumstances {}

export interface ExpectationResult extends Circumstances {
  /** The key under `expect`. */
  name: string;
  /** Absent for an expectation at the top of the scenario. */
  node?: string;
  ok: boolean;
  /** Milliseconds, a fraction or a count, as the key implies. */
  limit: number;
  /** Null when there were no samples, which fails. */
  actual: number | null;
  message: string;
  /** When missed: the boards to blame, likeliest first. */
  nodes?: string[];
  /** When missed: the moment that shows it best, in seconds since the start of the run. */
  atS?: number;
}

/** Error is `now()` minus the truth, each second after the warmup. Null means no samples. */
export interface NodeResult {
  id: string;
  /** Every sync request sent. */
  requests: number;
  errorRmsMs: number | null;
  errorP99Ms: number | null;
  errorMaxMs: number | null;
  /** Half the width of the bounds. */
  boundMedianMs: number | null;
  boundMaxMs: number | null;
  /** The share of its awake seconds in which the board was `synced`. */
  syncedFraction: number;
  /** The share of its time awake that it spent in handlers. A board's speed is an estimate. */
  busyFraction: number;
  flashWrites: number;
  /** The most of Espruino's variables in use at once, over all boots. Null on a NodeMCU. */
  variablesPeak: number | null;
  /** The same for a NodeMCU's heap. Null on Espruino. */
  heapPeakBytes: number | null;
  /** At the end of the run. */
  status: Status | "off";
}

/** A line that the firmware printed on one board. */
export interface Warning {
  node: string;
  /** When it was first printed. */
  atS: number;
  message: string;
  /** How many times. */
  count: number;
}

/** One line of `driftlock sim --json`. */
export interface RunResult {
  ok: boolean;
  seed: number;
  /** A hash of the whole run: equal inputs give an equal digest. */
  digest: string;
  /** The first breach of each promise by each node, in order of time. */
  violations: Violation[];
  expectations: ExpectationResult[];
  /** In order of time. They do not fail a run. */
  warnings: Warning[];
  nodes: NodeResult[];
  /** Present with `sync: peer`. */
  peers?: PeerResult;
  /** Present when the scenario has wires and a board stamps events. */
  anomalies?: Anomalies;
  /** The faults that ran, as a scenario would list them: its own, then those of chaos. */
  faults: WrittenFault[];
}

export interface PublishRecord {
  atMs: number;
  node: string;
  topic: string;
  /** Its UTF-8 text. Bytes that are not text are spelt `\xNN`, and `hex` then has all of them. */
  payload: string;
  hex?: string;
  qos?: 1;
  retain?: true;
  /** This copy never reached the broker. */
  lost?: true;
}

/** One line of `driftlock sim --log`. `atMs` is true time since 1970. */
export type LogRecord =
  | { atMs: number; node: string; text: string; firmware?: true }
  | { atMs: number; node: string; pin: string; value: number }
  | PublishRecord;
