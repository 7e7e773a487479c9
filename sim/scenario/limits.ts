/** What a scenario or a command may ask for. The manual states these. */

export const BOARDS_MAX = 2000;
export const TRACE_MEGABYTES_MAX = 50;
export const SEEDS_MAX = 100_000_000;
export const JOBS_MAX = 256;

/** The most that an oscillator, its drifts and chaos may slow a clock, so that it runs forward. */
export const SLOWING_PPM_MAX = 990_000;
export const RATE_PPM_MAX = 500_000;
export const DRIFT_PPM_MAX = 500_000;
/** The most that Linux lets a time daemon slew by. */
export const SLEW_PPM_MAX = 100_000;
export const CHAOS_DRIFT_PPM_MAX = 90_000;

/** Chaos ends this long before the run does, so that the 60 s of `progress` can run out. */
export const CHAOS_CALM_MS = 70_000;
export const CHAOS_DURATION_MS_MIN = 90_000;
