/**
 * One request and its reply. "Raw" times are the board's oscillator count; the others are the
 * gateway's. However the delay was split, gateway time was at most `servedFromMs` at `sentRawMs`,
 * and at least `servedUntilMs` at `arrivedRawMs`.
 */
export interface Exchange {
  sentRawMs: number;
  servedFromMs: number;
  servedUntilMs: number;
  arrivedRawMs: number;
}
