/** What a scenario may ask for. docs/scenarios.md states these. */

export const BOARDS_MAX = 2000;
export const ID_LENGTH_MAX = 32;
export const DURATION_MS_MAX = 366 * 86_400_000;
export const SCENARIO_MEGABYTES_MAX = 1;
export const TRACE_MEGABYTES_MAX = 50;

/** Together these two keep every clock running forward. */
export const RATE_PPM_MAX = 500_000;
export const DRIFT_PPM_MAX = 400_000;
