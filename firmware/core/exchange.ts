/**
 * One request and its reply. "Raw" times are the board's oscillator count; the others are the
 * gateway's. However the delay was split, gateway time was at least `repliedMs` at `arrivedRawMs`, and
 * at most `askedMs` one round trip earlier.
 */
export interface Exchange {
  arrivedRawMs: number;
  tripRawMs: number;
  askedMs: number;
  repliedMs: number;
  repliedEra: number;
}
