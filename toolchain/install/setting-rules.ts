/** What a board's settings may be, whether flags or a bench file give them. */

export const SSID_BYTES_MAX = 32;
export const PASSPHRASE_BYTES_MAX = 63;
export const INTERVAL_MS_MIN = 100;
export const INTERVAL_MS_MAX = 600_000;
export const RATING_PPM_MAX = 500_000;
