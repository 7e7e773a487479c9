/**
 * A scenario after loading: plain data that can be cloned to a worker, and that no run changes.
 * Times such as `atMs` are true time since the start of the run. Ranges are drawn per seed.
 */
import type { Rating } from "../../firmware/core/api.js";
import type { BuiltApp } from "../../toolchain/app/espruino/app.js";
import type { BoardProfile } from "../../toolchain/boards/profiles.js";
import type { PeerSpec } from "./peers.js";
import type { Direction, LinkSpec } from "../physics/link.js";
import type { OscillatorSpec } from "../physics/oscillator.js";

export interface Scenario {
  durationMs: number;
  /** Left out of error figures, never out of the promises. */
  warmupMs: number;
  /** True time at the start of the run, since 1970. */
  startMs: number;
  /** The `timezone`, as the boards' settings hold it. */
  zone?: string;
  seed: number;
  /** The mean time between sync requests. */
  intervalMs: number;
  /** Present with `sync: peer`. */
  peers?: PeerSpec;
  nodes: ScenarioNode[];
  inputs: Input[];
  wires: Wire[];
  /** In the order written. */
  faults: Fault[];
  /** Whether to add faults drawn from the seed. */
  chaos: boolean;
  /** The absolute path of the real interpreter, if the Espruino boards run on it. */
  interpreter?: string;
  /** Judged over all nodes. */
  expect: Expectations;
}

export interface ScenarioNode {
  id: string;
  profile: BoardProfile;
  rating: Rating;
  /** Without it, the board only keeps time. */
  app?: Script;
  /** Runs before the app, and stands in for buses and drivers. */
  stubs?: Script;
  /** The file that the oscillator and the link were read from. */
  tracePath?: string;
  config: Record<string, unknown>;
  /** Whether an ESP32's Bluetooth is left on, which keeps its Wi-Fi in modem sleep. */
  bluetooth: boolean;
  oscillator: OscillatorSpec;
  /** Times deep sleep. */
  sleepOscillator: OscillatorSpec;
  link: LinkSpec;
  /** The true time that each handler takes. */
  /** Without it, a handler takes as long as its work does at the profile's speed. */
  handlerTimeMs?: number;
  /** Judged for this node. Its pins are still compared with those of every other. */
  expect: Expectations;
}

/** Nodes that name the same file share one. */
export interface Script extends BuiltApp {
  path: string;
}

/** First at `atMs`, which defaults to one period, and then each `everyMs` if that is given. */
interface Schedule {
  atMs: number;
  everyMs?: number;
}

export interface PinInput extends Schedule {
  kind: "pin";
  nodeIds: string[];
  pin: string;
  /** 0 or 1, or between them for an analog pin. */
  value: number;
}

/** A message from a client that is not a board. */
export interface PublishInput extends Schedule {
  kind: "publish";
  topic: string;
  payload: string;
  retain: boolean;
  qos: 0 | 1;
}

export type Input = PinInput | PublishInput;

export interface PinAddress {
  nodeId: string;
  pin: string;
}

export interface Wire {
  from: PinAddress;
  to: PinAddress;
  delayMs: number;
}

export type ReducerFault =
  /** `free` is in variables, or in bytes on a NodeMCU. */
  | { kind: "memory-shortage"; free?: number; forMs: number }
  | { kind: "unlike-reducer"; does: "ignore" | "throw"; forMs: number };

/** `node` is the name that was written for `nodeIds`. Without it, they are all the boards. */
export type NodeFault = { atMs: number; node?: string; nodeIds: string[] } & (
  | { kind: "outage" | "half-open" | "duplicate" | "stall" | "sleep" | "torn-write"; forMs: number }
  | { kind: "delay"; direction: Direction; byMs: number; forMs: number }
  | { kind: "reboot" | "upgrade" }
  | ReducerFault
  /** `forMs` is Infinity when the power stays off. */
  | { kind: "crash"; forMs: number }
  | { kind: "clock-step"; byMs: number }
  /** `forMs` is Infinity when the rate stays changed. */
  | { kind: "drift"; byPpm: number; forMs: number }
);

export type GatewayFault = { atMs: number } & (
  | { kind: "gateway-step"; byMs: number }
  | { kind: "gateway-slew"; byPpm: number; forMs: number }
  | { kind: "gateway-stop" | "gateway-restart"; forMs: number }
  /** The copy was made `ageMs` before `atMs`. The host's date is then wrong by `byMs`. */
  | { kind: "gateway-restore"; ageMs: number; byMs?: number; isImage: boolean; forMs: number }
);

export type Restore = GatewayFault & { kind: "gateway-restore" };

export type Fault = NodeFault | GatewayFault;

export interface Expectations {
  errorP99Ms?: number;
  errorMaxMs?: number;
  /** The bound's half-width. */
  boundMaxMs?: number;
  /** Between peers. */
  skewMaxMs?: number;
  syncWithinMs?: number;
  /** The least allowed. */
  syncedFraction?: number;
  pinSkew?: { pin: string; maxMs: number };
  /** A pin that is never high on two boards at once. */
  pinExclusive?: string;
  published?: { topic: string; min: number };
}
