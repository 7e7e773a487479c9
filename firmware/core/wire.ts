/** Wire format 1, which docs/protocol.md specifies. Both ends take these names from here. */

export const WIRE_FORMAT = 1;
export const DEFAULT_PREFIX = "driftlock";
export const DEFAULT_INTERVAL_MS = 16_000;

/** Each topic is `<prefix><kind><board id>`. */
export const REQUEST_TOPIC = "/sync/";
export const REPLY_TOPIC = "/time/";
export const LEAVE_TOPIC = "/leave/";
export const EVENT_TOPIC = "/event/";
export const STATUS_TOPIC = "/status/";

/** Peers, which docs/peer.md specifies: a stamp names its sender, and a hello its receiver. */
export const PEER_TOPIC = "/peer/";
export const HELLO_TOPIC = "/hello/";
