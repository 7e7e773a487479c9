/** A stamp from outside is checked before any of it is used. */
import { HORIZON_MS, LAMPORT_LEAD_MAX, NAME_LENGTH_MAX, NODES_MAX } from "../limits.js";
import type { Stamp } from "../order-api.js";
import { NO_ERA } from "../wire.js";
import { type Counts, countOf, keepLatest, mergeCounts } from "./counts.js";
import { raiseLamport } from "./lamport.js";
import { reportEvent, type Stamper, stampEvent } from "./stamping.js";
import { HYBRID_COUNTER, HYBRID_ERA, HYBRID_TIME_MS } from "./wire.js";

/** Just under 2^53, up to which a double holds every whole number. */
const WHOLE_MAX = 9e15;
const CAUSES_BYTES_MAX = 500;
/** More than fit in a sound stamp. Trimming thousands of causes would take seconds. */
const ENTRIES_MAX = 99;
/** A short list is checked as a record, whose names are single digits. */
const INDEX_LENGTH_MAX = 1;

export interface Receiver extends Stamper {
  /** The causes of refusal that have been reported. */
  reported: Record<string, boolean>;
  /** The last message on each `node/topic` in this node's past. */
  lastSent: Counts;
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
    // The copy lacks a name that this platform cannot hold, such as `__proto__`.
    const vector = mergeCounts({}, stamp.vector);
    // No sound counter passes the Lamport time, so adding one can never make ours unfit.
    if (
      stamp.node === `${stamp.node as unknown}` &&
      countOf(vector, stamp.node) > 0 &&
      hybrid[HYBRID_COUNTER] <= lamport
    ) {
      cause = "absurd";
      if (
        lamport < state.lamportTime + LAMPORT_LEAD_MAX &&
        Math.max(stamp.earliest ?? 0, hybrid[HYBRID_ERA], hybrid[HYBRID_TIME_MS]) <
          (bounds && bounds.era === stamp.era ? bounds.latest + HORIZON_MS : WHOLE_MAX)
      ) {
        cause = `over ${NODES_MAX} nodes`;
        if (state.port.keysOf(mergeCounts(vector, state.known)).length <= NODES_MAX) return true;
      }
    }
  } catch {
    // Whatever cannot even be read is malformed.
  }
  state.api.refused++;
  if (!state.reported[cause]) state.port.warn(`stamp refused: ${cause}`);
  state.reported[cause] = true;
  return false;
}

/** Notes a message as part of this node's past, for the causal subscribers of its later ones. */
export function noteMessage(state: Receiver, stamp: Stamp, topic?: string): void {
  const name = `${stamp.node}/${topic}`;
  mergeCounts(state.lastSent, stamp.causes);
  if (topic !== undefined)
    state.lastSent[name] = Math.max(countOf(state.lastSent, name), stamp.lamport);
  keepLatest(state.port, state.lastSent, CAUSES_BYTES_MAX);
}

/** The receipt of a stamp that `accepts` has passed. */
export function receive(state: Receiver, sent: Stamp, topic?: string): Stamp {
  // First, since a full store throws here, and no cause may be ahead of the Lamport time.
  raiseLamport(state, sent.lamport);
  noteMessage(state, sent, topic);
  return reportEvent(state, stampEvent(state, sent), topic, [sent.node, sent.lamport]);
}
