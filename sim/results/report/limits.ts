/** What keeps a recording and a report small. docs/internals/report.md states these. */

/** Time slots in memory, for one board and for a whole run. */
export const BOARD_SLOTS_MAX = 16_384;
export const RUN_SLOTS_MAX = 1_000_000;
export const STABILITY_BOARDS_MAX = 200;
export const RUN_EVENTS_MAX = 5000;

export const DETAILED_RUNS_MAX = 12;
export const LISTED_RUNS_MAX = 1000;

/** The detailed runs of one file share each of these equally. */
export const FILE_SLOTS_MAX = 96_000;
export const FILE_BOARDS_MAX = 2400;
export const FILE_STABILITY_BOARDS_MAX = 240;
export const FILE_FAULTS_MAX = 6000;
export const FILE_FAULT_IDS_MAX = 24_000;
export const FILE_EVENT_BYTES_MAX = 1_500_000;
export const FILE_FINDINGS_MAX = 600;

/** The boards of a run that get finer slots than the rest, when not all can. */
export const CLOSE_UP_BOARDS_MAX = 24;
export const MESSAGE_LENGTH_MAX = 500;
