/**
 * Update format 1, between the desk and one board. docs/internals/update-protocol.md specifies it.
 *
 *   "u" MAC BODY        MAC = HMAC-SHA1(the board's key, BODY), as 40 hex digits in lower case
 *   BODY = KIND,counter,step[,fields]
 *
 * SHA-1 is the one hash that every board has, and HMAC does not rest on its collision resistance.
 * Each board has its own key, so a message for one means nothing to another. The desk's kinds are
 * capitals and the board's are not, so neither can be sent back as the other.
 *
 * The desk never uses a counter twice. A board acts on BEGIN or UNDO only if its counter is above
 * all that it has stored, and it stores the counter first. The steps of that counter are then taken
 * once each, in order, and only in the one boot that follows. So a replay changes nothing. An answer
 * repeats the counter and step that it answers, so an old one cannot pass for a new one.
 *
 * The desk sends one message at a time, at QoS 0, and again until it is answered.
 */

export const UPDATE_MARK = "u";
export const MAC_DIGITS = 40;

/** The only messages with no MAC, and so no more than hints: a wrong MAC, a board with no key, and an app that leaves no memory to check a MAC. */
export const BAD_MAC = "u!";
export const NO_UPDATER = "u-";
export const LOW_MEMORY = "u#";

export const KIND_FIELD = 0;
export const COUNTER_FIELD = 1;
export const STEP_FIELD = 2;
export const FIRST_FIELD = 3;
/** Those three fields, or a chunk's two, end within this many bytes. */
export const HEAD_BYTES_MAX = 28;

/** Questions. They change nothing, take any counter and step, and the app goes on running. */
export const ASK_STATUS = "Q";
export const ASK_INVENTORY = "I";

/**
 * Step 0. Each is answered with STATUS or REFUSAL, and may be retained for a board that sleeps.
 * After BEGIN the board restarts into its updater, which sends STATUS RECEIVING as it connects.
 * UNDO brings back what the last update replaced.
 */
export const BEGIN = "B";
export const UNDO = "U";

/** Step 1: `name,bytes,crc` for each file that changes. 0 bytes removes a file. */
export const PLAN = "P";
/** Steps 2 and on: `index,offset,DATA`. Files go in the plan's order, counted from 0, front to back. */
export const CHUNK = "D";
/**
 * The last step: `syncMs,steadyMs`. The board checks each CRC, answers, and starts the new app. That
 * is kept if it syncs within `syncMs`, and then runs for `steadyMs` or until it goes to sleep.
 */
export const COMMIT = "C";
/** At any step: back to the old app now. It has no answer. */
export const CANCEL = "X";

/** The step was taken, now or just before. No fields. */
export const ACK = "k";
/** `CAUSE`: one of the three below, or words. After the refusal of a step the old app comes back. */
export const REFUSAL = "n";
export const BUSY = "busy";
export const NO_WAY_BACK = "nothing to undo";
export const NO_ROOM = "no room";

/**
 * `boardCounter,state,CAUSE`: what became of the highest counter that the board has stored. A stale
 * BEGIN or UNDO gets it too. A board says KEPT only once nothing can send the app back.
 */
export const STATUS = "s";
export const FLASHED = "flashed";
/** The updater waits for steps. */
export const RECEIVING = "receiving";
/** The board is about to restart, or is putting files in place. */
export const WORKING = "working";
export const ON_TRIAL = "trial";
export const KEPT = "kept";
export const UNDONE = "undone";
/** The old app runs. The cause is one of those below, or THREW and the error as a board reports any. */
export const FAILED = "failed";
export const INTERRUPTED = "interrupted";
export const NEVER_CONNECTED = "no connect";
export const NEVER_SYNCED = "no sync";
/** A hang ends this way too, by the watchdog. */
export const RESTARTED = "restarted";
export const NO_MEMORY = "no memory";
export const THREW = "threw ";
/** It starts the cause of FAILED or UNDONE if the old app lies where a compaction can move it. */
export const EXPOSED = "exposed ";

/**
 * `format,board,variables,variableBytes,hasTimer,isBluetoothOn,roomBytes,broker,ssidCrc`, then the
 * tags of the Wi-Fi password, the username and the login's password, then `name,bytes,crc` for each
 * file that an update may replace, and for the network script.
 *
 * - A running app that is short of memory gives no fields. The updater always gives them.
 * - `roomBytes` is what Storage could give an update: all but the files that stay.
 * - `ssidCrc` is that of "" on a board that joins no network. A tag is the start of the MAC of
 *   `w,TEXT`, by which a desk that knows the text can tell that it has changed.
 * - The settings' file counts, here and in a plan, only by its open part. The board keeps the rest:
 *   its id, broker, prefix, login and network.
 */
export const INVENTORY = "i";
export const UPDATE_FORMAT = 1;
export const TAG_KIND = "w";
export const TAG_DIGITS = 8;

/** A file's fields. The CRC is CRC-32, or on a NodeMCU the start of SHA-1, unsigned and in decimal. */
export const FILE_FIELD_COUNT = 3;

export const CHUNK_BYTES_MAX = 512;
export const CAUSE_BYTES_MAX = 240;
/** With no new step for this long, the updater brings the old app back. */
export const DESK_SILENCE_MS_MAX = 30_000;
