/** A stamp from outside is checked before any of it is used. */
import { HORIZON_MS, LAMPORT_LEAD_MAX, NAME_LENGTH_MAX } from "../limits.js";
import type { Stamp } from "../order-api.js";
import { NO_ERA } from "../wire.js";
import type { Counts } from "./counts.js";
import { raiseLamport } from "./lamport.js";
import { reportEvent, type Stamper, stampEvent } from "./stamping.js";
import { CAUSES_BYTES_MAX, learnFrom } from "./vectors.js";
import { HYBRID_COUNTER, HYBRID_ERA, HYBRID_TIME_MS } from "./wire.js";

/** Just under 2^53, up to which a double holds every whole number. */
const WHOLE_MAX = 9e15;
/** More than fit in a sound stamp. Trimming thousands of causes would take seconds. */
const ENTRIES_MAX = 99;
/** A short list is checked as a record, whose names are single digits. */
const INDEX_LENGTH_MAX = 1;

export interface Receiver extends Stamper {
  /** The causes of refusal that have been reported, run together. */
  reported: string;
}

/** Counts a stamp that is not fit to use, and reports the first for each cause. */
export function accepts(state: Receiver, stamp: Stamp): boolean {
  const bounds = state.clock.bounds();
  let cause = "malformed";
  /** Throws unless each value is a whole number up to `max`, under a name that is short enough. */
  const checkCounts = (counts: Counts | undefined, max: number, nameLengthMax: number): void => {
    let entries = 0;
    for (const name in counts ?? {}) {
      const count = (counts as Counts)[name];
      const isWhole = count === Math.floor(count) && count >= 0 && count <= max;
      // In Lua a list's names are numbers, and only an unknown type is turned into text.
      if (!isWhole || `${name as unknown}`.length > nameLengthMax || entries++ > ENTRIES_MAX)
        throw cause;
    }
  };
  try {
    const lamport = stamp.lamport;
    const hybrid = stamp.hybrid ?? [NO_ERA, 0, 0];
    checkCounts([lamport] as never, lamport, INDEX_LENGTH_MAX);
    checkCounts(hybrid as never, WHOLE_MAX, INDEX_LENGTH_MAX);
    checkCounts(stamp.vector, lamport, NAME_LENGTH_MAX);
    checkCounts(stamp.causes, lamport, CAUSES_BYTES_MAX);
    // It throws for lives that are no text.
    state.port.lifeOf(stamp.lives ?? "", "");
    let hasSender = false;
    // This loop never sees a name that the platform hides, such as `__proto__`.
    for (const id in stamp.vector) {
      if (!state.port.isWord(id)) throw cause;
      if (id === stamp.node) hasSender = stamp.vector[id] > 0;
    }
    // No sound counter passes the Lamport time, so adding one can never make ours unfit.
    if (hasSender && hybrid[HYBRID_COUNTER] <= lamport) {
      cause = "absurd";
      if (
        lamport < state.lamportTime + LAMPORT_LEAD_MAX &&
        hybrid[HYBRID_ERA] >= NO_ERA &&
        Math.max(stamp.earliest ?? 0, hybrid[HYBRID_TIME_MS]) <
          (bounds && bounds.era === stamp.era ? bounds.latest + HORIZON_MS : WHOLE_MAX)
      )
        return true;
    }
  } catch {
    // Whatever cannot even be read is malformed.
  }
  state.api.refused++;
  if (state.reported.indexOf(cause) < 0) {
    state.reported += cause;
    state.port.warn(`stamp refused: ${cause}`);
  }
  return false;
}

/** The receipt of a stamp that `accepts` has passed. Without a topic, it came by another route. */
export function receive(state: Receiver, sent: Stamp, topic?: string): Stamp {
  // First, since a full store throws here, and no cause may be ahead of the Lamport time.
  raiseLamport(state, sent.lamport);
  learnFrom(state, sent, topic);
  return reportEvent(
    state,
    stampEvent(state, undefined, sent.hybrid),
    topic,
    [sent.node, sent.lamport, sent.life ?? ""],
    topic === undefined,
  );
}
