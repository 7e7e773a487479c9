/**
 * Wire format 1, which docs/internals/protocol.md specifies. Both ends take these names from here.
 */

export const WIRE_FORMAT = 1;
/** Where every message has that number. */
export const FORMAT_FIELD = 0;
export const DEFAULT_PREFIX = "driftlock";
export const DEFAULT_INTERVAL_MS = 16_000;
/** A board then asks again, and takes no reply to the earlier request. */
export const REPLY_TIMEOUT_MS = 10_000;

/** Each topic is `<prefix><kind><board id>`. */
export const REQUEST_TOPIC = "/sync/";
export const REPLY_TOPIC = "/time/";
export const LEAVE_TOPIC = "/leave/";
export const EVENT_TOPIC = "/event/";
export const STATUS_TOPIC = "/status/";
/** A filter that the embedded broker has refused, for a client that cannot see that in the answer. */
export const REFUSED_TOPIC = "/refused/";
/** From the operator to a board, and from that board to the operator alone. */
export const DESK_TOPIC = "/desk/";
export const APP_TOPIC = "/app/";
/** From the operator: publish this board's row now. A row is otherwise sent only as it changes. */
export const ASK_ROW_TOPIC = "/ask/";

/** The gateway's offset from UTC. No id follows it. */
export const UTC_TOPIC = "/utc";

/** How the recent eras followed each other. It is retained, and no id follows it. */
export const ERAS_TOPIC = "/eras";

/** The apps' topics in Mosquitto's ACL. It is retained, and no id follows it. */
export const GRANTS_TOPIC = "/grants";

/**
 * Peers, which docs/internals/peer-protocol.md specifies: a stamp names its sender, and a hello its
 * receiver.
 */
export const PEER_TOPIC = "/peer/";
export const HELLO_TOPIC = "/hello/";

/** Datagrams, by which an ESP32 learns that the broker is there. Each starts with the format. */
export const KNOCK = "1,knock";
export const KNOCK_ANSWER = "1";

/** On a board's leave topic, from whoever is about to restart it. */
export const RESTART_NOTICE = "1,restart";

/** Real boots and eras count from 1. */
export const NO_BOOT = 0;
export const NO_ERA = 0;

/** A request's fields. Each of its two readings takes four. */
export const REQUEST_BOOT = 1;
export const REQUEST_SEQUENCE = 2;
export const REQUEST_DRIFT_PPB = 4;
export const REQUEST_DROPPED = 5;
export const REQUEST_READING_AT_SEND = 6;
export const REQUEST_ANSWERED = 10;
export const REQUEST_ROUND_TRIP_US = 11;
export const REQUEST_READING_AT_RECEIPT = 12;

/** A reading's fields, counted from its first. */
export const READING_ERA = 0;
export const READING_NOW_US = 1;
export const READING_BEFORE_US = 2;
export const READING_AFTER_US = 3;

/** The reading of a board with no bounds, and a request's last six fields before any reply. */
export const NO_READING = "0,0,0,0";
export const NOTHING_ANSWERED = "0,0,0,0,0,0";

/** A reply's fields. */
export const REPLY_ERA = 1;
export const REPLY_RECEIVED_US = 2;
export const REPLY_SENT_US = 3;
export const REPLY_BOOT = 4;
export const REPLY_SEQUENCE = 5;
export const REPLY_FIELD_COUNT = 6;

/** In a leave: the board does not say when it will be back. */
export const SLEEP_MS_UNSTATED = 0;
