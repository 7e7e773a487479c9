/** What the report keeps of a mutex. A member is named by its place in `ids`. */

export type QueuedRequest = [stamp: number, member: number, lock: string];

export type MessageKind = "request" | "acknowledge" | "release";

export type Action =
  | { kind: "start" | "stop" }
  | { kind: "request" | "enter"; request: QueuedRequest }
  /** Each sends a release: of a lock that was held, or of a request that still waited. */
  | { kind: "release" | "withdraw"; request: QueuedRequest }
  /** A request is acknowledged under the stamp of its receipt. `sentIn` is a step's `serial`. */
  | { kind: "take"; message: MessageKind; from: number; stamp: number; sentIn?: number }
  /** It has heard that another member restarted, and has dropped that one's requests. */
  | { kind: "forget"; from: number };

/** One member's action, and its state afterwards. */
export type Step = Action & {
  serial: number;
  member: number;
  atMs: number;
  lamport: number;
  /** In the total order. */
  queue: QueuedRequest[];
  /** The stamps of its own requests that are granted. */
  held: number[];
  /** The last stamp taken from each member, or 0. */
  heard: number[];
};

export interface ReportMutex {
  name: string;
  /** In the order that breaks ties. */
  ids: string[];
  /** One unbroken stretch, in order of time. */
  steps: { items: Step[]; total: number };
  /** Each member's last step before those. */
  earlier: Step[];
}
