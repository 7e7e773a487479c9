/**
 * What passes on `DESK_TOPIC` and `APP_TOPIC`, as docs/internals/protocol.md specifies. A payload's
 * first character names its kind, and an unknown kind is ignored. update/wire.ts has the kind `u`.
 */

/** To a board: send a report. */
export const ASK_REPORT = "?";
/** To a board, with a count of milliseconds: forward the console for that long. 0 ends it. */
export const WATCH = "w";
export const WATCH_MS_MAX = 30_000;

/** From a board, with one line of its console. */
export const LINE = "l";
/** From a board, with how many lines it has dropped since it last said. It also answers each watch. */
export const DROPPED_LINES = "d";
export const LINES_PER_SECOND_MAX = 10;
export const LINE_CHARS_MAX = 200;

/** From a board: `r1,boot,build,errors`, and after an error `,ageMs,atStart,places,text` as well. */
export const REPORT = "r";
export const REPORT_FORMAT = 1;
/** A board reports an error at once, and all that follow within this time in one report at its end. */
export const REPORT_GAP_MS = 2000;
export const ERROR_CHARS_MAX = 120;
/** Each is `line:column` in the built app, counted from 1. Innermost first, with spaces between. */
export const PLACES_MAX = 3;
/** Lua's errors name only a line. */
export const NO_COLUMN = 0;

/** Holds the build's id, which is eight hexadecimal digits. A board without it reports none. */
export const BUILD_FILE = "driftlock.build";

/** Takes each message of an update. Only a board that `flash` has set up has it. */
export const GATE_MODULE = "driftlock-update";
