/** The names of a NodeMCU's files, as its updater and the desk both know them. */

/** Only `flash` writes these. The first answers the desk, and the names of the rest start as its does. */
export const UPDATER_PREFIX = "driftlock-update";
export const ANSWER_FILE = "driftlock-update.lc";
export const INVENTORY_FILE = "driftlock-update-inventory.lc";
export const RECEIVER_FILE = "driftlock-update-receiver.lc";
export const TRIAL_FILE = "driftlock-update-trial.lc";
/** The id, broker, prefix, login and network. */
export const LINK_FILE = "driftlock-update-link.lua";
/** `KEY_FORMAT`, then the key. The format stands for the notes and the way back too. */
export const KEY_FILE = "driftlock.key";
export const KEY_FORMAT = "1";

/** What is init.lua on a board with no updater. An update may replace it. */
export const START_FILE = "driftlock-init.lua";

/** While it exists, init.lua asks the updater what a boot is for. */
export const UPDATING_FILE = "driftlock.updating";
/** A note is a file: this, a counter, a dot and a word. */
export const NOTE_PREFIX = "driftlock.u";
export const FLASHED_NOTE = "flashed";
/** It lists what the last update replaced. Each copy has this name and its place in the list. */
export const WAY_BACK_FILE = "driftlock.old";

/** An inventory's name for LFS. The modules' build and their names, less `driftlock`, follow after slashes. */
export const LFS_ENTRY = "LFS";

/** With less heap free, a running app cannot be sure to check a MAC, or to list its files. */
export const ANSWER_HEAP_BYTES = 12_500;
export const INVENTORY_HEAP_BYTES = 14_000;
