/** The host's end of on-board.js. */
import type { CollectError, Cut } from "../../../firmware/core/snapshot-api.js";
import type { Probe } from "../../boards/probe.js";

/** A state, or a message's data, is `[value]` as the board's JSON. */
export type StationEvent = { group: string } & (
  | { kind: "attached"; id: string }
  | { kind: "sent"; to: string; data: string }
  | { kind: "received"; from: string; data: string }
  /** These surround `getState`, unless it throws. */
  | { kind: "recording" }
  | { kind: "recorded"; state: string }
  /** Within a boot, `serial` tells collections apart. */
  | { kind: "collecting"; serial: number; timeoutMs?: number }
  | { kind: "collected"; serial: number; error?: CollectError; cut?: Cut<unknown, unknown> }
);

export type SnapshotEvent =
  | StationEvent
  /** The `NotesMessage` that the next receipts and recordings come from. */
  | { kind: "batch"; text: string };

export const SNAPSHOT_PROBE: Probe<SnapshotEvent> = {
  path: "sim/checks/snapshot/on-board",
  modules: ["driftlock-order", "driftlock-group", "driftlock-snapshot"],
  hasLuaTwin: false,
};
