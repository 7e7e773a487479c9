/** The host's end of on-board.js and on-board.lua. */
import type { Probe } from "../../boards/probe.js";

/** Bytes, one to a character. */
export interface Content {
  topic: string;
  payload: string;
}

export type DeliveryEvent =
  /** The host may now ask `watchHandlers`. */
  | { kind: "connected" }
  | { kind: "outboxOpened" }
  /** The app is calling `outbox.send`, or `clock.publish` at QoS 1. */
  | ({ kind: "offered"; serial: number; to: "outbox" | "publish"; hasCallback: boolean } & Content)
  /** That call has ended. One that threw took nothing. */
  | { kind: "returned"; serial: number; isTaken: boolean }
  /** Its callback is being called. */
  | { kind: "answered"; serial: number; error?: string }
  | { kind: "subscribed" | "cancelled"; filter: string }
  | ({ kind: "handled" } & Content)
  /** The app has called `close`, and then `close` has called back. */
  | { kind: "closing" | "closed" };

export const DELIVERY_PROBE: Probe<DeliveryEvent> = {
  path: "sim/checks/delivery/on-board",
  modules: ["driftlock", "driftlock-peer", "driftlock-outbox"],
  hasLuaTwin: true,
};
