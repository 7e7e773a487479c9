/** The lists in a stamp and in an event's report. docs/internals/protocol.md specifies them. */

export const LIFE_LENGTH_MAX = 8;

/** The fields of a `Hybrid`. */
export const HYBRID_ERA = 0;
export const HYBRID_TIME_MS = 1;
export const HYBRID_COUNTER = 2;
export const HYBRID_LENGTH = 3;

/** A report is `[format, stamp, label, link, boot]`. The gateway takes no longer one. */
export const REPORT_BYTES_MAX = 8192;

/** A report's `link`: the kind of event, or for a receipt the send that it follows. */
export type EventLink =
  typeof LOCAL_EVENT | typeof SEND_EVENT | [node: string, lamport: number, life?: string];
export const LOCAL_EVENT = 0;
export const SEND_EVENT = 1;

/** The gateway's message on its eras is `[format, handovers]`. */
export const ERAS_HANDOVERS = 1;

/** How one era's time relates to the next one's. eras.ts says what each field proves. */
export type Handover = [
  fromEra: number,
  toEra: number,
  endMs: number,
  startMs: number,
  ratesPpm: number,
  gapMs?: number,
];
export const HANDOVER_FROM_ERA = 0;
export const HANDOVER_TO_ERA = 1;
export const HANDOVER_END_MS = 2;
export const HANDOVER_START_MS = 3;
export const HANDOVER_RATES_PPM = 4;
export const HANDOVER_GAP_MS = 5;
