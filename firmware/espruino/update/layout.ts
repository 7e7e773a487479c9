/** The files of an update in Storage. The toolchain takes these names from here. */

/** Only `flash` writes the files whose names start so. They lie first, and so never move. */
export const UPDATER_PREFIX = "driftlock-update";
export { GATE_MODULE } from "../../core/desk-wire.js";
export const ANSWER_MODULE = "driftlock-update-answer";
export const BOOT_MODULE = "driftlock-update-boot";
export const INVENTORY_MODULE = "driftlock-update-inventory";
export const TRIAL_MODULE = "driftlock-update-trial";
export const MOVER_FILE = "driftlock-update-mover";

export const APP_FILE = "driftlock.app";
export const NETWORK_FILE = "driftlock.net";
export const SETTINGS_FILE = "driftlock.json";
/** In the settings' file, it ends the part that an update keeps. */
export const KEPT_SETTINGS_END = "\n";

export const COPY_FILE = "driftlock.copy";
export const MOVING_FILE = "driftlock.moving";

/** The format's digit, and then the key as HMAC's inner and outer blocks. */
export const KEY_FILE = "driftlock.key";
export const FORMAT = "1";
export const BLOCK_BYTES = 64;

/** While it exists, the boot code asks the updater what to do. */
export const UPDATING_FILE = "driftlock.updating";

/**
 * The way back. This file lists the names that the last update changed, each with whether it existed.
 * The same name and a number holds each old file, and `RESERVE_FILE` holds the room to put them back.
 */
export const UNDO_FILE = "driftlock.old";
export const RESERVE_FILE = "driftlock.oldroom";

/**
 * A journal's name ends in its counter. A cut in a rewrite loses a file, so a journal is made once,
 * erased but for its first two bytes, and then each place in it is filled in at most once.
 */
export const JOURNAL_PREFIX = "driftlock.u";
export const JOURNAL_BYTES = 288;
export const ERASED = "\xff";
export const KIND_AT = 1;
/** The kind of a journal that `flash` made. The others are the wire's BEGIN and UNDO. */
export const BY_FLASH = "F";

/** What a flag holds. They follow in the order in which they are set. */
export const SET = "x";
/** The updater has had its boot. */
export const ENTERED_AT = 2;
/** The way back from the update before is being erased. */
export const CLEARED_AT = 3;
/** The new way back is whole, and the app's files may have changed. */
export const TOUCHED_AT = 4;
/** The new files are whole. */
export const WRITTEN_AT = 5;
/** They are first in Storage. */
export const PLACED_AT = 6;
export const TRIED_AT = 7;
export const SYNCED_AT = 8;
/** It stands once `UPDATING_FILE` has gone. Until then a cause overrules it. */
export const KEPT_AT = 9;
/** The old files are back, but there was no room to put them first in Storage. */
export const EXPOSED_AT = 10;

/** Texts, each ended by an erased byte: the commit's `syncMs,steadyMs`, and why the update failed. */
export const LIMITS_AT = 16;
export const CAUSE_AT = 44;
