/** `GET /api/feed` is unnamed Server-Sent Events, or a WebSocket. Each message is a `FeedMessage`. */
import type { UtcOffset } from "../host/utc.js";
import type { Diagnosis } from "../services/fleet/diagnosis.js";
import type { TroubleNotice } from "../services/witness/trouble.js";
import type { GroupView } from "../services/witness/view.js";
import type { NodeRow, SyncSample } from "../services/fleet/node-row.js";
import type { Skew } from "../services/fleet/skew.js";
import type { FileState } from "../sqlite/file-state.js";

export interface GatewayStatus {
  /** The gateway's time when the message was made. */
  nowMs: number;
  era: number;
  prefix: string;
  /** Whether the host's own clock follows a time server; null if the host does not say. */
  hostSynchronised: boolean | null;
  /** Null on a host that cannot say, while nothing contradicts its clock. */
  dateConfirmed: boolean | null;
  /** As of `nowMs`, in this era. Null unless the host's time daemon states its error. */
  utc: UtcOffset | null;
  /** How many stamped events its history has taken, evicted ones included. */
  eventCount: number;
  /** How many reports of `driftlock verify` it has taken, once there is one. */
  verifyCount?: number;
  /** Commands are taken only while it is `ok`. */
  groupLog: FileState;
  /** Worst first, each kind once. */
  groupTroubles: TroubleNotice[];
  history: FileState;
  /** Files of the data folder that were emptied or deleted, until their loss is accepted. */
  lostFiles: string[];
  /** Worst first, each kind once. */
  diagnoses: Diagnosis[];
  /** Null unless two boards have an error bound. */
  skew: Skew | null;
  /** Only with an outside broker: the addresses given, in their order. */
  brokers?: BrokerAddress[];
  /** Only a demo has it: the faults that its buttons started, and that are still running. */
  demoFaults?: DemoFault[];
}

export interface BrokerAddress {
  url: string;
  /** `apart` answers, but gets none of the messages that go through the one in use. */
  state: "in use" | "ready" | "unreachable" | "apart";
}

export type DemoFaultKind = "cut" | "heat" | "reboot";

export interface DemoFault {
  id: string;
  kind: DemoFaultKind;
  leftMs: number;
}

/** An emulated board's `now()` minus the gateway's time. No real board has one. */
export interface TruthSample {
  id: string;
  atMs: number;
  errorMs: number;
}

interface FeedContent {
  gateway: GatewayStatus;
  rows: NodeRow[];
  groups: GroupView[];
  /** Both in order of arrival. */
  samples: SyncSample[];
  truths: TruthSample[];
  /** A large snapshot goes on in the updates that follow it, up to the first without this. */
  hasMore?: boolean;
}

/** The first message of each connection: every row and group, and recent samples. It replaces all state. */
export interface FeedSnapshot extends FeedContent {
  type: "snapshot";
}

/** Sent four times a second: the rows and groups that changed, and new samples. */
export interface FeedUpdate extends FeedContent {
  type: "update";
  /** Boards that a full gateway has forgotten. */
  removedIds: string[];
}

export type FeedMessage = FeedSnapshot | FeedUpdate;
