/** What passes between the MQTT client and the parts that it loads when an app first needs them. */
import type { Subscription } from "../core/inbox/handing.js";
import type { Port } from "../core/port.js";

/** Each is the module `driftlock-NAME`. */
export const SEND_PART = "send";
export const LISTEN_PART = "listen";
export const STRAYS_PART = "strays";
export const CLOSE_PART = "close";
export const OUTBOX_PART = "outbox";
export const DESK_PART = "desk";
export const CONSOLE_PART = "console";

/** The desk's part is told this in place of a message, a while after an error. */
export const REPORT_DUE = 1;
/** A key of `E`, which every module can reach. It has a callback's error until that part counts it. */
export const LAST_THROWN = "$";

/** A part is told each packet's header, before anything else is done with it, and these. */

/** In a packet id's place comes the cause, if the board was online. */
export const DROPPED = 1;
/** The clock is closing. A part that still waits for something answers true. */
export const ASK_BUSY = 2;
export const ENDED = 3;

/** The cause when the broker has closed the socket. */
export const HUNG_UP = "closed";
/** A broker refuses a message by hanging up. Sent for ever, that message would cut the board off. */
export const HANG_UPS_MAX = 5;
/** In place of a cause, it ends the connection for good. */
export const FOR_GOOD = "";

export interface Part {
  serve(...values: unknown[]): unknown;
  /** A part that has it stays loaded. Any other goes once it has served. `packetId` is two bytes. */
  take?(header: number, packetId?: string): unknown;
  /** `driftlock-listen` also has these. */
  cancel?(subscription: unknown): void;
  takeRefusal?(packetId: string): void;
  /** `driftlock-console` has this, which prints on the cable alone. */
  print?(text: string): void;
  /** `driftlock-joining` serves the settings, and has these. */
  joinNetwork?: typeof import("./joining.js").joinNetwork;
  loginFields?: typeof import("./joining.js").loginFields;
}

/**
 * Returns a raw time no later than the departure, or nothing when offline. `data` follows the
 * fields, and is refused when it would overfill the socket's backlog.
 */
export type Send = (header: number, fields: Bytes[], data?: string) => number | undefined;

export interface Requested extends Subscription {
  /** Its last SUBSCRIBE's number in the connection. The clock's own is 0. */
  requestId?: number;
  /** They go in the same SUBSCRIBE, each with its QoS. */
  furtherFilters?: Bytes;
}

/** What a part's `attach` is given. */
export interface Client {
  send: Send;
  sendSubscribe(subscription: Requested): void;
  drop(cause: string): void;
  setTimer: Port["setTimer"];
  parts: Record<string, Part & Required<Pick<Part, "take">>>;
  report(event: string, value: unknown): void;
  /** The clock's own subscription, which is not in the list. */
  clockTopic: string;
  subscriptions: Requested[];
  connectionCount: number;
  bytesMax: number;
}
